#include <algorithm>
#include <ranges>

#include "trace/analysis/call_stacks.h"
#include "trace/analysis/tables/all_tables.h"
#include "trace/analysis/tables/columns.h"

namespace perfrec::tables {
namespace {

// The samples are in time order, so with a single interval the rows' numbers tell enough.
template <typename SomeRows>
double WeightMsSince(RowIndex first, const Trace& trace, const SomeRows& rows) {
  const auto counts = [first](RowIndex row) { return row >= first; };
  if (trace.intervals.size() == 1) {
    return static_cast<double>(std::ranges::count_if(rows, counts)) *
           trace.intervals[0].milliseconds;
  }
  double sum = 0;
  for (const RowIndex row : rows) sum += counts(row) ? trace.WeightMs(trace.samples[row]) : 0;
  return sum;
}

RowIndex FirstRowFrom(etl::Ticks time, const std::deque<Sample>& samples) {
  return static_cast<RowIndex>(std::ranges::lower_bound(samples, time, {}, &Sample::time) -
                               samples.begin());
}

struct SampleList {
  const std::deque<Sample>& samples;
  RowIndex first_complete;
  mutable CallStacks stacks;
  mutable TickSpan weighed;
  mutable double whole_ms = 0;  // This weight is 100% of `weighed`.
  // Both a row's module and its function need its location.
  mutable RowIndex located_row = UINT32_MAX;
  mutable Location location;

  const Sample& operator[](RowIndex row) const { return samples[row]; }
};

using SampleReader = RowReader<SampleList>;

void OpenSamples(Table& table) {
  const Trace& trace = table.trace;
  const RowIndex first = FirstRowFrom(table.range.begin, trace.samples);
  table.rows.resize(std::max(FirstRowFrom(table.range.end, trace.samples), first) - first);
  std::iota(table.rows.begin(), table.rows.end(), first);
  table.events = std::make_shared<SampleList>(
      SampleList{trace.samples, FirstRowFrom(trace.CompleteFrom(table.type.flag), trace.samples),
                 CallStacks(trace)});
}

// The samples of some processes may have been filtered out, so shares are of the sampled time. A
// very short range may hold more samples than its length accounts for.
double WholeMs(const Table& table) {
  const SampleList& list = SampleReader::ListOf(table);
  const TickSpan& range = table.range;
  if (list.weighed.begin == range.begin && list.weighed.end == range.end) return list.whole_ms;
  const RowIndex first = std::max(FirstRowFrom(range.begin, list.samples), list.first_complete);
  const RowIndex end = std::max(FirstRowFrom(range.end, list.samples), first);
  const double held_ms = WeightMsSince(first, table.trace, std::views::iota(first, end));
  list.weighed = range;
  return list.whole_ms = std::max(table.trace.SampledCpuMs(range), held_ms);
}

Location LocationOfSample(const Table& table, RowIndex row) {
  const SampleList& list = SampleReader::ListOf(table);
  if (std::exchange(list.located_row, row) != row) list.location = table.trace.Locate(list[row]);
  return list.location;
}

bool IsKernelSample(const Table& table, const Sample& sample) {
  return table.trace.InKernel(sample);
}

Cell ModeLabel(const Table& table, const Sample& sample) {
  return IsKernelSample(table, sample) ? "kernel" : "user";
}

std::uint64_t StackIdentity(const Table& table, const Sample& sample) {
  return SampleReader::ListOf(table).stacks.IdentityOf(sample);
}

Cell StackLabel(const Table& table, const Sample& sample) {
  Stack stack = SampleReader::ListOf(table).stacks.Of(sample);
  return stack.frames.empty() ? Cell() : std::move(stack);
}

Cell WeightMs(const Table& table, Rows rows) { return WeightMsSince(0, table.trace, rows); }

Cell WeightPercent(const Table& table, Rows rows) {
  const double whole_ms = WholeMs(table);
  if (whole_ms <= 0) return {};
  return 100 * WeightMsSince(SampleReader::ListOf(table).first_complete, table.trace, rows) /
         whole_ms;
}

}  // namespace

TableType Samples() {
  const SampleReader sample;
  return {.name = "samples",
          .summary = "CPU samples: what the CPUs were running",
          .flag = "PROFILE",
          .parts = part::kSamples,
          .source = {OpenSamples, sample(&Sample::time)},
          .columns = Concatenate({NumberColumn("cpu", sample(&Sample::cpu)),
                                  ThreadColumns(sample(&Sample::thread)),
                                  LabelColumn("mode", sample(IsKernelSample), sample(ModeLabel)),
                                  CodeColumns(LocationOfSample),
                                  LabelColumn("stack", sample(StackIdentity), sample(StackLabel))}),
          .measures = {Count("samples", "Samples"),
                       {.name = "weight_ms",
                        .of_group = WeightMs,
                        .kind = MeasureKind::kTotalTime,
                        .title = "Weight (ms)",
                        .units_per_second = 1e3,
                        .decimals = 1},
                       {"weight_pct", WeightPercent, MeasureKind::kShareOfSampledTime, "% Weight"}},
          .default_grouping = {"process", "pid"},
          .diff_measure = "weight_ms",
          .diff_grouping = {"process", "module", "function"},
          .tree_measures = {"samples", "weight_ms", "weight_pct"},
          .tree_self_column = "self_samples",
          .report = ReportTab{.title = "CPU samples",
                              .grouping = {"process", "module", "function"},
                              .omitted_columns = {"stack"},  // The flame graph shows the stacks.
                              .rate_unit = "ms/s"}};
}

}  // namespace perfrec::tables
