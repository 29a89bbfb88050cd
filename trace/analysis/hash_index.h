#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace perfrec {

// A hash table that holds only the numbers of items, which the caller stores. With millions of
// stacks, the allocations of std::unordered_map would be most of what loading costs.
class HashIndex {
 public:
  // Returns the number of the item with this hash for which `is_it` holds. If there is none, it
  // adds and returns `next`.
  template <typename IsIt>
  std::uint32_t FindOrAdd(std::uint64_t hash, std::size_t next, IsIt is_it) {
    if (2 * used_ >= slots_.size()) Grow();
    const auto tag = static_cast<std::uint32_t>(Mix(hash, hash >> 32) >> 32);
    for (std::size_t at = tag;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number == kFree) {
        slot = {tag, static_cast<std::uint32_t>(next)};
        ++used_;
        return slot.number;
      }
      if (slot.tag == tag && is_it(slot.number)) return slot.number;
    }
  }

  void Clear() {
    std::ranges::fill(slots_, Slot());
    used_ = 0;
  }

  static std::uint64_t Mix(std::uint64_t hash, std::uint64_t more) {
    return (hash ^ more) * 0x9e3779b97f4a7c15;
  }

 private:
  static constexpr std::uint32_t kFree = UINT32_MAX;

  struct Slot {
    std::uint32_t tag = 0;
    std::uint32_t number = kFree;
  };

  void Grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.number == kFree) continue;
      std::size_t at = slot.tag;
      while (slots_[at & (slots_.size() - 1)].number != kFree) ++at;
      slots_[at & (slots_.size() - 1)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::size_t used_ = 0;
};

// Numbers tuples of one length, from 0 and in the order in which it meets them.
class TupleNumbers {
 public:
  std::uint32_t NumberOf(std::span<const std::uint64_t> tuple) {
    std::uint64_t hash = 0;
    for (const std::uint64_t part : tuple) hash = HashIndex::Mix(std::rotl(hash, 32), part);
    const std::uint32_t number = index_.FindOrAdd(hash, size_, [&](std::uint32_t known) {
      std::uint64_t difference = 0;
      for (std::size_t i = 0; i < tuple.size(); ++i) {
        difference |= tuple[i] ^ parts_[known * tuple.size() + i];
      }
      return difference == 0;
    });
    if (number < size_) return number;
    parts_.insert(parts_.end(), tuple.begin(), tuple.end());
    return size_++;
  }

  std::uint32_t size() const { return size_; }

 private:
  HashIndex index_;
  std::vector<std::uint64_t> parts_;
  std::uint32_t size_ = 0;
};

// Remembers a number for each key.
class NumberCache {
 public:
  // `make` runs once for each key, and doesn't use this cache.
  template <typename Make>
  std::uint32_t Get(std::uint64_t key, Make make) {
    Entry& entry = EntryFor(key);
    if (entry.is_used) return entry.number;
    const std::uint32_t number = make();
    entry = {key, number, true};
    if (2 * ++used_ > entries_.size()) Grow();
    return number;
  }

 private:
  struct Entry {
    std::uint64_t key = 0;
    std::uint32_t number = 0;
    bool is_used = false;
  };

  Entry& EntryFor(std::uint64_t key) {
    for (std::size_t at = HashIndex::Mix(key, key >> 32) >> 32;; ++at) {
      Entry& entry = entries_[at & (entries_.size() - 1)];
      if (entry.key == key || !entry.is_used) return entry;
    }
  }

  void Grow() {
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
      if (entry.is_used) EntryFor(entry.key) = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(64);
  std::size_t used_ = 0;
};

}  // namespace perfrec
