#pragma once

#include <optional>
#include <vector>

#include "service/backend/perf/convert/conversion.h"

namespace perfrec {

// Converts the samples of what code a CPU was running.
class SampleConverter {
 public:
  explicit SampleConverter(Conversion& conversion);

  // It also adds to the CPU's Conversion::outsider_samples, the first time.
  PieceConverter For(std::uint16_t cpu);

 private:
  bool IsOutsider(const PerfRecord& sample) const;

  Conversion& conversion_;
  CallChain& chain_ = conversion_.chain;
  const std::optional<Function> softirq_loop_;
  const std::optional<Function> idle_loop_;
};

}  // namespace perfrec
