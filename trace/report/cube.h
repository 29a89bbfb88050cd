#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/analysis/stack_tree.h"
#include "trace/analysis/table.h"
#include "trace/report/time_grid.h"

namespace perfrec::report {

// The events of one step and CPU that have the same labels, added up.
struct CubeRow {
  TimeGrid::Step step = 0;
  std::uint32_t key = 0;
  std::uint32_t count = 0;
  std::uint16_t cpu = 0;
  bool is_complete = true;  // No event of its kind and time has been overwritten.
  bool has_failed = false;
  std::uint64_t time = 0;  // This and `longest` are in the cube's unit.
  std::uint64_t longest = 0;
  std::uint64_t bytes = 0;

  // Orders the rows of one step.
  std::uint64_t Place() const {
    return std::uint64_t{cpu} << 34 | std::uint64_t{key} << 2 | (has_failed ? 2 : 0) |
           (is_complete ? 1 : 0);
  }
  bool HasPlaceOf(const CubeRow& other) const {
    return step == other.step && Place() == other.Place();
  }
  void Add(const CubeRow& other);
};

struct CubeDimension {
  std::string name;
  std::vector<Cell> labels;  // The stack has none, since its labels are nodes of a StackTree.
  std::vector<std::uint32_t> label_of_key;
  bool is_detail = false;  // Thinning may merge its rare labels.
};

// One of the tables of `analyze`, summed up so that the page can answer any query on the grid. A
// key is the number of one combination of labels.
struct Cube {
  const TableType* table = nullptr;
  double seconds_in_unit = 0;
  // The last stretch that lacks none of these events. It is open at an end where none are missing.
  TickSpan complete = {etl::kBeforeTrace, etl::kAfterTrace};
  std::string estimated;  // If some of its figures are estimates, this says which.
  std::vector<CubeDimension> dimensions;
  std::vector<CubeRow> rows;       // MergeRows sorts them by step and place.
  std::uint64_t off_the_grid = 0;  // It lacks this many events before or after the grid.

  std::size_t KeyCount() const { return dimensions.front().label_of_key.size(); }

  // Gives the table's measure of that kind, or null if the report shows none.
  const Measure* MeasureOf(MeasureKind kind) const;

  // Gives the table's column of that name, or null if the report doesn't show it.
  const Column* ShownColumn(std::string_view name) const;

  // A share counts only the rows that are complete.
  bool HasShare() const {
    return MeasureOf(MeasureKind::kShareOfSampledTime) != nullptr ||
           MeasureOf(MeasureKind::kShareOfCpuTime) != nullptr;
  }

  // Adds up the rows that have the same place.
  void MergeRows();

  // Joins the keys that have the same labels, and drops the labels that none has. Rows may then
  // share a place.
  void MergeKeys();
};

struct Cubes {
  TimeGrid grid;
  StackTree stacks;
  std::vector<Cube> tables;  // Only tables with events have a cube. BuildCubes merges nothing.
};

// After this call, several threads may read the trace at once.
void ShareBetweenThreads(const Trace& trace);

// `waits` is that table of the whole trace.
Cubes BuildCubes(const Trace& trace, const Table& waits);

}  // namespace perfrec::report
