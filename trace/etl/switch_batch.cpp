#include "trace/etl/switch_batch.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace perfrec::etl {
namespace {

// Returns MaximumWaitReason, which grows with the versions of Windows. Six bits of a packet hold
// either a wait reason, or this number plus the thread's state.
std::uint32_t WaitReasonsIn(std::uint32_t os_build) {
  if (os_build < 9200) return 37;
  if (os_build < 17763) return 39;
  if (os_build < 22000) return 40;
  return os_build < 26100 ? 42 : 43;
}

}  // namespace

std::vector<CSwitchEvent> DecodeSwitchBatch(const Record& record, std::uint32_t os_build) {
  std::vector<CSwitchEvent> switches;
  if (record.hook != hook::kSwitchBatch) return switches;
  ByteCursor in(record.payload);
  auto time = in.Read<std::uint64_t>();
  const auto tids = in.Read<std::array<std::uint32_t, 16>>();
  in.Skip(16);  // Base priorities.
  while (!in.rest().empty()) {
    const std::size_t type = LoadAt<std::uint8_t>(in.rest(), 0) & 3U;
    std::uint64_t bits = type == 0   ? in.Read<std::uint16_t>()
                         : type == 3 ? in.Read<std::uint64_t>()
                                     : in.Read<std::uint32_t>();
    if (!in.ok()) break;
    const auto take = [&bits](int count) {
      return static_cast<std::uint32_t>(std::exchange(bits, bits >> count) & ((1U << count) - 1));
    };
    take(2);
    CSwitchEvent& event = switches.emplace_back();
    if (type != 2) time += take(30);
    if (type >= 2) {
      event.old_tid = tids[take(4)];
      if (type == 2) take(3);  // Priority.
      const std::uint32_t reason = take(6);
      constexpr std::uint32_t kTerminated = 4;
      const std::uint32_t reasons = WaitReasonsIn(os_build);
      event.old_is_ready = reason >= reasons && reason != reasons + kTerminated;
      event.wait_reason = static_cast<std::uint8_t>(reason < reasons ? reason : 0);
      if (type == 2) time += take(17);
    }
    event.time = static_cast<Ticks>(time);
  }
  return switches;
}

SwitchBatcher::SwitchBatcher(std::uint32_t os_build) : ready_(WaitReasonsIn(os_build) + 1) {}

void SwitchBatcher::Add(const CSwitchEvent& event, EventList& out) {
  const auto index_of_thread = [&]() -> std::uint64_t {
    return std::find(tids_.begin(), tids_.begin() + tid_count_, event.old_tid) - tids_.begin();
  };
  if (size_ + sizeof(std::uint64_t) > packets_.size() || event.time < last_ ||
      event.time - last_ >= Ticks{1} << 30 || index_of_thread() == tids_.size()) {
    Flush(out);
  }
  if (size_ == 0) first_ = last_ = event.time;
  const auto elapsed = static_cast<std::uint64_t>(event.time - std::exchange(last_, event.time));
  const auto put = [this](std::uint64_t packet, std::size_t size) {
    std::memcpy(&packets_[size_], &packet, sizeof packet);
    size_ += size;
  };
  if (event.old_tid == 0) return put(1 | elapsed << 2, 4);

  const std::uint64_t index = index_of_thread();
  if (index == tid_count_) tids_[tid_count_++] = event.old_tid;
  const std::uint64_t state = event.old_is_ready ? ready_ : event.wait_reason;
  if (elapsed >> 17 == 0) return put(2 | index << 2 | state << 9 | elapsed << 15, 4);
  put(3 | elapsed << 2 | index << 32 | state << 36, 8);
}

void SwitchBatcher::Flush(EventList& out) {
  if (size_ == 0) return;
  out.AddPerfInfo(last_, hook::kSwitchBatch, 2, first_, tids_, Zeros<16>(),
                  Bytes(packets_).first(size_));
  tids_ = {};
  size_ = tid_count_ = 0;
}

}  // namespace perfrec::etl
