#include "trace/analysis/row_order.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "common/base/error.h"
#include "common/base/text.h"

namespace perfrec {
namespace {

// Windows ignores the letter case of names, so their order does too.
bool SortsBefore(const Cell& a, const Cell& b) {
  const auto* const first = std::get_if<std::string>(&a);
  const auto* const second = std::get_if<std::string>(&b);
  if (first == nullptr || second == nullptr) return a < b;
  const auto lower = [](unsigned char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : int{c}; };
  return std::ranges::lexicographical_compare(*first, *second, {}, lower, lower);
}

}  // namespace

void SortResult(QueryResult& result, const std::vector<std::string>& keys) {
  for (const std::string& key : std::views::reverse(keys)) {
    const std::vector<std::string> parts = Split(Lowercase(key), ':');
    const std::size_t column = result.IndexOf(parts.empty() ? "" : parts[0]);
    if (column == result.columns.size()) {
      FailUsage("--sort: the result has no column \"{}\"; it has {}", key,
                Join(result.columns, ", "));
    }
    if (parts.size() > 2 || (parts.size() == 2 && parts[1] != "asc" && parts[1] != "desc")) {
      FailUsage("--sort: expected {0}, {0}:asc or {0}:desc, not \"{1}\"", parts[0], key);
    }
    const bool descends = parts.size() == 2 ? parts[1] == "desc" : column >= result.labels;
    std::ranges::stable_sort(result.rows, [&](const auto& a, const auto& b) {
      if (std::holds_alternative<std::monostate>(a[column])) return false;
      if (std::holds_alternative<std::monostate>(b[column])) return true;
      return descends ? SortsBefore(b[column], a[column]) : SortsBefore(a[column], b[column]);
    });
  }
}

void KeepFirstOfEachStep(QueryResult& result, std::uint64_t rows) {
  std::map<double, std::uint64_t> seen;
  std::erase_if(result.rows,
                [&](const std::vector<Cell>& row) { return ++seen[CellNumber(row[0])] > rows; });
}

}  // namespace perfrec
