#pragma once

#include <algorithm>
#include <vector>

#include "trace/analysis/trace.h"

namespace perfrec {

// Finds the time that the events cover. In a ring each CPU's events begin at another time, so it
// also finds the time from which all CPUs have theirs.
class SpanFinder {
 public:
  void Add(const etl::Record& record, TraceParts part) {
    const bool is_steady = (part & (part::kSamples | part::kSwitches | part::kDpcIsr)) != 0;
    Widen(is_steady ? steady_ : occasional_, {record.time, record.time});
    if (is_steady) NoteFirst(record.cpu, record.time);
  }

  void Add(const SpanFinder& other) {
    Widen(steady_, other.steady_);
    Widen(occasional_, other.occasional_);
    for (const auto& [cpu, time] : other.firsts_) NoteFirst(cpu, time);
  }

  void Finish(Trace& trace) {
    trace.recorded = steady_.empty() ? occasional_ : steady_;
    if (!trace.header.IsRing()) return;
    std::ranges::sort(firsts_);
    const auto later_ones = std::ranges::unique(firsts_, {}, &First::first);
    firsts_.erase(later_ones.begin(), later_ones.end());
    for (const auto& [cpu, time] : firsts_)
      trace.complete_from = std::max(trace.complete_from, time);
  }

 private:
  using First = std::pair<std::uint16_t, etl::Ticks>;

  static void Widen(TickSpan& span, const TickSpan& more) {
    span = {std::min(span.begin, more.begin), std::max(span.end, more.end)};
  }

  void NoteFirst(std::uint16_t cpu, etl::Ticks time) {
    if (firsts_.empty() || firsts_.back().first != cpu) firsts_.emplace_back(cpu, time);
    firsts_.back().second = std::min(firsts_.back().second, time);
  }

  TickSpan steady_;
  TickSpan occasional_;
  std::vector<First> firsts_;  // It has about one for each buffer.
};

}  // namespace perfrec
