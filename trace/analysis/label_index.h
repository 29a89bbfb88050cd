#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "trace/analysis/hash_index.h"
#include "trace/analysis/table.h"

namespace perfrec {

// Numbers the labels of one column, from 0 and in the order in which it meets them.
class LabelIndex {
 public:
  LabelIndex(const Table& table, const Column& column) : table_(&table), column_(&column) {}
  LabelIndex(LabelIndex&&) = default;

  std::uint64_t IdentityOf(RowIndex row) const { return column_->identity(*table_, row); }

  std::uint32_t NumberOf(RowIndex row) {
    return number_of_identity_.Get(IdentityOf(row), [&] {
      const auto [known, is_new] =
          number_of_label_.try_emplace(column_->label(*table_, row), labels_.size());
      if (is_new) labels_.push_back(&known->first);
      return known->second;
    });
  }

  std::size_t size() const { return labels_.size(); }
  const Cell& operator[](std::uint32_t number) const { return *labels_[number]; }

  // Gives, for each number, its label's place among the sorted labels.
  std::vector<std::uint32_t> Ranks() const {
    std::vector<std::uint32_t> ranks(labels_.size());
    std::uint32_t rank = 0;
    for (const auto& [label, number] : number_of_label_) ranks[number] = rank++;
    return ranks;
  }

 private:
  const Table* table_;
  const Column* column_;
  NumberCache number_of_identity_;
  std::map<Cell, std::uint32_t> number_of_label_;
  std::vector<const Cell*> labels_;
};

}  // namespace perfrec
