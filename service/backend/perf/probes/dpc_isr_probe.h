#pragma once

#include <cstdint>
#include <memory>

#include "common/base/bytes.h"
#include "service/backend/probe.h"

namespace perfrec {

// Measures dpc_duration and isr_duration with the tracepoints around softirqs and interrupt
// handlers, whatever the main ring records. On a kernel that refuses eBPF, it reads each call from
// small perf rings.
std::unique_ptr<Probe> MakeDpcIsrProbe(const std::vector<Signal>& signals);

// Pairs one CPU's records of entries and exits. Each is a sample that begins with its time, and an
// exit is recognised by its greater size.
class HandlerTimer {
 public:
  static constexpr std::size_t kEntrySize = 16;

  // Returns the longest run of a handler that ends in `records`, which are newest first.
  // `after_gap` says that records were lost since the last call.
  Duration Longest(Bytes records, bool after_gap);

 private:
  std::optional<std::int64_t> running_since_;
};

}  // namespace perfrec
