#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "trace/analysis/label_index.h"
#include "trace/report/cube.h"

namespace perfrec::report {

// Fills a cube with a table's events, and takes their labels from the table's own columns.
class CubeBuilder {
 public:
  // Events with the same identity have the same labels. All those of a cube have the same length.
  using Identity = std::span<const std::uint64_t>;

  // `extra` has the columns that only the timelines use. It and the table must outlive the builder.
  CubeBuilder(const TimeGrid& grid, const Table& table, std::span<const Column> extra = {});

  // Returns the event's key, or nothing if it lies off the grid. Keys count up from 0.
  std::optional<std::uint32_t> AddAt(etl::Ticks time, RowIndex event, Identity identity,
                                     CubeRow row);

  // Gives each step its share of the span as time, and the first one the count.
  void AddOver(TickSpan span, RowIndex event, Identity identity, CubeRow row);

  // These are the cube's dimensions. The CPU is not among them, since each row has its own.
  const std::vector<const Column*>& columns() const { return columns_; }
  const Cube& cube() const { return cube_; }

  void Reserve(std::size_t rows) { cube_.rows.reserve(rows); }
  Cube Finish();

 private:
  std::uint32_t KeyOf(RowIndex event, Identity identity);
  void Add(const CubeRow& row);

  const TimeGrid& grid_;
  Cube cube_;
  const bool has_share_;
  std::vector<const Column*> columns_;
  std::vector<LabelIndex> labels_;
  TupleNumbers keys_;
  TimeGrid::Step last_step_ = 0;
  // Holds the rows that events were lately added to, by a hash of their key and CPU.
  std::vector<std::uint32_t> recent_rows_;
};

}  // namespace perfrec::report
