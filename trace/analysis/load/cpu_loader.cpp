#include "trace/analysis/load/loaders.h"
#include "trace/analysis/load/sort_runs.h"

namespace perfrec {

void CpuLoader::Add(DecodedBatch& batch) {
  if ((parts_ & part::kDpcIsr) != 0) {
    for (const Sample& sample : batch.sampled.samples) sampler_.Add(sample);
  }
  if ((parts_ & part::kSamples) == 0) batch.sampled.samples.clear();
  joiner_.Add(batch.sampled);
  for (const auto& [tid, pid] : batch.tids_and_pids) identities_.NoteOwner(tid, pid);
  switches_.Add(batch.scheduler);
  dpcs_.Add(batch.dpcs);
  isrs_.Add(batch.isrs);
}

bool CpuLoader::Add(const etl::Record& record) {
  if (const auto call = etl::DecodeSystemCall(record)) {
    system_calls_.push_back({call->time, call->routine, call->tid.value_or(Identities::kUnknownTid),
                             record.cpu, call->hook == etl::hook::kSystemCallExit,
                             IsFailure(call->status)});
  } else if (const auto interval = etl::DecodeInterval(record)) {
    intervals_.push_back(*interval);
  } else {
    return false;
  }
  return true;
}

void CpuLoader::Finish() {
  switches_.Sort();
  WaitStackOwners wait_owners(trace_);
  joiner_.Finish(trace_.header, trace_.identities,
                 (parts_ & part::kWaitStacks) != 0 ? &wait_owners : nullptr);
  FinishIntervals();
  switches_.Finish();
  trace_.dpcs = dpcs_.TakeSorted();
  trace_.isrs = isrs_.TakeSorted();
  sampler_.Mark(trace_);
  FindSampledTime(trace_);
  FinishSystemCalls();
}

void CpuLoader::FinishIntervals() {
  std::ranges::stable_sort(intervals_, {}, &etl::IntervalEvent::time);
  for (const etl::IntervalEvent& event : intervals_) {
    const double milliseconds = event.interval_100ns / 1e4;
    if (!trace_.intervals.empty() && trace_.intervals.back().milliseconds == milliseconds) continue;
    // The first interval also stands for the time before it, as a ring may have lost older ones.
    trace_.intervals.push_back(
        {trace_.intervals.empty() ? etl::kBeforeTrace : event.time, milliseconds});
  }
  if (trace_.intervals.empty()) trace_.intervals.push_back({etl::kBeforeTrace, 1});
}

void CpuLoader::FinishSystemCalls() {
  SortRuns(system_calls_, &EnterOrExit::time);
  std::unordered_map<ThreadIndex, SystemCall*> open;
  for (; !system_calls_.empty(); system_calls_.pop_front()) {
    const EnterOrExit& event = system_calls_.front();
    const ThreadIndex thread = event.thread == Identities::kUnknownTid
                                   ? trace_.RunningOn(event.cpu, event.time)
                                   : trace_.identities.ThreadAt(event.thread, event.time);
    SystemCall*& call = open[thread];
    if (!event.is_exit) {
      call = &trace_.system_calls.emplace_back(
          SystemCall{.time = event.time, .routine = event.routine, .thread = thread});
    } else if (call != nullptr && thread != Identities::kUnknownThread) {
      call->elapsed = event.time - call->time;
      call->failed = event.failed;
      call = nullptr;
    }
  }
}

}  // namespace perfrec
