#include "trace/report/report.h"

#include "common/base/text.h"
#include "ctl/commands/commands.h"
#include "ctl/commands/report/browser.h"
#include "ctl/commands/report/report_source.h"
#include "ctl/commands/support/knowledge_flag.h"
#include "ctl/commands/support/load_symbols.h"
#include "ctl/commands/support/open_trace.h"
#include "ctl/commands/support/output_file.h"

namespace perfrec {
namespace {

void Report(const Arguments& arguments) {
  const Path path = OutputFlag(arguments, "spike.html");
  // The desktop goes by the name, and would run a page that is called x.bat.
  const std::string extension = Lowercase(ToUtf8(path.extension()));
  if (arguments.Has("open") && extension != ".html" && extension != ".htm") {
    FailUsage("--open needs a file whose name ends in .html, not {}", path);
  }
  const Knowledge knowledge = KnowledgeFrom(arguments);
  auto [subject, trace] = report::OpenSource(arguments);
  subject.had_symbol_path = !UserSymbolPath(arguments).empty();
  ReplaceWithText(path, report::ReportHtml(trace, subject, {},
                                           arguments.Has("knowledge") ? &knowledge : nullptr));
  PrintWritten(arguments, path);
  if (arguments.Has("open")) report::OpenInBrowser(path);
}

}  // namespace

Command ReportCommand() {
  return {.name = "report",
          .operands = "FILE|ID",
          .summary = "Write one HTML page with a trace's findings, timelines, tables and stacks",
          .flags = {{"output,o", "PATH", "the file to write or replace"},
                    {"redact", "", "replace private data with placeholders"},
                    SymbolsFlag(),
                    KnowledgeFlag(),
                    {"open", "", "then open it in the browser"}},
          .details =
              "The page works offline and needs no other file, so it can be attached to a ticket.\n"
              "It shows a capture's notes, also from the JSON file that `pull` puts beside FILE.",
          .examples = {"report latest -o spike.html --open",
                       "report spike.etl --redact -o for-vendor.html"},
          .run = Report};
}

}  // namespace perfrec
