#include "service/backend/perf/convert/packed_records.h"

#include <array>

#include "common/base/byte_cursor.h"
#include "trace/etl/possible_time.h"

namespace perfrec {

void ReadPackedSwitches(Bytes block, std::vector<PackedSwitch>& out) {
  out.clear();
  constexpr std::uint32_t kElapsedBits = (1U << kSwitchSlotShift) - 1;
  std::array<PackedSwitch, kSwitchSlots> slots{};
  etl::Ticks time = 0;
  for (std::size_t at = 0; at <= kLastSwitchAt;) {
    const auto word = LoadAt<std::uint32_t>(block, at);
    std::uint32_t slot = 0;
    if ((word & kSwitchIsShort) != 0 && at > 0) {
      slot = (word >> kSwitchSlotShift) % kSwitchSlots;
      time += word & kElapsedBits;
      at += sizeof word;
    } else if ((word & kSwitchIsLong) != 0) {
      const std::uint32_t tid = word & ((1U << kSwitchStateShift) - 1);
      slot = tid % kSwitchSlots;
      slots[slot] = {
          .old_pid = LoadAt<std::uint32_t>(block, at + 4),
          .old_tid = tid,
          .state = static_cast<std::uint8_t>((word & kSwitchStateMask) >> kSwitchStateShift)};
      time = LoadAt<etl::Ticks>(block, at + 8);
      at += kLongSwitchBytes;
    } else {
      return;
    }
    if (!etl::IsPossibleTime(time)) return;
    out.push_back({time, slots[slot].old_pid, slots[slot].old_tid,
                   word >> kSwitchPreemptedShift != 0, slots[slot].state});
  }
}

void ReadPackedInterrupts(Bytes block, std::vector<PackedInterrupt>& out) {
  out.clear();
  for (std::size_t at = 0; at < block.size(); at += sizeof(PackedInterrupt)) {
    const auto call = LoadAt<PackedInterrupt>(block, at);
    if (call.end != 0 && etl::IsPossibleTime(static_cast<etl::Ticks>(call.end)))
      out.push_back(call);
  }
}

std::optional<etl::Ticks> OldestPackedTime(Bytes blocks, bool holds_switches) {
  const std::size_t count = blocks.size() / kPackedBlockBytes;
  if (count == 0) return std::nullopt;
  // A block's first switch has the long form.
  return LoadAt<etl::Ticks>(blocks, (count - 1) * kPackedBlockBytes + (holds_switches ? 8 : 0));
}

}  // namespace perfrec
