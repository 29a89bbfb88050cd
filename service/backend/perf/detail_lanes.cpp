#include "service/backend/perf/detail_lanes.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "common/base/error.h"
#include "service/backend/perf/convert/lane_records.h"
#include "service/backend/perf/lane_events.h"
#include "service/backend/perf/open_lane.h"
#include "service/backend/perf/proc_process.h"
#include "service/backend/perf/snapshot_files.h"
#include "trace/etl/event_ids.h"

namespace perfrec {
namespace {

// While the files lane is open, every system call passes its two tracepoints and their filters.
constexpr double kFilteredCallSeconds = 200e-9;

std::uint64_t DetailBufferSize(std::size_t cpus) {
  return std::clamp(std::bit_floor(32 * kMiB / cpus), 128 * kKiB, 2 * kMiB);
}

Descriptor CountTracepoint(const TracepointLayout& layout, int cpu) {
  perf_event_attr event{.type = PERF_TYPE_TRACEPOINT, .size = sizeof event, .config = layout.id};
  Descriptor counter(syscall(SYS_perf_event_open, &event, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC));
  if (!counter) Fail("the kernel refused to count system calls ({})", LastError().message());
  return counter;
}

class DetailLanes final : public DetailRing {
 public:
  void Record(const ExtraEvents& events) override {
    const std::vector<int> cpus = OnlineCpus();
    cpus_ = cpus.size();
    const RingSettings settings{.flags = events.flags, .stack_walks = events.stack_walks};
    const Tracefs tracefs;
    const auto open = [&](Lane lane) {
      const std::vector<PerfEvent> chosen = EventsOf(lane, settings, tracefs, notes_.tracepoints);
      for (const int cpu : cpus) {
        buffers_.push_back({lane, cpu, PerfBuffer(chosen, cpu, DetailBufferSize(cpus_))});
      }
    };
    if (FlagsOf(Lane::kWakeups, events.flags) != 0) open(Lane::kWakeups);
    if (events.stack_walks.contains(etl::hook::kContextSwitch)) open(Lane::kSwitchStacks);
    if (FlagsOf(Lane::kFiles, events.flags) != 0) {
      open(Lane::kFiles);
      const TracepointLayout& call = notes_.tracepoints.at(tracepoint::kSyscallEnter);
      for (const int cpu : cpus) call_counters_.push_back(CountTracepoint(call, cpu));
    }
    for (Buffer& each : buffers_) each.buffer.SetRunning(true);
  }

  double SecondsSpent() override {
    double seconds = 0;
    for (const Buffer& each : buffers_) {
      seconds += kPerfSecondsPerByte * static_cast<double>(each.buffer.BytesEverWritten());
    }
    for (const Descriptor& counter : call_counters_) {
      std::uint64_t calls = 0;
      if (read(counter.get(), &calls, sizeof calls) != sizeof calls) continue;
      seconds += kFilteredCallSeconds * static_cast<double>(calls);
    }
    return seconds / static_cast<double>(cpus_);
  }

  // An open tracepoint has a cost even when it is disabled, so the records are copied out.
  void Stop() override {
    for (Buffer& each : buffers_) each.buffer.SetRunning(false);
    for (const Buffer& each : buffers_) {
      auto& [header, records] = copies_.emplace_back();
      std::uint64_t position = 0;
      const bool is_whole = each.buffer.CopySince(position, records);
      header = {.cpu = static_cast<std::uint16_t>(each.cpu),
                .lane = static_cast<std::uint8_t>(each.lane),
                .wrapped = static_cast<std::uint8_t>(!is_whole),
                .size = records.size()};
      if (each.lane == Lane::kFiles) NoteOpenFiles(records);
    }
    buffers_.clear();
    call_counters_.clear();
  }

  void Save(const Path& folder, std::vector<DetailSpan> spans) override {
    std::string lanes;
    for (const auto& [header, records] : copies_) {
      lanes.append(AsText(BytesOf(header))).append(AsText(records));
    }
    lanes += AsText(BytesOf(LaneHeader{.lane = LaneHeader::kEnd}));
    WriteAndSync(folder / kDetailLanesFile, lanes);
    WriteAndSync(folder / kDetailNotesFile, ToJson(notes_));
    SaveDetailSpans(spans, folder);
  }

  void Discard() override {
    buffers_.clear();
    call_counters_.clear();
    copies_.clear();
    notes_ = {};
  }

 private:
  struct Buffer {
    Lane lane;
    int cpu;
    PerfBuffer buffer;
  };

  // By the time of the snapshot's rundown, a descriptor may be open on another file.
  void NoteOpenFiles(Bytes records) {
    PagesRead unmapped;
    LaneRecords({.lane = Lane::kFiles, .records = records}, unmapped)
        .ForEach([&](const PerfRecord& record) {
          const std::uint32_t pid = record.task.pid;
          if (!notes_.open_files.contains(pid)) notes_.open_files[pid] = ListOpenFiles(pid);
        });
  }

  std::size_t cpus_ = 1;
  std::vector<Buffer> buffers_;
  std::vector<Descriptor> call_counters_;
  std::vector<std::pair<LaneHeader, std::vector<std::byte>>> copies_;
  DetailNotes notes_;
};

}  // namespace

std::unique_ptr<DetailRing> MakeDetailLanes() { return std::make_unique<DetailLanes>(); }

}  // namespace perfrec
