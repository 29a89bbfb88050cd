#pragma once

#include <cstddef>
#include <vector>

#include "trace/analysis/load/latest_records.h"
#include "trace/analysis/load/sort_runs.h"
#include "trace/analysis/trace.h"

namespace perfrec {

// The switches and wake-ups of a few buffers, in file order.
struct SchedulerBatch {
  explicit SchedulerBatch(Bytes file) : undecoded(file) {}

  static bool Takes(const etl::Record& record) {
    return record.hook == etl::hook::kContextSwitch || record.hook == etl::hook::kSwitchBatch ||
           record.hook == etl::hook::kReadyThread;
  }
  void Decode(const etl::Record& record, std::uint32_t os_build);
  void Postpone(const etl::Record& record);

  std::vector<CSwitch> switches;
  std::vector<ReadyThread> ready_threads;
  LatestRecords undecoded;
};

// Loads what the scheduler did: switches, wake-ups, and the threads' starts and ends.
class SwitchLoader {
 public:
  SwitchLoader(Bytes file, Trace& trace, TraceParts parts)
      : trace_(trace), parts_(parts), latest_(file) {}

  // Empties the batch.
  void Add(SchedulerBatch& batch);

  // The last three steps run in this order. Stacks are joined between Sort and Finish, while the
  // events hold tids and are sorted by CPU and time.
  void AddThreads(const std::vector<etl::ThreadEvent>& events);
  void Sort();
  void Finish();

 private:
  void AddDecoded(SchedulerBatch& batch);
  std::size_t MostKept() const;
  void DecodeLatest();
  void FindWakers();

  Trace& trace_;
  const TraceParts parts_;
  EventsByCpu<CSwitch> switches_;
  EventsByCpu<ReadyThread> ready_threads_;
  LatestRecords latest_;
  std::size_t next_check_ = 0;  // When latest_ has this many events, it may have too many.
};

}  // namespace perfrec
