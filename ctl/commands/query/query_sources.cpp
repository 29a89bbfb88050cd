#include "ctl/commands/query/query_sources.h"

#include <algorithm>
#include <functional>

#include "common/base/terminal.h"
#include "ctl/client/captures.h"
#include "ctl/client/trace_cache.h"
#include "ctl/commands/support/asked_range.h"
#include "ctl/commands/support/hosts.h"
#include "ctl/commands/support/open_trace.h"
#include "ctl/commands/support/operands.h"
#include "perfrec/v1/recorder.pb.h"

namespace perfrec {
namespace {

sql::LoadedTrace LoadForQuery(const Arguments& arguments, const Path& path, TraceParts parts,
                              Naming naming) {
  auto file = std::make_shared<const etl::TraceFile>(path);
  sql::LoadedTrace loaded{
      .trace = OpenTrace(arguments, path, *file, PartsFor(parts, naming), naming),
      .file = file->bytes(),
      .owner_of_file = file};
  // Of several traces, some may well lie outside the range.
  const AskedRange range(arguments);
  loaded.range =
      arguments.operands.size() == 1 ? range.CheckedIn(loaded.trace) : range.In(loaded.trace);
  return loaded;
}

sql::Source FileSource(const Arguments& arguments, const std::string& operand) {
  const Path path = PathFromUtf8(operand);
  const File readable(etl::FileIn(path),
                      File::Mode::kRead);  // A misspelt name fails before any row.
  return {.name = operand, .load = [&arguments, path](TraceParts parts, Naming naming) {
            return LoadForQuery(arguments, path, parts, naming);
          }};
}

// A capture is pulled only once the query needs its events.
sql::Source CaptureSource(const Arguments& arguments, std::optional<std::string> context,
                          Capture capture) {
  const auto load = [&arguments, context, id = capture.id](TraceParts parts, Naming naming) {
    const Path path = CachedTrace(context ? ConnectTo(*context) : Connect(arguments), id);
    sql::LoadedTrace loaded = LoadForQuery(arguments, path, parts, naming);
    LetGoOfCachedTrace(path);
    return loaded;
  };
  std::string name = (context ? *context + "/" : "") + std::to_string(capture.id);
  return {std::move(name), std::move(context), std::move(capture), load};
}

QuerySources ChosenCaptures(const Arguments& arguments) {
  const v1::ListCapturesRequest filter = FilterFrom(arguments);
  const auto limit = arguments.Parsed("limit", ParseLimit);
  const auto list = [&](const Client& client, const std::string& /*context*/) {
    return ListCaptures(client, filter, limit);
  };
  QuerySources chosen{.fleet = FleetFrom(arguments)};
  const auto add = [&](const std::optional<std::string>& context, std::vector<Capture> captures) {
    for (Capture& capture : captures) {
      const bool is_raw = capture.raw;
      sql::Source source = CaptureSource(arguments, context, std::move(capture));
      if (is_raw)
        PrintWarning(fmt::format("capture {} is left out, as it is raw and no trace", source.name));
      if (!is_raw) chosen.sources.push_back(std::move(source));
    }
  };
  if (chosen.fleet) {
    for (auto& [context, captures] : chosen.fleet->AskEach(list, [](const auto& /*some*/) {}))
      add(context, std::move(captures));
  } else {
    add(std::nullopt, list(Connect(arguments), ""));
  }
  if (chosen.sources.empty()) PrintHint(DescribeNoMatch(filter));
  return chosen;
}

}  // namespace

QuerySources QuerySourcesFrom(const Arguments& arguments) {
  std::vector<Flag> filters = FilterFlags();
  filters.push_back({"limit"});
  const auto filter =
      std::ranges::find_if(filters, [&](const Flag& flag) { return arguments.Has(flag.name); });
  if (arguments.operands.empty()) {
    if (filter == filters.end() && !FleetFrom(arguments)) {
      FailUsage("name traces, such as `latest` or a file, or choose captures, as with --since 7d");
    }
    return ChosenCaptures(arguments);
  }
  if (filter != filters.end())
    FailUsage("give either traces or --{}, which chooses among the captures", filter->name);
  QuerySources named;
  for (const std::string& operand : arguments.operands) {
    named.sources.push_back(
        LooksLikeId(operand)
            ? CaptureSource(arguments, std::nullopt,
                            GetCapture(Connect(arguments), IdOperand({.operands = {operand}})))
            : FileSource(arguments, operand));
  }
  return named;
}

}  // namespace perfrec
