#pragma once

#include <functional>
#include <vector>

#include "service/backend/perf/convert/call_chain.h"
#include "service/backend/perf/convert/file_catalog.h"
#include "service/backend/perf/convert/time_span.h"
#include "trace/etl/perfrec_events.h"

namespace perfrec {

// Converts one CPU's ring of one lane. It gets each piece once, and in order.
using PieceConverter = std::function<void(std::size_t piece, etl::EventList& out)>;

// What the converters of all kinds of event share.
struct Conversion {
  Conversion(const RawSnapshot& raw, const SnapshotRecords& all_records, const TimeSpan& whole,
             const std::vector<etl::ShedEvent>& sheds)
      : machine(raw.machine),
        records(all_records),
        span(whole),
        catalog(raw),
        history(raw, records, catalog),
        files(raw, records),
        chain(history, catalog),
        paired(records.cpus()),
        outsider_samples(records.cpus()) {
    for (std::size_t lane = 0; lane < kLaneCount; ++lane) {
      const auto names = KernelFlagNames(FlagsOf(static_cast<Lane>(lane), machine.flags));
      stops[lane] = machine.pauses;
      for (const etl::ShedEvent& shed : sheds) {
        if (shed.LeavesGap() && std::ranges::count(names, shed.flag) > 0) {
          stops[lane].push_back(shed.from);
        }
      }
      for (const etl::WindowEvent& window : raw.windows) {
        if (std::ranges::count(names, window.flag) == 0) continue;
        if (window.from < window.open) stops[lane].push_back(window.open);
        if (window.close < window.until) stops[lane].push_back(window.close);
      }
      std::ranges::sort(stops[lane]);
    }
  }

  // Returns the task of a record that Idle cannot have caused, such as a fault or a system call.
  TaskId CallerOf(const PerfRecord& record, std::uint16_t cpu) {
    return history.Mention(record.task.tid == 0 ? ProcessHistory::kOutsider : record.task, cpu,
                           record.time);
  }

  // Returns when the lane was paused, shed or closed between the two times, if it was. Records on
  // either side of such a stop must not be paired.
  std::optional<etl::Ticks> StopBetween(Lane lane, etl::Ticks from, etl::Ticks to) const {
    const std::vector<etl::Ticks>& times = stops[IndexOf(lane)];
    const auto stop = std::ranges::upper_bound(times, from);
    return stop != times.end() && *stop < to ? std::optional(*stop) : std::nullopt;
  }

  const Machine& machine;
  const SnapshotRecords& records;
  const TimeSpan span;
  CodeCatalog catalog;
  ProcessHistory history;
  FileCatalog files;
  CallChain chain;

  // For each CPU, the events that took the records of several CPUs to make.
  std::vector<etl::EventList> paired;
  // For each CPU, the times at which it was seen to run a task of another pid namespace.
  std::vector<std::vector<etl::Ticks>> outsider_samples;
  std::array<std::vector<etl::Ticks>, kLaneCount> stops;
};

}  // namespace perfrec
