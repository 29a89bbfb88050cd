#include "trace/analysis/query.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <span>
#include <tuple>

#include "common/base/error.h"
#include "common/base/text.h"
#include "trace/analysis/hash_index.h"
#include "trace/analysis/label_index.h"
#include "trace/analysis/time_steps.h"

namespace perfrec {
namespace {

bool IsTimeColumn(std::string_view name) {
  return EqualsIgnoringCase(name, "time") || EqualsIgnoringCase(name, "time_s");
}

const Column& RequireColumn(const TableType& type, const std::string& name) {
  if (const Column* const column = type.FindColumn(name)) return *column;
  if (IsTimeColumn(name)) {
    FailUsage("{} is not a column here; --from and --to choose a range of time", name);
  }
  if (type.columns.empty()) FailUsage("this table has one row; leave out --by and --where");
  FailUsage("this table has no column \"{}\" to group or filter by; it has {}", name,
            Join(type.ColumnNames(), ", "));
}

// Reorders `rows` so that each group's stand together, and returns the groups.
std::vector<Rows> GatherGroups(std::vector<RowIndex>& rows, std::vector<LabelIndex>& columns) {
  std::vector<std::uint32_t> places(rows.size());  // It holds each row's group at first.
  // Identities are cheap, and only a new set of them has its labels looked up.
  TupleNumbers sets;
  TupleNumbers labelled;
  std::vector<std::uint32_t> group_of_set;
  std::vector<std::uint64_t> tuple(columns.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t c = 0; c < columns.size(); ++c) tuple[c] = columns[c].IdentityOf(rows[i]);
    const std::uint32_t set = sets.NumberOf(tuple);
    if (set == group_of_set.size()) {
      for (std::size_t c = 0; c < columns.size(); ++c) tuple[c] = columns[c].NumberOf(rows[i]);
      group_of_set.push_back(labelled.NumberOf(tuple));
    }
    places[i] = group_of_set[set];
  }
  const std::uint32_t count = labelled.size();
  std::vector<std::uint32_t> ends(count);
  for (const std::uint32_t group : places) ++ends[group];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  for (std::uint32_t& place : places) place = ends[place]++;
  std::vector<RowIndex> gathered(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) gathered[places[i]] = rows[i];
  rows = std::move(gathered);

  std::vector<Rows> groups;
  groups.reserve(count);
  std::uint32_t begin = 0;
  for (const std::uint32_t end : ends) {
    groups.push_back(Rows(rows).subspan(begin, end - begin));
    begin = end;
  }
  return groups;
}

// Sorts by ranks, since comparing the labels themselves would be most of a long result's cost.
void SortByLabels(std::vector<Rows>& groups, std::vector<LabelIndex>& columns) {
  std::vector<std::pair<std::uint32_t, Rows>> ranked(groups.size());
  for (LabelIndex& column : std::views::reverse(columns)) {
    const std::vector<std::uint32_t> ranks = column.Ranks();
    std::ranges::transform(groups, ranked.begin(), [&](Rows group) {
      return std::pair(ranks[column.NumberOf(group.front())], group);
    });
    std::ranges::stable_sort(ranked, {}, &std::pair<std::uint32_t, Rows>::first);
    std::ranges::copy(std::views::values(ranked), groups.begin());
  }
}

QueryResult ListRows(const Table& table) {
  const TableType& type = table.type;
  QueryResult result{.columns = type.ColumnNames(), .labels = type.columns.size()};
  for (const std::string& name : result.columns) {
    if (std::ranges::count(type.default_grouping, name) == 0) result.details.push_back(name);
  }
  for (const RowIndex row : table.rows) {
    std::vector<Cell>& cells = result.rows.emplace_back();
    for (const Column& column : type.columns) cells.push_back(column.label(table, row));
  }
  return result;
}

// Adds a row for each group of the table's rows, which begins with the cells of `start`.
void AddGroups(Table& table, std::vector<LabelIndex>& columns, const std::vector<Cell>& start,
               QueryResult& result) {
  const TableType& type = table.type;
  const std::size_t earlier = result.rows.size();
  std::vector<Rows> groups = GatherGroups(table.rows, columns);
  SortByLabels(groups, columns);
  for (const Rows group : groups) {
    std::vector<Cell>& cells = result.rows.emplace_back();
    cells.reserve(result.columns.size());
    cells.assign(start.begin(), start.end());
    for (LabelIndex& column : columns) cells.push_back(column[column.NumberOf(group.front())]);
    for (const Measure& measure : type.measures) cells.push_back(measure.Shown(table, group));
  }
  const std::size_t first = result.labels;
  const std::size_t leading = type.sort_measure.empty() ? first : result.IndexOf(type.sort_measure);
  std::ranges::stable_sort(std::span(result.rows).subspan(earlier), std::greater(),
                           [&](const auto& row) { return std::tie(row[leading], row[first]); });
}

// Takes the conditions on measures out of `where`, and returns them by the measure's index.
std::map<std::size_t, ColumnFilter> TakeMeasureFilters(const TableType& type,
                                                       std::vector<Condition>& where) {
  std::map<std::size_t, ColumnFilter> filters;
  for (std::size_t index = 0; index < type.measures.size(); ++index) {
    const auto is_on_it = [&](const Condition& condition) {
      return EqualsIgnoringCase(condition.column, type.measures[index].name);
    };
    for (const Condition& condition : where) {
      if (is_on_it(condition)) filters[index].Add(condition);
    }
    std::erase_if(where, is_on_it);
  }
  return filters;
}

}  // namespace

std::optional<double> Query::StepSeconds() const {
  return !step_s && std::ranges::any_of(by, IsTimeColumn) ? std::optional(1.0) : step_s;
}

std::size_t QueryResult::IndexOf(std::string_view column) const {
  return std::ranges::find(columns, column) - columns.begin();
}

void KeepMatchingRows(Table& table, const std::vector<Condition>& conditions) {
  std::map<const Column*, ColumnFilter> filters;
  for (const Condition& condition : conditions) {
    filters[&RequireColumn(table.type, condition.column)].Add(condition);
  }
  for (const auto& entry : filters) {
    const Column& column = *entry.first;
    NumberCache passes;
    std::erase_if(table.rows, [&](RowIndex row) {
      const auto test = [&]() -> std::uint32_t {
        const std::string guid = column.guid ? column.guid(table, row) : "";
        return entry.second.Accepts(column.label(table, row), guid) ? 1 : 0;
      };
      return passes.Get(column.identity(table, row), test) == 0;
    });
  }
}

QueryResult RunQuery(Table table, const Query& query) {
  const TableType& type = table.type;
  const std::optional<double> step_s = query.StepSeconds();
  std::vector<Condition> where = query.where;
  const bool lists_rows = type.is_listing && query.by.empty() && !step_s;
  const auto on_measures =
      lists_rows ? std::map<std::size_t, ColumnFilter>() : TakeMeasureFilters(type, where);
  KeepMatchingRows(table, where);
  if (lists_rows) return ListRows(table);

  QueryResult result{.estimated = DescribeEstimates(table.trace, type.flag, table.range),
                     .has_steps = step_s.has_value()};
  if (step_s) result.columns = {"time_s", "time"};
  std::vector<LabelIndex> columns;
  for (const std::string& name : query.by.empty() ? type.default_grouping : query.by) {
    if (IsTimeColumn(name)) continue;
    const Column& column = RequireColumn(type, name);
    if (std::ranges::count(result.columns, column.name) != 0) continue;
    result.columns.push_back(column.name);
    columns.emplace_back(table, column);
  }
  result.labels = result.columns.size();
  for (const Measure& measure : type.measures) result.columns.push_back(measure.name);

  if (step_s) {
    ForEachTimeStep(table, query.range.from.value_or(0), *step_s, [&](double seconds, Table& step) {
      const WallTime time = table.trace.TimeAt(seconds);
      AddGroups(step, columns,
                {Rounded(seconds, 7), *step_s < 1e-3 ? FormatTimeInUs(time) : FormatTimeInMs(time)},
                result);
    });
  } else {
    AddGroups(table, columns, {}, result);
  }
  for (const auto& entry : on_measures) {
    std::erase_if(result.rows, [&](const std::vector<Cell>& row) {
      return !entry.second.Accepts(row[result.labels + entry.first]);
    });
  }
  return result;
}

}  // namespace perfrec
