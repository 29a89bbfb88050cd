#include "service/backend/perf/convert/thread_events.h"

#include "trace/etl/io_events.h"
#include "trace/etl/kernel_events.h"

namespace perfrec {
namespace {

// Every tracepoint has these fields.
constexpr std::size_t kContextAt = 2;
constexpr std::size_t kOuterTidAt = 4;
constexpr std::uint8_t kInHardOrSoftIrq = 0x08 | 0x10;

constexpr etl::Hook kTransitionFault = 0x020A;

bool IsSampleIn(const TimeSpan& span, const PerfRecord& record) {
  return record.type == PERF_RECORD_SAMPLE && span.Contains(record.time);
}

}  // namespace

template <typename Convert>
PieceConverter ThreadEventConverter::EachSample(Lane lane, std::uint16_t cpu,
                                                Convert convert) const {
  return [this, lane, cpu, convert](std::size_t piece, etl::EventList& out) {
    conversion_.records.of(lane, cpu).ForEachIn(piece, [&](const PerfRecord& record) {
      if (IsSampleIn(conversion_.span, record)) convert(record, out);
    });
  };
}

ThreadEventConverter::ThreadEventConverter(Conversion& conversion) : conversion_(conversion) {
  if (!conversion.machine.in_pid_namespace) return;
  for (std::uint16_t cpu = 0; cpu < conversion.records.cpus(); ++cpu) {
    conversion.records.of(Lane::kWakeups, cpu).ForEach([&](const PerfRecord& record) {
      if (!IsSampleIn(conversion.span, record) || record.task.tid == 0) return;
      inner_tids_.try_emplace(LoadAt<std::uint32_t>(record.TracepointData(), kOuterTidAt),
                              record.task.tid);
    });
  }
}

PieceConverter ThreadEventConverter::HardFaults(std::uint16_t cpu) {
  // The kernel reports a major fault when it is over, and not when it began.
  return EachSample(Lane::kFaults, cpu, [=, this](const PerfRecord& record, etl::EventList& out) {
    const TaskId task = conversion_.CallerOf(record, cpu);
    const auto address = LoadAt<std::uint64_t>(record.body, 0);
    Encode(etl::HardFaultEvent{record.time, record.time, address, task.tid,
                               conversion_.machine.page_size,
                               conversion_.files.KeyOfMapping(task.pid, address, record.time)},
           out);
    conversion_.chain.ReadAndWrite(record, task, record.time, out);
  });
}

PieceConverter ThreadEventConverter::SoftFaults(std::uint16_t cpu) {
  return EachSample(Lane::kSoftFaults, cpu,
                    [=, this](const PerfRecord& record, etl::EventList& out) {
                      const TaskId task = conversion_.CallerOf(record, cpu);
                      out.AddSystem(record.time, kTransitionFault, 2, task.pid, task.tid,
                                    LoadAt<std::uint64_t>(record.body, 0), record.address);
                      conversion_.chain.ReadAndWrite(record, task, record.time, out);
                    });
}

PieceConverter ThreadEventConverter::SystemCalls(std::uint16_t cpu) {
  const TracepointReader enter(conversion_.machine, tracepoint::kSyscallEnter);
  const TracepointReader exit(conversion_.machine, tracepoint::kSyscallExit);
  const std::size_t number_at = enter.OffsetOf("id");
  const std::size_t result_at = exit.OffsetOf("ret");
  return EachSample(
      Lane::kSystemCalls, cpu, [=, this](const PerfRecord& record, etl::EventList& out) {
        const TaskId task = conversion_.CallerOf(record, cpu);
        const Bytes data = record.TracepointData();
        if (enter.Matches(record)) {
          const std::uint64_t routine = conversion_.catalog.SystemCallRoutine(
              LoadAt<std::int64_t>(data, number_at),
              conversion_.history.Is32Bit(task.pid, record.time));
          Encode(
              etl::SystemCallEvent{record.time, etl::hook::kSystemCallEnter, routine, 0, task.tid},
              out);
          conversion_.chain.ReadAndWrite(record, task, record.time, out);
        } else if (exit.Matches(record)) {
          Encode(etl::SystemCallEvent{record.time, etl::hook::kSystemCallExit, 0,
                                      StatusOf(LoadAt<std::int64_t>(data, result_at)), task.tid},
                 out);
        }
      });
}

PieceConverter ThreadEventConverter::Wakeups(std::uint16_t cpu) {
  const TracepointReader waking(conversion_.machine, tracepoint::kWaking);
  const TracepointReader first_wakeup(conversion_.machine, tracepoint::kFirstWakeup);
  const std::size_t woken_at = waking.OffsetOf("pid");  // Both tracepoints have this layout.
  return EachSample(Lane::kWakeups, cpu, [=, this](const PerfRecord& record, etl::EventList& out) {
    if (!waking.Matches(record) && !first_wakeup.Matches(record)) return;
    const Bytes data = record.TracepointData();
    auto woken = LoadAt<std::uint32_t>(data, woken_at);
    if (conversion_.machine.in_pid_namespace) {
      const auto inner = inner_tids_.find(woken);
      if (inner == inner_tids_.end()) return;
      woken = inner->second;
    }
    const bool is_idle = LoadAt<std::uint32_t>(data, kOuterTidAt) == 0;
    const TaskId waker = is_idle ? TaskId() : conversion_.CallerOf(record, cpu);
    const bool from_interrupt = (LoadAt<std::uint8_t>(data, kContextAt) & kInHardOrSoftIrq) != 0;
    Encode(etl::ReadyEvent{record.time, woken, waker.tid, from_interrupt}, out);
    conversion_.chain.ReadAndWrite(record, waker, record.time, out);
  });
}

}  // namespace perfrec
