#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace perfrec {

// Repairs a heap whose first item has changed. In a merge of sorted runs that item mostly stays
// near the top, where pop_heap and push_heap would take it to the bottom and back.
template <typename Item, typename Less>
void SiftDown(std::vector<Item>& heap, Less less) {
  for (std::size_t at = 0, child = 1; child < heap.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap.size() && std::invoke(less, heap[child], heap[child + 1])) ++child;
    if (!std::invoke(less, heap[at], heap[child])) return;
    std::swap(heap[at], heap[child]);
  }
}

}  // namespace perfrec
