#pragma once

#include <sched.h>

#include <vector>

#include "common/base/linux/descriptor.h"
#include "common/base/units.h"
#include "common/cli/command_line.h"

namespace perfrec {

std::vector<Command> CpuLoads();
std::vector<Command> NetworkLoads();
std::vector<Command> MemoryLoads();
std::vector<Command> DiskLoads();
std::vector<Command> WaitLoads();
std::vector<Command> ResponseLoads();

inline void Check(bool succeeded) {
  if (!succeeded) Fail("{}", LastError().message());
}

// Without that operand, the end is now.
inline SteadyTime EndAfterOperand(const Arguments& arguments, std::size_t index) {
  return SteadyNow() + (arguments.operands.size() > index ? ParseDuration(arguments.operands[index])
                                                          : Duration());
}

inline void StayOnCpu(std::size_t cpu) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  Check(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

template <typename Step>
void RepeatOnOneCpu(const Arguments& arguments, Step step) {
  StayOnCpu(arguments.Parsed("cpu", ParseCount).value_or(0));
  for (const SteadyTime end = EndAfterOperand(arguments, 0); SteadyNow() < end;) step();
}

// Most of the time goes to this program's own code, and not to reading the clock.
inline void ComputeUntil(SteadyTime end) {
  volatile unsigned sum = 0;
  while (SteadyNow() < end) {
    for (unsigned i = 0; i < 1000; ++i) sum = sum + i;
  }
}

}  // namespace perfrec
