#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace perfrec {

// Work on a sequence of items, whose result is the same on any number of threads. An item lives in
// one of the caller's slots, which is free again once it has been used.
struct Pipeline {
  // Begins the next item, or returns false if there is none. It runs on any thread, one at a time.
  std::function<bool(std::size_t slot)> take;
  // Runs on any thread, for several items at once.
  std::function<void(std::size_t slot)> make = [](std::size_t) {};
  // Runs on the caller's thread, in the order of the items.
  std::function<void(std::size_t slot)> use;

  // `threads` counts the caller's. What a step throws comes out when its item's turn has come.
  void Run(std::size_t slots, unsigned threads) const;
};

// Returns how many threads are worth starting for work on that many bytes: up to one for each CPU,
// or two for BackgroundWork.
unsigned ThreadsFor(std::uint64_t bytes);

}  // namespace perfrec
