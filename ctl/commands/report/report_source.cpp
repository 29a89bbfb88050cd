#include "ctl/commands/report/report_source.h"

#include <future>

#include "ctl/client/captures.h"
#include "ctl/client/trace_cache.h"
#include "ctl/commands/support/hosts.h"
#include "ctl/commands/support/load_symbols.h"
#include "ctl/commands/support/open_trace.h"
#include "ctl/commands/support/operands.h"
#include "ctl/commands/support/pulled_files.h"
#include "ctl/commands/support/redacting.h"
#include "trace/redact/redact_capture.h"
#include "trace/redact/redacted_trace.h"

namespace perfrec::report {
namespace {

Trace Open(const Arguments& arguments, const Path& path) {
  return OpenTrace(arguments, path, etl::TraceFile(path), PartsToLoad());
}

Source OpenCapture(const Arguments& arguments) {
  const Client client = Connect(arguments);
  const CaptureId id = GetCapture(client, IdOperand(arguments)).id;
  const PullOptions options{.redact = arguments.Has("redact")};
  const Offer offer = PreparePull(client, id, options);
  return {{std::to_string(id), offer.capture, offer.is_redacted},
          Open(arguments, CachedTrace(client, id, options))};
}

Source OpenFile(const Arguments& arguments, const Path& path) {
  // CaptureBeside hashes the file, which takes nearly as long as loading it, so both run at once.
  auto capture = std::async(std::launch::async, CaptureBeside, path);
  Trace trace = Open(arguments, path);
  return {{ToUtf8(path.filename()), capture.get()}, std::move(trace)};
}

// The file's name is left out, as it may hold the host's.
Source OpenFileRedacted(const Arguments& arguments, const Path& path) {
  const etl::TraceFile file(path);
  InContext(ToUtf8(path), [&] { WarnOfDamage(file); });
  const redact::RecordSource records = redact::RecordsIn(file.bytes());
  const redact::RedactedTrace redacted(records, KeyFrom(arguments));
  const auto write = [&](const redact::ByteSink& sink) { redacted.Write(records, sink); };
  Source source{{.is_redacted = true}, LoadTrace(write, redacted.size_bytes(), {PartsToLoad()})};
  LoadSymbols(UserSymbolPath(arguments), true, source.trace);
  if (const std::optional<Capture> capture = CaptureBeside(path)) {
    source.subject.capture = redact::RedactCapture(redacted.redactor(), *capture);
  }
  return source;
}

}  // namespace

Source OpenSource(const Arguments& arguments) {
  const std::string& operand = arguments.operands[0];
  if (LooksLikeId(operand)) return OpenCapture(arguments);
  return (arguments.Has("redact") ? OpenFileRedacted : OpenFile)(arguments, PathFromUtf8(operand));
}

}  // namespace perfrec::report
