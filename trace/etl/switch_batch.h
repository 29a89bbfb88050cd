#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "trace/etl/kernel_events.h"

namespace perfrec::etl {

// Returns the context switches in a CompactCSwitch record, and none for any other record. A batch
// doesn't say which thread was switched in: it is the next one to be switched out on that CPU.
std::vector<CSwitchEvent> DecodeSwitchBatch(const Record& record, std::uint32_t os_build);

// Packs one CPU's switches, which come in time order, into CompactCSwitch records.
class SwitchBatcher {
 public:
  explicit SwitchBatcher(std::uint32_t os_build);

  void Add(const CSwitchEvent& event, EventList& out);
  void Flush(EventList& out);

 private:
  std::uint32_t ready_;  // A packet has this in place of a wait reason if the thread is ready.
  Ticks first_ = 0;
  Ticks last_ = 0;
  std::array<std::uint32_t, 16> tids_{};
  std::size_t tid_count_ = 0;
  std::array<std::byte, 936> packets_{};  // The whole payload is at most 1 KiB.
  std::size_t size_ = 0;
};

}  // namespace perfrec::etl
