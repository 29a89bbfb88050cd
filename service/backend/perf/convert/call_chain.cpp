#include "service/backend/perf/convert/call_chain.h"

#include <algorithm>

#include "trace/etl/kernel_events.h"

namespace perfrec {

void CallChain::Read(const PerfRecord& record) {
  ByteCursor in(record.chain);
  const auto stated = in.Read<std::uint64_t>();
  const Bytes entries = in.rest();
  const std::size_t count = std::min<std::uint64_t>(stated, entries.size() / sizeof(std::uint64_t));
  size_ = 0;
  bool in_user_part = false;
  for (std::size_t i = 0; i < count && size_ < frames_.size(); ++i) {
    const auto entry = LoadAt<std::uint64_t>(entries, i * sizeof(std::uint64_t));
    if (entry >= PERF_CONTEXT_MAX) {
      in_user_part = entry == PERF_CONTEXT_USER;
    } else if (in_user_part && InKernel(entry)) {
      return;
    } else {
      frames_[size_++] = entry;
    }
  }
}

bool CallChain::Passes(const std::optional<Function>& function) const {
  return function && std::ranges::any_of(frames(), [&](const std::uint64_t& frame) {
           const bool is_return_address = &frame != frames_.data();
           return frame - (is_return_address ? 1 : 0) - function->start < function->size;
         });
}

bool CallChain::Hit(std::uint32_t pid, std::uint64_t address, etl::Ticks time) {
  if (!InKernel(address)) return history_.HitUserCode(pid, address, time);
  if (is_noting_) catalog_.HitKernel(address);
  return true;
}

// Without frame pointers, all but the first user frame is junk. So a stack ends at the first
// address that is no code. The others are return addresses, which lie just past their call.
void CallChain::Write(TaskId task, etl::Ticks time, etl::EventList& out) {
  for (std::uint32_t i = 0; i < size_; ++i) {
    if (InKernel(frames_[i]) && !is_noting_) continue;
    const bool starts_half = i == 0 || InKernel(frames_[i - 1]) != InKernel(frames_[i]);
    if (!Hit(task.pid, frames_[i] - (starts_half || frames_[i] == 0 ? 0 : 1), time)) {
      size_ = starts_half ? i + 1 : i;
    }
  }
  if (size_ == 0) return;
  Encode(etl::StackEvent{.time = time,
                         .owner_time = time,
                         .pid = task.pid,
                         .tid = task.tid,
                         .frames = std::as_bytes(frames())},
         out);
}

}  // namespace perfrec
