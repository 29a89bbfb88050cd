#pragma once

#include <array>
#include <optional>
#include <span>

#include "service/backend/perf/convert/process_history.h"

namespace perfrec {

// Turns the kernel's call chains into stack events, one at a time.
class CallChain {
 public:
  CallChain(ProcessHistory& history, CodeCatalog& catalog) : history_(history), catalog_(catalog) {}

  // A record without a chain gives no frames.
  void Read(const PerfRecord& record);

  std::span<const std::uint64_t> frames() const { return {frames_.data(), size_}; }  // Leaf first.
  bool Passes(const std::optional<Function>& function) const;

  // Notes the address, so that the capture names its function. Returns false if it is not in code.
  bool Hit(std::uint32_t pid, std::uint64_t address, etl::Ticks time);

  // From now on, all addresses are ones that have been noted.
  void StopNoting() { is_noting_ = false; }

  // Writes the chain that was last read, as the stack of that task's event at `time`.
  void Write(TaskId task, etl::Ticks time, etl::EventList& out);

  void ReadAndWrite(const PerfRecord& record, TaskId task, etl::Ticks time, etl::EventList& out) {
    Read(record);
    Write(task, time, out);
  }

 private:
  ProcessHistory& history_;
  CodeCatalog& catalog_;
  std::array<std::uint64_t, 192> frames_{};  // ETW has the same limit.
  std::uint32_t size_ = 0;
  bool is_noting_ = true;
};

inline bool InKernel(std::uint64_t address) { return address >> 63 != 0; }

}  // namespace perfrec
