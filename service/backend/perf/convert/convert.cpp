#include "service/backend/perf/convert/convert.h"

#include <algorithm>
#include <numeric>

#include "common/base/units.h"
#include "service/backend/perf/convert/blocked_stacks.h"
#include "service/backend/perf/convert/disk_events.h"
#include "service/backend/perf/convert/file_events.h"
#include "service/backend/perf/convert/interrupt_events.h"
#include "service/backend/perf/convert/network_events.h"
#include "service/backend/perf/convert/process_events.h"
#include "service/backend/perf/convert/sample_events.h"
#include "service/backend/perf/convert/switch_events.h"
#include "service/backend/perf/convert/thread_events.h"
#include "trace/etl/writer.h"

namespace perfrec {
namespace {

// The capture starts at the oldest sample, because a quiet lane may reach back for days and would
// stretch every timeline.
TimeSpan SpanOf(const Machine& machine, const SnapshotRecords& records) {
  TimeSpan span{machine.monotonic_ns, machine.monotonic_ns};
  for (const Lane lane : {Lane::kSamples, Lane::kSwitches, Lane::kInterrupts, Lane::kWakeups,
                          Lane::kSystemCalls, Lane::kDisk, Lane::kFaults, Lane::kFiles,
                          Lane::kNetwork, Lane::kSoftFaults, Lane::kNames, Lane::kImages}) {
    for (std::uint16_t cpu = 0; cpu < records.cpus(); ++cpu) {
      const etl::Ticks oldest = records.of(lane, cpu).OldestTime().value_or(span.start);
      span.start = std::clamp<etl::Ticks>(oldest, 0, span.start);
    }
    if (span.start < span.end) break;
  }
  return span;
}

etl::LogHeader HeaderOf(const Machine& machine, const TimeSpan& span) {
  const etl::FileTime now = etl::ToFileTime(WallTime(WallTime::duration(machine.unix_us)));
  return {.buffer_size = etl::Writer::kDefaultBufferSize,
          .cpus = machine.cpus,
          .ticks_per_second = 1'000'000'000,
          .boot_time = now - machine.uptime_ns / 100,
          .start_time = now - (span.end - span.start) / 100,
          .start_ticks = span.start};
}

void WriteSampling(const Machine& machine, const TimeSpan& span, etl::EventList& out) {
  if ((machine.flags & flag::kProfile) == 0) return;
  etl::IntervalEvent event{span.start, etl::hook::kIntervalAtStart};
  const auto write = [&](std::uint32_t rate) {
    event.interval_100ns = 10'000'000 / std::max(rate, 1U);
    Encode(event, out);
  };
  for (const auto& [until, rate] : machine.earlier_rates) {
    if (!span.Contains(until)) continue;
    write(rate);
    event = {until, etl::hook::kIntervalChanged};
  }
  write(machine.sample_rate);
  event = {span.end, etl::hook::kIntervalAtEnd};
  write(machine.sample_rate);
}

void WriteCoverage(const RawSnapshot& raw, const SnapshotRecords& records, const TimeSpan& span,
                   etl::EventList& out) {
  const Machine& machine = raw.machine;
  for (std::size_t index = 0; index < kLaneCount; ++index) {
    const auto lane = static_cast<Lane>(index);
    if (lane == Lane::kMappings) continue;      // A rundown makes up for what it has lost.
    if (lane == Lane::kSwitchStacks) continue;  // Its flag's events are in another lane.
    for (const std::string& name : KernelFlagNames(FlagsOf(lane, machine.flags))) {
      const auto since = machine.recorded_since.find(name);
      const etl::Ticks from = std::max(records.CompleteFrom(lane),
                                       since != machine.recorded_since.end() ? since->second : 0);
      etl::CoverageEvent coverage{name, std::clamp(from, span.start, span.end)};
      if (raw.recorded_until.contains(name)) coverage.complete_until = raw.recorded_until.at(name);
      Encode(span.end, coverage, out);
    }
  }
}

// The lanes that are converted piece by piece, since they hold nearly all of a ring's bytes.
class LaneConverters {
 public:
  explicit LaneConverters(Conversion& conversion) : conversion_(conversion) {}

  // The file begins with the tasks and the code that its events mention. So this converts the CPU's
  // lanes once to note those, and returns them ready to be converted again as they are written.
  std::vector<etl::RecordPieces> Rehearse(std::uint16_t cpu) {
    std::vector<etl::RecordPieces> lanes;
    const auto add = [&](Lane lane, const PieceConverter& converter) {
      lanes.push_back({EarliestTimes(conversion_.records.of(lane, cpu), converter), converter});
    };
    add(Lane::kSamples, samples_.For(cpu));
    add(Lane::kSwitches, switches_.For(cpu));
    add(Lane::kInterrupts, InterruptConverter(conversion_, cpu));
    add(Lane::kFaults, threads_.HardFaults(cpu));
    add(Lane::kSoftFaults, threads_.SoftFaults(cpu));
    add(Lane::kSystemCalls, threads_.SystemCalls(cpu));
    add(Lane::kWakeups, threads_.Wakeups(cpu));
    return lanes;
  }

 private:
  // It runs a copy of the converter. The times never fall, so that the pieces are read in order.
  std::vector<etl::Ticks> EarliestTimes(const LaneRecords& records, PieceConverter convert) {
    std::vector<etl::Ticks> times(records.pieces(), etl::kAfterTrace);
    for (std::size_t piece = 0; piece < times.size(); ++piece) {
      events_.Clear();
      convert(piece, events_);
      for (std::size_t i = 0; i < events_.size(); ++i) {
        times[piece] = std::min(times[piece], events_.TimeAt(i));
      }
    }
    std::partial_sum(times.rbegin(), times.rend(), times.rbegin(), std::ranges::min);
    return times;
  }

  Conversion& conversion_;
  SampleConverter samples_{conversion_};
  SwitchConverter switches_{conversion_};
  ThreadEventConverter threads_{conversion_};
  etl::EventList events_;
};

}  // namespace

std::vector<std::string> ConvertToEtl(const RawSnapshot& raw, const etl::CaptureContext& context,
                                      File& file) {
  const Machine& machine = raw.machine;
  const SnapshotRecords records(raw);
  TimeSpan span = SpanOf(machine, records);
  const bool is_trimmed = raw.capture_start > span.start && raw.capture_start < span.end;
  if (is_trimmed) span.start = raw.capture_start;
  Conversion conversion(raw, records, span, context.sheds);
  const std::vector<etl::DiskConfigEvent> disks = ConvertDiskEvents(conversion);
  ConvertFileEvents(conversion);
  ConvertNetworkEvents(conversion);
  LaneConverters converters(conversion);
  std::vector<std::vector<etl::RecordPieces>> lanes;
  for (std::uint16_t cpu = 0; cpu < records.cpus(); ++cpu)
    lanes.push_back(converters.Rehearse(cpu));
  etl::EventList notes;
  for (const etl::MarkEvent& mark : raw.marks) {
    if (span.Contains(mark.time)) Encode(mark, notes);
  }
  if (is_trimmed) Encode(etl::MarkEvent{span.start, etl::kTrimmedMark}, notes);
  for (const etl::WindowEvent& window : raw.windows) {
    if (window.until > span.start) Encode(span.end, window, notes);
  }
  ConvertBlockedStacks(raw.thread_stacks, conversion, notes);
  conversion.chain.StopNoting();

  etl::EventList events;
  WriteProcessEvents(conversion.history, span, machine.flags, events);
  if ((machine.flags & flag::kLoader) != 0) {
    conversion.catalog.WriteKernelImages(span, events);
    conversion.catalog.WriteFunctions(span.end, events);
  }
  conversion.files.WriteNames(span.end, events);
  WriteSampling(machine, span, events);
  WriteCoverage(raw, records, span, events);
  Encode(etl::CpuConfigEvent{span.end, 0, machine.cpus,
                             static_cast<std::uint32_t>(machine.memory_bytes / kMiB),
                             machine.page_size, context.host},
         events);
  for (const etl::DiskConfigEvent& event : disks) Encode(event, events);
  Encode(span.end, context, machine.os, events);

  // Among events of equal time, the descriptions come before what mentions them.
  etl::Writer writer(file, HeaderOf(machine, span), GroupMasksOf(machine.flags)[0]);
  writer.Add(0, std::move(events));
  for (std::uint16_t cpu = 0; cpu < records.cpus(); ++cpu) {
    for (etl::RecordPieces& lane : lanes[cpu]) writer.Add(cpu, std::move(lane));
    writer.Add(cpu, std::move(conversion.paired[cpu]));
  }
  writer.Add(0, std::move(notes));
  writer.Finish();
  return raw.problems;
}

}  // namespace perfrec
