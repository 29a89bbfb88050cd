#pragma once

#include <optional>
#include <vector>

#include "common/base/bytes.h"
#include "service/backend/perf/packed/format.h"
#include "trace/etl/format.h"

// Readers of the blocks that eBPF wrote. The newest block is saved first, and its newest record
// last.
namespace perfrec {

// A packed ring holds ten times as many switches as CSwitch events of the same size could. So only
// each CPU's newest switches, at least this many, become CSwitch events. The others go into compact
// batches.
inline constexpr std::size_t kFewestPlainSwitches = 250'000;
inline constexpr std::size_t kPlainSwitchBytes = 40;

// If the next record names the same task, this one was no real switch.
struct PackedSwitch {
  etl::Ticks time = 0;
  std::uint32_t old_pid = 0;
  std::uint32_t old_tid = 0;
  bool preempted = false;
  std::uint8_t state = 0;  // It is 0 if unknown, and means nothing if the task was pre-empted.
};

// Both replace what `out` held.
void ReadPackedSwitches(Bytes block, std::vector<PackedSwitch>& out);
void ReadPackedInterrupts(Bytes block, std::vector<PackedInterrupt>& out);

std::optional<etl::Ticks> OldestPackedTime(Bytes blocks, bool holds_switches);

}  // namespace perfrec
