#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <ranges>
#include <vector>

#include "common/base/byte_cursor.h"
#include "common/base/pages_read.h"
#include "service/backend/perf/packed/format.h"
#include "service/backend/perf/snapshot_files.h"
#include "trace/etl/format.h"

namespace perfrec {

struct TaskId {
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
};

struct PerfRecord {
  std::uint32_t type = 0;
  std::uint16_t misc = 0;
  etl::Ticks time = 0;
  // The next three fields are set for a sample, if its lane records them.
  std::uint64_t address = 0;
  TaskId task;
  Bytes chain;  // The call chain, with its length in front. It is empty without a stack walk.
  // For a sample, its other fields; for any other record, what follows its header.
  Bytes body;

  // A tracepoint's own fields. They begin with its id.
  Bytes TracepointData() const { return body.subspan(std::min<std::size_t>(4, body.size())); }
};

// Turns a system call's result into something like an NTSTATUS: 0, or the negative error number.
inline std::uint32_t StatusOf(std::int64_t result) {
  constexpr std::int64_t kLowestError = -4095;
  return result < 0 && result >= kLowestError ? static_cast<std::uint32_t>(result) : 0;
}

// The whole records of one saved ring, in pieces of a few KiB. The oldest come first.
class LaneRecords {
 public:
  LaneRecords() = default;

  // It is for one thread at a time, which `pages` has to outlive.
  LaneRecords(const SavedLane& saved, PagesRead& pages);

  std::size_t pieces() const {
    return saved_.packed ? saved_.records.size() / kPackedBlockBytes : ends_.size();
  }
  std::optional<etl::Ticks> OldestTime() const;

  // The time from which the ring has lost nothing.
  etl::Ticks CompleteFrom() const;

  // A lane that eBPF wrote has blocks, and any other has perf records. For the other kind of lane,
  // these give nothing.
  std::size_t packed_bytes() const { return saved_.packed ? saved_.records.size() : 0; }
  Bytes PackedBlock(std::size_t piece) const;

  template <typename Visit>
  void ForEachIn(std::size_t piece, Visit visit) const {
    const std::vector<std::uint32_t> offsets = OffsetsIn(piece);
    for (const std::uint32_t offset : std::views::reverse(offsets)) visit(At(offset));
  }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (std::size_t piece = 0; piece < ends_.size(); ++piece) ForEachIn(piece, visit);
  }

 private:
  std::vector<std::uint32_t> OffsetsIn(std::size_t piece) const;  // Newest first.

  PerfRecord At(std::uint32_t offset) const {
    const auto header = LoadAt<perf_event_header>(saved_.records, offset);
    ByteCursor in(saved_.records.subspan(offset + sizeof header, header.size - sizeof header));
    PerfRecord record{.type = header.type, .misc = header.misc};
    if (header.type != PERF_RECORD_SAMPLE) {
      record.time = LoadAt<etl::Ticks>(in.rest(), in.rest().size() - sizeof(etl::Ticks));
      record.body = in.rest();
      return record;
    }
    const Lane lane = saved_.lane;
    if (lane == Lane::kSamples || lane == Lane::kSoftFaults) {
      record.address = in.Read<std::uint64_t>();
    }
    if (lane != Lane::kInterrupts) record.task = in.Read<TaskId>();
    record.time = in.Read<etl::Ticks>();
    if (lane == Lane::kSamples || lane == Lane::kSwitches || lane == Lane::kSwitchStacks) {
      record.chain = in.rest();
    } else if (lane == Lane::kFaults || lane == Lane::kSoftFaults) {
      record.body = in.Take(sizeof record.address);
      record.chain = in.rest();
    } else {
      // A tracepoint's data begins with the size of all that is left, which a chain never does.
      const std::size_t count = LoadAt<std::uint32_t>(in.rest(), 0);
      if (count + 4 != in.rest().size()) record.chain = in.Take(8 * (count + 1));
      record.body = in.rest();
    }
    return record;
  }

  SavedLane saved_;
  PagesRead* pages_ = nullptr;
  std::vector<std::uint32_t> ends_;  // Where each piece of perf records ends, newest first.
};

// All of a snapshot's rings. One that is missing is empty.
class SnapshotRecords {
 public:
  explicit SnapshotRecords(const RawSnapshot& raw);
  SnapshotRecords(const SnapshotRecords&) = delete;

  std::uint16_t cpus() const { return static_cast<std::uint16_t>(by_cpu_.size()); }
  const LaneRecords& of(Lane lane, std::uint16_t cpu) const { return by_cpu_[cpu][IndexOf(lane)]; }

  // The time from which no CPU's ring for that lane has lost anything.
  etl::Ticks CompleteFrom(Lane lane) const;

  // The records of all CPUs in time order, each with its CPU.
  std::vector<std::pair<PerfRecord, std::uint16_t>> Merged(std::initializer_list<Lane> lanes) const;

 private:
  mutable PagesRead pages_;
  std::vector<std::array<LaneRecords, kLaneCount>> by_cpu_;
};

// Where one tracepoint's fields lie. If it wasn't recorded, it matches nothing.
class TracepointReader {
 public:
  TracepointReader(const Machine& machine, const char* name);

  bool Matches(const PerfRecord& record) const {
    return record.type == PERF_RECORD_SAMPLE && layout_.id != 0 &&
           LoadAt<std::uint16_t>(record.TracepointData(), 0) == layout_.id;
  }

  // For a field that this kernel lacks, the offset is past the end of any record, so it reads as
  // zero.
  std::size_t OffsetOf(const std::string& field) const;

  // These read a character array, and a __data_loc field, which holds the offset of its text.
  static std::string_view FixedText(const PerfRecord& record, std::size_t offset);
  static std::string_view LocatedText(const PerfRecord& record, std::size_t offset);

 private:
  TracepointLayout layout_;
};

}  // namespace perfrec
