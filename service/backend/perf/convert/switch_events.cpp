#include "service/backend/perf/convert/switch_events.h"

#include <algorithm>
#include <ranges>

#include "trace/etl/switch_batch.h"
#include "trace/etl/wait_reasons.h"

namespace perfrec {
namespace {

// Gives the wait reason of Windows that comes nearest to a task's state.
std::uint8_t WaitReasonOf(std::uint8_t state) {
  using namespace etl::wait_reason;
  if ((state & kTaskDead) != 0) return kWrTerminated;
  if ((state & (kTaskStopped | kTaskTraced)) != 0) return kSuspended;
  if ((state & kTaskNoLoad) != 0) return kWrQueue;
  if ((state & kTaskUninterruptible) != 0) return kWrKernel;
  return (state & kTaskInterruptible) != 0 ? kUserRequest : kExecutive;
}

// Returns the time before which switches go into batches.
etl::Ticks PlainFrom(const LaneRecords& records, const TimeSpan& span) {
  std::size_t left = std::max(kFewestPlainSwitches, records.packed_bytes() / kPlainSwitchBytes);
  std::vector<PackedSwitch> switches;
  for (std::size_t piece = records.pieces(); records.packed_bytes() > 0 && piece-- > 0;) {
    ReadPackedSwitches(records.PackedBlock(piece), switches);
    for (const PackedSwitch& each : std::views::reverse(switches)) {
      if (span.Contains(each.time) && --left == 0) return each.time;
    }
  }
  return etl::kBeforeTrace;
}

}  // namespace

SwitchConverter::SwitchConverter(Conversion& conversion) : conversion_(conversion) {
  // A snapshot that perfrec 0.1.0 left unfinished has the stacks among the switches.
  for (const Lane lane : {Lane::kSwitchStacks, Lane::kSwitches}) {
    // Before this time, a thread's latest stack may have been overwritten on another CPU.
    const etl::Ticks complete_from = conversion.records.CompleteFrom(lane);
    for (std::uint16_t cpu = 0; cpu < conversion.records.cpus(); ++cpu) {
      conversion.records.of(lane, cpu).ForEach([&](const PerfRecord& record) {
        if (record.chain.empty() || record.task.tid == 0 || record.time < complete_from) return;
        stacks_[record.task.tid].push_back({record.time, record.chain});
      });
    }
  }
  for (auto& [tid, stacks] : stacks_) std::ranges::sort(stacks, {}, &SwitchOut::begin);
  for (std::uint16_t cpu = 0; cpu < conversion.records.cpus(); ++cpu) {
    plain_from_.push_back(PlainFrom(conversion.records.of(Lane::kSwitches, cpu), conversion.span));
  }
}

// ETW gives a switch the stack of the thread that comes in, and Linux that of the one that goes
// out. It is the same stack, taken at the other end of the wait.
void SwitchConverter::WriteStackOfResumed(TaskId task, etl::Ticks time, etl::EventList& out) {
  const auto stacks = stacks_.find(task.tid);
  if (stacks == stacks_.end()) return;
  SwitchOut* const left = LatestAt(stacks->second, time);
  if (left == nullptr || conversion_.StopBetween(Lane::kSwitches, left->begin, time)) return;
  left->resumed = std::min(left->resumed, time);
  if (left->resumed == time)
    conversion_.chain.ReadAndWrite({.chain = left->chain}, task, time, out);
}

class SwitchConverter::OfCpu {
 public:
  OfCpu(SwitchConverter& all, std::uint16_t cpu)
      : all_(all), cpu_(cpu), plain_from_(all.plain_from_[cpu]) {}

  void operator()(std::size_t piece, etl::EventList& out) {
    const LaneRecords& records = conversion_.records.of(Lane::kSwitches, cpu_);
    records.ForEachIn(piece, [&](const PerfRecord& record) {
      if (record.type == PERF_RECORD_SWITCH_CPU_WIDE &&
          (record.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0) {
        Switch({.time = record.time,
                .preempted = (record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0},
               LoadAt<TaskId>(record.body, 0), out);
      }
    });
    ReadPackedSwitches(records.PackedBlock(piece), all_.unpacked_);
    for (const PackedSwitch& each : all_.unpacked_) AddPacked(each, out);
    if (piece + 1 < records.pieces()) return;
    if (open_) Close(conversion_.span.end, false, out);
    batcher_.Flush(out);
  }

 private:
  // A packed record names the task that goes out, which is the one that the record before brought
  // in.
  void AddPacked(const PackedSwitch& next, etl::EventList& out) {
    TaskId between{next.old_pid, next.old_tid};
    if (before_ && conversion_.StopBetween(Lane::kSwitches, before_->time, next.time)) between = {};
    if (!before_) {
      Switch({.time = next.time}, between, out);
    } else if (between.tid != before_->old_tid) {
      Switch(*before_, between, out);
    }
    before_ = next;
  }

  // `how` says when the running task went out, and whether it was pre-empted or else in what state
  // it blocked.
  void Switch(const PackedSwitch& how, TaskId next, etl::EventList& out) {
    if (open_) Close(how.time, !how.preempted, out);
    if (std::exchange(has_predecessor_, true)) {
      open_ = {.time = how.time,
               .old_tid = running_.tid,
               .old_is_ready = how.preempted,
               .wait_reason = WaitReasonOf(how.state)};
    }
    running_ = next;
  }

  void Close(etl::Ticks until, bool blocked, etl::EventList& out) {
    if (conversion_.machine.in_pid_namespace && running_.tid == 0) {
      // Idle and tasks outside the namespace both have tid 0, but Idle never blocks and has no such
      // sample.
      const std::vector<etl::Ticks>& samples = conversion_.outsider_samples[cpu_];
      const auto sample = std::ranges::lower_bound(samples, open_->time);
      if (blocked || (sample != samples.end() && *sample < until)) {
        running_ = ProcessHistory::kOutsider;
      }
    }
    if (!conversion_.span.Contains(open_->time)) return;
    running_ = conversion_.history.Mention(running_, cpu_, open_->time);
    open_->new_tid = running_.tid;
    Write(*open_, out);
    if (!all_.stacks_.empty()) all_.WriteStackOfResumed(running_, open_->time, out);
    // Nobody is charged for the time in which nothing was recorded.
    const auto stop = conversion_.StopBetween(Lane::kSwitches, open_->time, until);
    if (stop && running_.tid != 0) {
      Write({.time = *stop, .old_tid = std::exchange(running_, {}).tid}, out);
    }
  }

  void Write(const etl::CSwitchEvent& event, etl::EventList& out) {
    if (event.time < plain_from_) return batcher_.Add(event, out);
    batcher_.Flush(out);
    Encode(event, out);
  }

  SwitchConverter& all_;
  Conversion& conversion_ = all_.conversion_;
  std::uint16_t cpu_;
  etl::SwitchBatcher batcher_{0};
  etl::Ticks plain_from_;
  std::optional<PackedSwitch> before_;
  std::optional<etl::CSwitchEvent> open_;  // A switch is written once its new thread is known.
  TaskId running_;
  bool has_predecessor_ = false;
};

PieceConverter SwitchConverter::For(std::uint16_t cpu) { return OfCpu(*this, cpu); }

}  // namespace perfrec
