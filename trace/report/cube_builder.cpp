#include "trace/report/cube_builder.h"

#include <algorithm>
#include <utility>

namespace perfrec::report {
namespace {

constexpr std::size_t kRecentRows = 1 << 14;

}  // namespace

CubeBuilder::CubeBuilder(const TimeGrid& grid, const Table& table, std::span<const Column> extra)
    : grid_(grid),
      cube_{.table = &table.type, .seconds_in_unit = table.trace.Seconds(1)},
      has_share_(cube_.HasShare()),
      recent_rows_(kRecentRows) {
  if (const std::string_view flag = table.type.flag; !flag.empty()) {
    cube_.complete = {table.trace.CompleteFrom(flag), table.trace.CompleteUntil(flag)};
    cube_.estimated = DescribeEstimates(table.trace, flag, grid.span());
  }
  for (const Column& column : table.type.columns) {
    if (column.name != "cpu" && cube_.ShownColumn(column.name) != nullptr)
      columns_.push_back(&column);
  }
  for (const Column& column : extra) columns_.push_back(&column);
  for (const Column* const column : columns_) {
    cube_.dimensions.push_back({.name = column->name, .is_detail = column->is_detail});
    labels_.emplace_back(table, *column);
  }
}

Cube CubeBuilder::Finish() {
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    for (std::uint32_t number = 0; number < labels_[i].size(); ++number) {
      cube_.dimensions[i].labels.push_back(labels_[i][number]);
    }
  }
  return std::move(cube_);
}

std::optional<std::uint32_t> CubeBuilder::AddAt(etl::Ticks time, RowIndex event, Identity identity,
                                                CubeRow row) {
  if (!grid_.span().Contains(time)) {
    ++cube_.off_the_grid;
    return std::nullopt;
  }
  row.step = last_step_ = grid_.StepAt(time, last_step_);
  row.key = KeyOf(event, identity);
  row.is_complete = !has_share_ || time >= cube_.complete.begin;
  Add(row);
  return row.key;
}

void CubeBuilder::AddOver(TickSpan span, RowIndex event, Identity identity, CubeRow row) {
  if (!grid_.span().Contains(span.begin)) return;
  row.key = KeyOf(event, identity);
  span.end = std::clamp(span.end, span.begin, grid_.span().end);
  do {
    row.step = last_step_ = grid_.StepAt(span.begin, last_step_);
    row.is_complete = span.begin >= cube_.complete.begin;
    etl::Ticks end = std::min(span.end, grid_.EndOf(row.step));
    if (!row.is_complete) end = std::min(end, cube_.complete.begin);
    row.time = end - std::exchange(span.begin, end);
    Add(row);
    row.count = 0;
  } while (!span.empty());
}

std::uint32_t CubeBuilder::KeyOf(RowIndex event, Identity identity) {
  const std::uint32_t count = keys_.size();
  const std::uint32_t key = keys_.NumberOf(identity);
  if (key < count) return key;
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    cube_.dimensions[i].label_of_key.push_back(labels_[i].NumberOf(event));
  }
  return key;
}

void CubeBuilder::Add(const CubeRow& row) {
  std::vector<CubeRow>& rows = cube_.rows;
  std::uint32_t& recent = recent_rows_[(row.key * 67 + row.cpu) % kRecentRows];
  if (recent < rows.size() && rows[recent].HasPlaceOf(row)) return rows[recent].Add(row);
  recent = static_cast<std::uint32_t>(rows.size());
  rows.push_back(row);
}

}  // namespace perfrec::report
