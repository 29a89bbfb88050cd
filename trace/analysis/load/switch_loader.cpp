#include "trace/analysis/load/switch_loader.h"

#include <algorithm>
#include <utility>

#include "trace/analysis/load/loaders.h"
#include "trace/etl/possible_time.h"
#include "trace/etl/switch_batch.h"

namespace perfrec {
namespace {

// These limit the switches and wake-ups that are kept. One of them costs half as much as a sample
// with its stack, by the time that it is a wait.
constexpr std::size_t kFewestKeptSwitches = 100'000;
constexpr std::size_t kSamplesForASwitch = 4;
constexpr std::size_t kKeptWithoutSamples = 500'000;

std::size_t EstimateSwitchesIn(Bytes batch) {
  constexpr std::size_t kHeaderBytes = 88;
  constexpr std::size_t kUsualPacketBytes = 4;
  return (std::max(batch.size(), kHeaderBytes) - kHeaderBytes) / kUsualPacketBytes + 1;
}

CSwitch SwitchOf(const etl::CSwitchEvent& event, const etl::Record& record) {
  return {event.time,
          event.new_tid,
          event.old_tid,
          record.cpu,
          event.old_is_ready,
          event.wait_reason,
          record.hook == etl::hook::kSwitchBatch};
}

}  // namespace

void SchedulerBatch::Postpone(const etl::Record& record) {
  undecoded.Add(record,
                record.hook == etl::hook::kSwitchBatch ? EstimateSwitchesIn(record.payload) : 1);
}

void SchedulerBatch::Decode(const etl::Record& record, std::uint32_t os_build) {
  if (const auto event = etl::DecodeSwitch(record)) {
    switches.push_back(SwitchOf(*event, record));
  } else if (const auto ready = etl::DecodeReady(record)) {
    ready_threads.push_back({ready->time, ready->tid,
                             ready->waker_tid.value_or(Identities::kUnknownTid), record.cpu,
                             ready->from_dpc});
  } else {
    for (const etl::CSwitchEvent& each : etl::DecodeSwitchBatch(record, os_build)) {
      if (etl::IsPossibleTime(each.time)) switches.push_back(SwitchOf(each, record));
    }
  }
}

void SwitchLoader::Add(SchedulerBatch& batch) {
  AddDecoded(batch);
  latest_.Take(batch.undecoded);
  if (latest_.events() < next_check_) return;
  // The samples that are still to come will raise the limit, so this leaves room.
  latest_.Keep(2 * MostKept());
  next_check_ = 3 * MostKept();
}

void SwitchLoader::AddDecoded(SchedulerBatch& batch) {
  switches_.Add(batch.switches);
  ready_threads_.Add(batch.ready_threads);
  batch.switches.clear();
  batch.ready_threads.clear();
}

std::size_t SwitchLoader::MostKept() const {
  const std::size_t samples = trace_.samples.size();
  return samples == 0 ? kKeptWithoutSamples : kFewestKeptSwitches + samples / kSamplesForASwitch;
}

void SwitchLoader::DecodeLatest() {
  latest_.Keep(MostKept());
  SchedulerBatch batch({});
  latest_.ForEach([&](const etl::Record& record) {
    constexpr std::size_t kDecodedAtOnce = 4096;
    batch.Decode(record, trace_.header.os_build);
    if (batch.switches.size() + batch.ready_threads.size() >= kDecodedAtOnce) AddDecoded(batch);
  });
  AddDecoded(batch);
  if (latest_.complete_from() == etl::kBeforeTrace) return;
  for (const char* const flag : {"CSWITCH", "DISPATCHER"}) {
    etl::Ticks& from =
        trace_.flag_complete_from.try_emplace(flag, trace_.complete_from).first->second;
    from = std::max(from, latest_.complete_from());
  }
}

void SwitchLoader::AddThreads(const std::vector<etl::ThreadEvent>& events) {
  if ((parts_ & part::kSwitches) == 0) return;
  using Kind = ThreadChange::Kind;
  for (const etl::ThreadEvent& event : events) {
    if (event.tid == 0 || event.phase == etl::Phase::kStartRundown) continue;
    const Kind kind = event.phase == etl::Phase::kStart ? Kind::kStart
                      : event.phase == etl::Phase::kEnd ? Kind::kEnd
                                                        : Kind::kAlive;
    trace_.thread_changes.push_back({event.time, event.tid, kind});
  }
  std::ranges::stable_sort(trace_.thread_changes, {}, &ThreadChange::time);
  if ((parts_ & part::kWaitStacks) == 0) return;
  for (const ThreadChange& change : trace_.thread_changes) {
    if (change.kind == Kind::kAlive) trace_.blocked_stacks.push_back({change.time, change.thread});
  }
}

void SwitchLoader::Sort() {
  DecodeLatest();
  std::deque<CSwitch>& switches = trace_.switches = switches_.TakeSorted();
  trace_.ready_threads = ready_threads_.TakeSorted();
  for (auto cswitch = switches.begin(); cswitch != switches.end(); ++cswitch) {
    if (!cswitch->from_batch) continue;
    const auto next = std::next(cswitch);
    const bool has_next = next != switches.end() && next->cpu == cswitch->cpu;
    cswitch->thread = has_next ? next->old_thread : Identities::kUnknownTid;
    trace_.recorded.begin = std::min(trace_.recorded.begin, cswitch->time);
    trace_.recorded.end = std::max(trace_.recorded.end, cswitch->time);
  }
}

// A ReadyThread event that names no waker is the work of the thread that had its CPU.
void SwitchLoader::FindWakers() {
  const std::deque<CSwitch>& switches = trace_.switches;
  auto next = switches.begin();
  for (ReadyThread& ready : trace_.ready_threads) {
    if (ready.waker != Identities::kUnknownTid) continue;
    // The switch to the readied thread comes after the wake-up, even within one tick.
    while (next != switches.end() &&
           (kByCpuAndTime(*next) < kByCpuAndTime(ready) ||
            (kByCpuAndTime(*next) == kByCpuAndTime(ready) && next->thread != ready.thread))) {
      ++next;
    }
    if (next != switches.end() && next->cpu == ready.cpu) {
      ready.waker = next->old_thread;
    } else if (next != switches.begin() && std::prev(next)->cpu == ready.cpu) {
      ready.waker = std::prev(next)->thread;
    }
  }
}

void SwitchLoader::Finish() {
  Identities& identities = trace_.identities;
  FindWakers();
  for (CSwitch& cswitch : trace_.switches) {
    cswitch.thread = identities.ThreadAt(cswitch.thread, cswitch.time);
    cswitch.old_thread = identities.ThreadAt(cswitch.old_thread, cswitch.time);
  }
  SortRuns(trace_.ready_threads, &ReadyThread::time);
  for (ReadyThread& ready : trace_.ready_threads) {
    ready.thread = identities.ThreadAt(ready.thread, ready.time);
    ready.waker = identities.ThreadAt(ready.waker, ready.time);
    if (ready.from_dpc) ready.user_stack = kNoStack;  // That half is the interrupted thread's.
  }
  std::erase_if(trace_.blocked_stacks, [](const BlockedStack& rundown) {
    return rundown.kernel_stack == kNoStack && rundown.user_stack == kNoStack;
  });
  ResolveThreads(trace_.blocked_stacks, identities);
  ResolveThreads(trace_.thread_changes, identities);
}

}  // namespace perfrec
