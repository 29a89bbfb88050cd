#include "common/base/terminal.h"
#include "common/base/text.h"
#include "ctl/commands/commands.h"
#include "ctl/commands/support/asked_range.h"
#include "ctl/commands/support/knowledge_flag.h"
#include "ctl/commands/support/load_symbols.h"
#include "ctl/commands/support/open_trace.h"
#include "ctl/output/chain_text.h"
#include "ctl/output/diagnosis_text.h"
#include "ctl/output/query_output.h"
#include "ctl/output/table_help.h"
#include "trace/analysis/call_tree.h"
#include "trace/analysis/chain_table.h"
#include "trace/analysis/code_hits.h"
#include "trace/analysis/tables.h"
#include "trace/analysis/xperf_actions.h"
#include "trace/diagnosis/diagnose.h"

namespace perfrec {
namespace {

std::optional<TreeShape> TreeFrom(const Arguments& arguments) {
  std::vector<TreeShape> shapes;
  const bool names_tree = arguments.operands.size() > 1 && NamesCallTree(arguments.operands[1]);
  if ((arguments.Has("tree") || names_tree) && !arguments.Has("callers") &&
      !arguments.Has("callees")) {
    shapes.emplace_back();
  }
  if (auto root = arguments.Value("callers")) shapes.push_back({TreeShape::Kind::kCallers, *root});
  if (auto root = arguments.Value("callees")) shapes.push_back({TreeShape::Kind::kCallees, *root});
  if (shapes.size() > 1) FailUsage("choose one of --callers and --callees");
  if (shapes.empty()) return std::nullopt;
  shapes[0].root = Lowercase(Trim(shapes[0].root));
  return shapes[0];
}

void ShowFindings(const Arguments& arguments) {
  for (const char* flag : {"by", "step", "where", "sort", "top", "csv", "histogram"}) {
    if (arguments.Has(flag)) FailUsage("--{} needs a table, such as `analyze FILE samples`", flag);
  }
  const AskedRange range(arguments);
  const Knowledge knowledge = KnowledgeFrom(arguments);
  const std::string operand = LastingOperand(arguments, arguments.operands[0]);
  const Trace trace = OpenTrace(arguments, operand, kDiagnosisParts, Naming::kStacksToo);
  PrintDiagnosis(Diagnose(trace, range.CheckedIn(trace), knowledge), TraceWords(arguments, operand),
                 arguments.Has("json"));
}

void ShowDump(const Arguments& arguments) {
  if (arguments.Has("sort")) FailUsage("a dump is in time order; `perfctl query` can sort it");
  const Layout layout = LayoutFrom(arguments);
  Query query = QueryFrom(arguments);
  const AskedRange range(arguments);
  const Path path = TracePath(arguments, arguments.operands[0]);
  const etl::TraceFile file(path);
  // Symbols are loaded for the addresses that those parts hold.
  Trace trace =
      OpenTrace(arguments, path, file, UserSymbolPath(arguments).empty() ? 0 : kPartsWithCode);
  query.range = range.CheckedIn(trace);
  PrintDump(file.bytes(), trace, query, layout);
}

void ExplainEmptiness(const Trace& trace, const TableType& type) {
  if (type.Open(trace).rows.empty()) {
    if (type.flag.empty()) {
      return PrintHint("The trace holds no such events. The service adds them to its captures.");
    }
    return PrintHint(
        fmt::format("The trace holds no such events. The kernel flag {} records them.", type.flag));
  }
  PrintHint(fmt::format("No event matches. The trace covers {}, or {}.", CoveredSeconds(trace),
                        CoveredTimes(trace)));
}

// Grouped by other columns, the table doesn't show which ISRs these are.
void MentionSampler(const Trace& trace, Query query) {
  query.by = {"source", "module"};
  query.step_s.reset();
  std::erase_if(query.where, [](const Condition& each) {
    return FindTableType("isr").FindColumn(each.column) == nullptr;
  });
  const QueryResult result = RunQuery(OpenTable("isr", trace, query.range), query);
  for (const std::vector<Cell>& row : result.rows) {
    if (row[0] != Cell("sampler")) continue;
    const std::string module = CellText(row[1]);
    PrintHint(
        fmt::format("{} of these calls{} are the interrupt that takes the CPU samples; "
                    "--where source=device leaves them out.",
                    CellText(row[result.IndexOf("count")]),
                    module.empty() ? "" : fmt::format(", in {},", Printable(module))));
  }
}

// The detail ring records its flags for only a few seconds of a capture.
void MentionDetail(const Trace& trace, const TableType& type) {
  const std::string flag(type.name == "waits" ? "DISPATCHER" : type.flag);
  const TickSpan span = trace.CompleteSpan(flag);
  const auto until = trace.flag_complete_until.find(flag);
  if (until == trace.flag_complete_until.end() || until->second == etl::kAfterTrace || span.empty())
    return;
  PrintHint(fmt::format("{} recorded only from {:.1f} s to {:.1f} s.",
                        type.name == "waits" ? "Wakers were" : "These events were",
                        trace.header.SecondsOf(span.begin), trace.header.SecondsOf(span.end)));
}

// Gives a text such as "dpc, isr and disk".
std::string TablesWithColumn(std::string_view column) {
  std::vector<std::string> names;
  for (const TableType& type : TableTypes()) {
    if (type.FindColumn(column) != nullptr) names.emplace_back(type.name);
  }
  const std::string last = names.back();
  names.pop_back();
  return names.empty() ? last : Join(names, ", ") + " and " + last;
}

void ShowTable(const Arguments& arguments, const TableType& type,
               const std::optional<TreeShape>& tree) {
  const Layout layout = LayoutFrom(arguments);
  Query query = QueryFrom(arguments);
  const AskedRange range(arguments);
  const bool as_histogram = arguments.Has("histogram");
  if (tree && type.tree_measures.empty()) {
    FailUsage("only the tables {} have stacks for a tree", TablesWithColumn("stack"));
  }
  if (as_histogram && type.FindColumn("up_to_us") == nullptr) {
    FailUsage("--histogram is for the tables {}", TablesWithColumn("up_to_us"));
  }
  if ((tree || as_histogram) && (arguments.Has("sort") || query.StepSeconds())) {
    FailUsage("a {} has an order of its own, and takes no --sort and no steps of time",
              tree ? "tree" : "histogram");
  }
  if (as_histogram) query.by.emplace_back("up_to_us");

  const Naming naming = tree ? Naming::kStacksToo : NamingFor(type, query);
  const Trace trace =
      OpenTrace(arguments, arguments.operands[0], PartsFor(type.parts, naming), naming);
  query.range = range.CheckedIn(trace);
  QueryResult result = tree ? CallTree(trace, query, *tree, type.name)
                            : RunQuery(type.Open(trace, query.range), query);
  if (result.rows.empty() && layout.format == Layout::Format::kText) ExplainEmptiness(trace, type);
  (tree ? PrintTree : as_histogram ? PrintHistogram : PrintResult)(std::move(result), layout);
  if (layout.format != Layout::Format::kText) return;
  if (type.name == "isr") MentionSampler(trace, query);
  MentionDetail(trace, type);
}

void ExplainNoChains(const Trace& trace, const Query& query) {
  if (trace.ready_threads.empty() || trace.switches.empty()) {
    return PrintHint(
        "The trace doesn't say who woke a thread. The kernel flags CSWITCH and DISPATCHER record "
        "that, as `perfctl record` does.");
  }
  PrintHint(query.where.empty()
                ? "No thread was held up by another. --where kind=other follows the waits that "
                  "seem idle, and --where kind=idle those that are."
                : "No wait that matches was ended by another thread. Idle waits need --where "
                  "kind=idle.");
}

void ShowChains(const Arguments& arguments) {
  const TableType& waits = FindTableType("waits");
  if (arguments.operands.size() > 1 && OwnTableName(arguments.operands[1]) != waits.name) {
    FailUsage("--chain is for the table waits");
  }
  for (const char* flag :
       {"by", "step", "sort", "tree", "callers", "callees", "histogram", "knowledge"}) {
    if (arguments.Has(flag)) FailUsage("choose one of --chain and --{}", flag);
  }
  const Layout layout = LayoutFrom(arguments);
  Query query = QueryFrom(arguments);
  const AskedRange range(arguments);
  const Trace trace = OpenTrace(arguments, arguments.operands[0], waits.parts, Naming::kStacksToo);
  query.range = range.CheckedIn(trace);
  ChainTable chains = WaitChains(trace, query);
  if (!chains.is_whole) {
    PrintWarning("only the longer waits were followed; --where, --from and --to select fewer");
  }
  if (layout.format != Layout::Format::kText) return PrintResult(std::move(chains.result), layout);
  MentionDetail(trace, waits);
  if (chains.result.rows.empty()) return ExplainNoChains(trace, query);
  const auto [text, rows_left_out] = ChainsAsText(chains.result, layout.top);
  fmt::print("{}", text);
  if (rows_left_out == 0 || layout.top) return;
  PrintHint(fmt::format("{} lesser rows are left out; --top N, --csv and --json keep them.",
                        rows_left_out));
}

void Analyze(const Arguments& arguments) {
  if (arguments.Has("chain")) return ShowChains(arguments);
  const std::optional<TreeShape> tree = TreeFrom(arguments);
  if (arguments.operands.size() == 1 && !tree) return ShowFindings(arguments);
  if (arguments.Has("knowledge")) FailUsage("--knowledge is for the findings, and not for a table");
  const std::string table = arguments.operands.size() > 1 ? arguments.operands[1] : "samples";
  if (OwnTableName(table) == "dump" && !tree) return ShowDump(arguments);
  ShowTable(arguments, FindTableType(table), tree);
}

std::string AnalyzeDetails() {
  std::string text =
      "FILE is an .etl file or an archive of one, and needs no service. An ID is pulled into\n"
      "your cache first. Without a table, it says what went wrong, why, and what to do.\n\n"
      "Tables, and the columns to group and filter by:";
  for (const TableType& type : TableTypes()) {
    text += DescribeTable(type.name, type.summary, type.ColumnNames());
  }
  return text + DescribeTable("dump", "every event, in time order", DumpColumns());
}

}  // namespace

Command AnalyzeCommand() {
  return {
      .name = "analyze",
      .operands = "FILE|ID [TABLE]",
      .summary = "Give a trace's findings, or summarise it as a table",
      .flags =
          {{"by", "COL,COL", "group by these columns, in this order", true},
           {"step", "DURATION",
            "group by steps of time first, such as 100ms; --by time gives steps of 1s"},
           WhereFlag(),
           FromFlag(),
           ToFlag(),
           SortFlag(),
           {"top", "N",
            "only the first N rows, or N for each step (default: 30 as text, all as JSON or CSV)"},
           {"tree", "", "show the stacks of samples or waits as a call tree"},
           {"callers", "F", "the tree of what called this function or module"},
           {"callees", "F", "the tree of what this function or module called"},
           {"chain", "", "follow each wait's wakers to the thread that held it up"},
           {"histogram", "", "count DPCs, ISRs or disk requests by their duration"},
           SymbolsFlag(),
           KnowledgeFlag(),
           {"csv", "", "print the result as CSV"}},
      .details = AnalyzeDetails(),
      .examples = {"analyze latest", "analyze latest samples --by process",
                   "analyze spike.etl samples --by module,function --where process=dd",
                   "analyze spike.etl samples --callers ndis.sys --from 10 --to 12.5",
                   "analyze latest --from 03:12:00 --to 03:12:10",
                   "analyze latest disk --by time,process --where \"process=sql*\" --sort bytes",
                   "analyze hang.etl waits --chain --where process=outlook.exe",
                   "analyze spike.etl dpc --by module --histogram",
                   "analyze spike.etl dump --where provider=perfrec"},
      .run = Analyze};
}

}  // namespace perfrec
