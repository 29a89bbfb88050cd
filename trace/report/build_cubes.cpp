#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <utility>

#include "trace/analysis/activity.h"
#include "trace/analysis/tables.h"
#include "trace/analysis/time_slices.h"
#include "trace/report/cube_builder.h"
#include "trace/report/waits_cube.h"

namespace perfrec::report {
namespace {

constexpr std::uint32_t kMostSteps = 100'000;
// The cpu table has a row for each CPU in each step, even when the CPU is idle.
constexpr std::uint32_t kMostStepsOfAllCpus = 500'000;

constexpr double kSampleUnitMs = 1e-4;

// The page's timelines go by these names.
const char* ActivityLabel(CpuActivity activity) {
  switch (activity) {
    case CpuActivity::kIdle:
      return "idle";
    case CpuActivity::kUser:
      return "user";
    case CpuActivity::kKernel:
      return "kernel";
    case CpuActivity::kDpc:
      return "DPC";
    case CpuActivity::kInterrupt:
      return "interrupt";
  }
  std::unreachable();
}

// Gives the timelines' name for a thread, and what it was doing. `analyze` has no such columns.
std::array<Column, 2> TimelineColumns(const TableType& type,
                                      const RowValue<const char*>& activity) {
  const RowNumber thread_of = type.FindColumn("tid")->identity;
  const auto track = [thread_of](const Table& table, RowIndex row) {
    const Identities& identities = table.trace.identities;
    const Thread& thread = identities.thread(static_cast<ThreadIndex>(thread_of(table, row)));
    const std::string& name =
        thread.name.empty() ? identities.process(thread.process).name : thread.name;
    if (!thread.tid) return Cell(name);
    return Cell(fmt::format("{} {}", name.empty() ? "tid" : name, *thread.tid));
  };
  const auto identity = [activity](const Table& table, RowIndex row) {
    return reinterpret_cast<std::uintptr_t>(activity(table, row));
  };
  return {Column{"track", thread_of, track}, Column{"activity", identity, activity}};
}

// Opens a table for its columns alone, which can label any row.
Table WithoutRows(const TableType& type, const Trace& trace) { return type.Open(trace, {0, 0}); }

// The samples' cube also has their stacks, and counts their weight in a unit of its own.
Cube SamplesCube(const TableType& type, const Trace& trace, const TimeGrid& grid, StackTree& tree) {
  const std::vector<CpuActivity> activities = ClassifySamples(trace);
  const Table table = WithoutRows(type, trace);
  const std::array extra = TimelineColumns(
      type, [&](const Table&, RowIndex row) { return ActivityLabel(activities[row]); });
  CubeBuilder builder(grid, table, extra);
  builder.Reserve(trace.samples.size());

  const Identities& identities = trace.identities;
  SampleStacks stacks(trace, tree);
  CubeDimension nodes{"stack"};
  RowIndex row = 0;
  for (const Sample& sample : trace.samples) {
    // Both epochs only grow, so their sum changes when either does.
    const std::uint64_t epoch =
        identities.ImageEpoch(Identities::kIdleProcess, sample.time) +
        identities.ImageEpoch(identities.thread(sample.thread).process, sample.time);
    const std::array<std::uint64_t, 3> identity = {
        sample.address, std::uint64_t{sample.kernel_stack} << 32 | sample.user_stack,
        epoch << 35 | static_cast<std::uint64_t>(activities[row]) << 32 | sample.thread};
    const auto key = builder.AddAt(
        sample.time, row++, identity,
        {.count = 1,
         .cpu = sample.cpu,
         .time = static_cast<std::uint64_t>(std::llround(trace.WeightMs(sample) / kSampleUnitMs))});
    if (key == nodes.label_of_key.size()) nodes.label_of_key.push_back(stacks.NodeOf(sample));
  }
  Cube cube = builder.Finish();
  cube.seconds_in_unit = kSampleUnitMs / 1000;
  cube.dimensions.push_back(std::move(nodes));
  return cube;
}

// A thread's turn on a CPU may span many steps, and each gets its part.
Cube CpuCube(const TableType& type, const Trace& trace, const TimeGrid& grid) {
  const TimeSlices slices(trace);
  const Table table = WithoutRows(type, trace);
  const std::array extra = TimelineColumns(type, [&](const Table&, RowIndex row) {
    return trace.identities.IsIdle(slices[row].thread) ? ActivityLabel(CpuActivity::kIdle)
                                                       : "running";
  });
  CubeBuilder builder(grid, table, extra);
  for (RowIndex row = 0; row < slices.size(); ++row) {
    const TimeSlice slice = slices[row];
    builder.AddOver(slice.span, row, std::array<std::uint64_t, 1>{slice.thread},
                    {.count = slice.begins_with_switch ? 1U : 0U, .cpu = slice.cpu});
  }
  return builder.Finish();
}

// Builds the cube of any other table from its declaration alone.
Cube EventsCube(const TableType& type, const Trace& trace, const TimeGrid& grid) {
  const auto own_rows = type.report->rows;
  Table table = own_rows != nullptr ? WithoutRows(type, trace) : type.Open(trace);
  if (own_rows != nullptr) table.rows = own_rows(trace);
  CubeBuilder builder(grid, table);
  const Column* const cpu = builder.cube().ShownColumn("cpu");
  const Measure* const time = builder.cube().MeasureOf(MeasureKind::kTotalTime);
  const Measure* const longest = builder.cube().MeasureOf(MeasureKind::kLongestTime);
  const Measure* const bytes = builder.cube().MeasureOf(MeasureKind::kBytes);
  const Measure* const failures = builder.cube().MeasureOf(MeasureKind::kFailures);
  std::vector<std::uint64_t> identity;
  for (const RowIndex row : table.rows) {
    const auto amount = [&](const Measure* measure) {
      return measure != nullptr ? measure->of_row(table, row) : 0;
    };
    identity.clear();
    for (const Column* const column : builder.columns())
      identity.push_back(column->identity(table, row));
    const auto [counts_at, weight] = table.EstimateOf(row);
    builder.AddAt(
        counts_at, row, identity,
        {.count = weight,
         .cpu = static_cast<std::uint16_t>(cpu != nullptr ? cpu->identity(table, row) : 0),
         .has_failed = amount(failures) != 0,
         .time = weight * amount(time),
         .longest = amount(longest),
         .bytes = weight * amount(bytes)});
  }
  return builder.Finish();
}

// A trace without kernel activity has only its other events to go by.
TickSpan SpanToShow(const Trace& trace) {
  if (!trace.recorded.empty()) return trace.recorded;
  TickSpan span;
  const auto cover = [&span](std::optional<etl::Ticks> time) {
    if (time) span = {std::min(span.begin, *time), std::max(span.end, *time)};
  };
  for (const EventRow& event : trace.events) {
    if (trace.event_kinds[event.kind].IsOfOtherProvider() && event.time > 0 &&
        event.time < etl::kAfterTrace) {
      cover(event.time);
    }
  }
  for (const Process& process : trace.identities.processes()) {
    cover(process.started);
    cover(process.ended);
  }
  if (trace.recorded.begin == trace.recorded.end) cover(trace.recorded.begin);
  if (span.end < span.begin) cover(trace.TicksAt(0));
  return span;
}

}  // namespace

void ShareBetweenThreads(const Trace& trace) {
  // An AddressMap makes its index when it is first asked.
  for (const Process& process : trace.identities.processes()) process.images.Find(0, 0);
}

Cubes BuildCubes(const Trace& trace, const Table& waits) {
  const std::uint32_t cpus = std::clamp(trace.header.cpus, 1U, 2048U);
  ShareBetweenThreads(trace);
  const TickSpan span = SpanToShow(trace);
  Cubes cubes{{trace, span,
               std::min({kMostSteps, kMostStepsOfAllCpus / cpus, MostStepsForWaits(waits, span)})}};
  // The samples' stacks take about as long as all the rest.
  const TableType& sampled = FindTableType("samples");
  auto samples = std::async(std::launch::async,
                            [&] { return SamplesCube(sampled, trace, cubes.grid, cubes.stacks); });
  std::vector<Cube>& tables = cubes.tables;
  for (const TableType& type : TableTypes()) {
    if (!type.report || &type == &sampled) continue;
    const auto build = type.name == "cpu" ? CpuCube : EventsCube;
    tables.push_back(&type == &waits.type ? WaitsCube(waits, cubes.grid)
                                          : build(type, trace, cubes.grid));
  }
  tables.insert(tables.begin(), samples.get());
  std::erase_if(tables, [](const Cube& cube) { return cube.rows.empty(); });
  return cubes;
}

}  // namespace perfrec::report
