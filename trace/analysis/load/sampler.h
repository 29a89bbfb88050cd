#pragma once

#include <cstdint>
#include <vector>

#include "trace/analysis/trace.h"

// What the samples say about the sampler that took them.
namespace perfrec {

// Windows 7 logs the interrupt that takes a sample as an ISR, and so does Linux where the timer has
// an ordinary IRQ. Its routine and vector vary, so it is recognised by enclosing the samples.
class SamplerInterruptFinder {
 public:
  void Add(const Sample& sample);

  // Sets DpcIsr::is_sampler. The ISRs must be in order, and the identities known.
  void Mark(Trace& trace);

 private:
  std::vector<std::vector<etl::Ticks>> times_by_cpu_;
  double samples_ = 0;
};

// Sets Trace::sampled and Trace::samples_only_some_processes.
void FindSampledTime(Trace& trace);

}  // namespace perfrec
