#pragma once

#include <unordered_map>

#include "service/backend/perf/convert/conversion.h"

namespace perfrec {

// Converts what one thread does on one CPU: its page faults, system calls and wake-ups of others.
class ThreadEventConverter {
 public:
  explicit ThreadEventConverter(Conversion& conversion);

  PieceConverter HardFaults(std::uint16_t cpu);
  PieceConverter SoftFaults(std::uint16_t cpu);
  PieceConverter SystemCalls(std::uint16_t cpu);
  PieceConverter Wakeups(std::uint16_t cpu);

 private:
  template <typename Convert>
  PieceConverter EachSample(Lane lane, std::uint16_t cpu, Convert convert) const;

  Conversion& conversion_;
  // In a pid namespace, this maps each thread's id outside it to its id inside.
  std::unordered_map<std::uint32_t, std::uint32_t> inner_tids_;
};

}  // namespace perfrec
