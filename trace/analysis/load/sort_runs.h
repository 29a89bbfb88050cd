#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <iterator>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "common/base/sift_down.h"

namespace perfrec {

inline constexpr auto kByCpuAndTime = [](const auto& event) {
  return std::pair(static_cast<std::uint16_t>(event.cpu), event.time);
};

// A stable sort for a trace's events, which come as long runs that are in order. It merges those,
// and frees each as it goes, so it needs hardly any more memory than the events do.
template <typename Event, typename Key>
void SortRuns(std::deque<Event>& events, Key key) {
  const auto before = [&](const Event& a, const Event& b) {
    return std::invoke(key, a) < std::invoke(key, b);
  };
  std::size_t descents = 0;
  const Event* previous = nullptr;
  for (const Event& event : events) {
    descents += previous != nullptr && before(event, *previous) ? 1 : 0;
    previous = &event;
  }
  if (descents == 0) return;
  constexpr std::size_t kShortestMeanRun = 64;  // Each run costs a block of its own.
  if (descents > events.size() / kShortestMeanRun) {
    return std::stable_sort(events.begin(), events.end(), before);
  }

  std::vector<std::deque<Event>> runs;
  runs.reserve(descents + 1);
  for (; !events.empty(); events.pop_front()) {
    if (runs.empty() || before(events.front(), runs.back().back())) runs.emplace_back();
    runs.back().push_back(events.front());
  }
  // Of two runs with equal fronts, the earlier comes first.
  const auto later = [&](const std::deque<Event>* a, const std::deque<Event>* b) {
    return a < b ? before(b->front(), a->front()) : !before(a->front(), b->front());
  };
  // The heap has only the runs that have begun, which are about one for each CPU.
  std::vector<std::deque<Event>*> waiting;
  for (std::deque<Event>& run : runs) waiting.push_back(&run);
  std::ranges::sort(waiting, [&](const auto* a, const auto* b) { return a != b && later(a, b); });
  std::vector<std::deque<Event>*> heap;
  while (!heap.empty() || !waiting.empty()) {
    if (heap.empty() || (!waiting.empty() && later(heap.front(), waiting.back()))) {
      heap.push_back(waiting.back());
      waiting.pop_back();
      std::ranges::push_heap(heap, later);
      continue;
    }
    events.push_back(heap.front()->front());
    heap.front()->pop_front();
    if (heap.front()->empty()) {
      heap.front() = heap.back();
      heap.pop_back();
    }
    SiftDown(heap, later);
  }
}

// Gathers events that are to be sorted by CPU and time, which this way takes no comparing.
template <typename Event>
class EventsByCpu {
 public:
  void Add(std::span<const Event> events) {
    for (auto run = events.begin(); run != events.end();) {
      const auto cpu = static_cast<std::uint16_t>(run->cpu);
      const auto end =
          std::find_if(run, events.end(), [cpu](const Event& e) { return e.cpu != cpu; });
      std::deque<Event>& list = lists_[cpu];
      list.insert(list.end(), std::exchange(run, end), end);
    }
  }

  std::deque<Event> TakeSorted() {
    constexpr std::ptrdiff_t kMovedAtOnce = 4096;
    std::deque<Event> all;
    for (auto& [cpu, list] : lists_) {
      SortRuns(list, &Event::time);
      if (all.empty()) all.swap(list);
      while (!list.empty()) {
        const auto end = list.begin() + std::min(kMovedAtOnce, std::ssize(list));
        all.insert(all.end(), list.begin(), end);
        list.erase(list.begin(), end);
      }
    }
    return all;
  }

 private:
  std::map<std::uint16_t, std::deque<Event>> lists_;
};

}  // namespace perfrec
