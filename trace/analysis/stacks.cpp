#include "trace/analysis/stacks.h"

#include <algorithm>
#include <bit>

namespace perfrec {

StackId StackPool::Intern(std::span<const std::uint64_t> frames) {
  if (frames.empty()) return kNoStack;
  // The products don't wait for each other, unlike those of a usual hash.
  std::uint64_t hash = frames.size();
  for (const std::uint64_t frame : frames)
    hash = std::rotl(hash, 7) + HashIndex::Mix(frame, frame >> 29);
  const StackId id = index_.FindOrAdd(hash, stacks_.size(), [&](StackId known) {
    return std::ranges::equal(stacks_[known], frames);
  });
  if (id == stacks_.size()) stacks_.push_back(Keep(frames));
  return id;
}

void StackPool::Clear() {
  blocks_.clear();
  stacks_.resize(1);
  index_.Clear();
}

std::span<const std::uint64_t> StackPool::Keep(std::span<const std::uint64_t> frames) {
  constexpr std::size_t kBlockFrames = 32'768;
  if (blocks_.empty() || blocks_.back().size() + frames.size() > blocks_.back().capacity()) {
    blocks_.emplace_back().reserve(std::max(kBlockFrames, frames.size()));
  }
  std::vector<std::uint64_t>& block = blocks_.back();
  block.insert(block.end(), frames.begin(), frames.end());
  return std::span(block).last(frames.size());
}

}  // namespace perfrec
