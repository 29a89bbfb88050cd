#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trace/analysis/events.h"
#include "trace/analysis/hash_index.h"

namespace perfrec {

// Holds each distinct list of frames once.
class StackPool {
 public:
  StackPool() = default;
  StackPool(StackPool&&) = default;

  StackId Intern(std::span<const std::uint64_t> frames);
  void Clear();

  std::span<const std::uint64_t> Frames(StackId id) const { return stacks_[id]; }
  std::size_t size() const { return stacks_.size(); }

 private:
  std::span<const std::uint64_t> Keep(std::span<const std::uint64_t> frames);

  std::vector<std::vector<std::uint64_t>> blocks_;
  std::vector<std::span<const std::uint64_t>> stacks_{1};
  HashIndex index_;
};

}  // namespace perfrec
