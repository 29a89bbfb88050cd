#include "service/backend/perf/packed/longest_handlers.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <span>
#include <vector>

namespace perfrec {
namespace {

// The tracepoints are the whole machine's, so an offer suits any probe.
std::mutex offers_mutex;
std::vector<const LongestHandlers*> offers;

}  // namespace

std::array<__u64, 2> LongestHandlers::Take() const {
  std::array<__u64, 2> longest{};
  for (PackedCpu& cpu : std::span(cpus.get(), cpu_count)) {
    for (const int is_hard : {0, 1}) {
      const std::atomic_ref shared(cpu.longest_handler[is_hard]);
      longest[is_hard] = std::max(longest[is_hard], shared.exchange(0));
    }
  }
  return longest;
}

HandlersOffer::HandlersOffer(LongestHandlers handlers) : handlers_(std::move(handlers)) {
  const std::scoped_lock lock(offers_mutex);
  offers.push_back(&handlers_);
}

HandlersOffer::~HandlersOffer() {
  const std::scoped_lock lock(offers_mutex);
  std::erase(offers, &handlers_);
}

std::optional<LongestHandlers> HandlersOffer::For(KernelFlags flags) {
  const std::scoped_lock lock(offers_mutex);
  for (const LongestHandlers* const offer : offers) {
    if (HasAll(offer->flags, flags)) return *offer;
  }
  return std::nullopt;
}

}  // namespace perfrec
