#include "service/backend/perf/convert/lane_records.h"

#include <algorithm>
#include <limits>

#include "service/backend/perf/convert/packed_records.h"

namespace perfrec {
namespace {

// A record's place depends on the size of the one before, so the CPU can't look ahead by itself.
void Prefetch(Bytes bytes) {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t at = 0; at < bytes.size(); at += kCacheLine) __builtin_prefetch(&bytes[at]);
}

}  // namespace

LaneRecords::LaneRecords(const SavedLane& saved, PagesRead& pages) : saved_(saved), pages_(&pages) {
  if (saved.packed) return;
  constexpr std::uint32_t kPieceBytes = 8 << 10;
  const std::size_t size =
      std::min<std::size_t>(saved.records.size(), std::numeric_limits<std::uint32_t>::max());
  for (std::uint32_t begin = 0, end = 0;;) {
    const auto header = LoadAt<perf_event_header>(saved.records, end);
    const bool is_whole = header.size >= sizeof header && header.size <= size - end;
    if (end > begin && (!is_whole || end - begin >= kPieceBytes)) {
      pages.Add(saved.records.subspan(begin, end - begin));
      ends_.push_back(begin = end);
      Prefetch(saved.records.subspan(end, std::min<std::size_t>(kPieceBytes, size - end)));
    }
    if (!is_whole) return;
    end += header.size;
  }
}

std::vector<std::uint32_t> LaneRecords::OffsetsIn(std::size_t piece) const {
  constexpr std::size_t kSmallestRecord = 24;
  std::vector<std::uint32_t> offsets;
  if (saved_.packed) return offsets;
  const std::size_t index = ends_.size() - 1 - piece;
  std::uint32_t offset = index == 0 ? 0 : ends_[index - 1];
  const Bytes records = saved_.records.subspan(offset, ends_[index] - offset);
  pages_->Add(records);
  Prefetch(records);
  offsets.reserve(records.size() / kSmallestRecord);
  for (; offset < ends_[index]; offset += LoadAt<perf_event_header>(saved_.records, offset).size) {
    offsets.push_back(offset);
  }
  return offsets;
}

Bytes LaneRecords::PackedBlock(std::size_t piece) const {
  if (!saved_.packed) return {};
  const Bytes block =
      saved_.records.subspan((pieces() - 1 - piece) * kPackedBlockBytes, kPackedBlockBytes);
  pages_->Add(block);
  Prefetch(block);
  return block;
}

std::optional<etl::Ticks> LaneRecords::OldestTime() const {
  if (saved_.packed) return OldestPackedTime(saved_.records, saved_.lane == Lane::kSwitches);
  return ends_.empty() ? std::nullopt : std::optional(At(OffsetsIn(0).back()).time);
}

etl::Ticks LaneRecords::CompleteFrom() const {
  return saved_.wrapped ? OldestTime().value_or(etl::kAfterTrace) : etl::kBeforeTrace;
}

SnapshotRecords::SnapshotRecords(const RawSnapshot& raw)
    : pages_(raw.lanes_file ? raw.lanes_file->bytes() : Bytes()), by_cpu_(raw.machine.cpus) {
  for (const SavedLane& saved : raw.lanes) {
    by_cpu_[saved.cpu][IndexOf(saved.lane)] = LaneRecords(saved, pages_);
  }
}

etl::Ticks SnapshotRecords::CompleteFrom(Lane lane) const {
  etl::Ticks latest = etl::kBeforeTrace;
  for (const auto& lanes : by_cpu_) latest = std::max(latest, lanes[IndexOf(lane)].CompleteFrom());
  return latest;
}

std::vector<std::pair<PerfRecord, std::uint16_t>> SnapshotRecords::Merged(
    std::initializer_list<Lane> lanes) const {
  std::vector<std::pair<PerfRecord, std::uint16_t>> merged;
  for (const Lane lane : lanes) {
    for (std::uint16_t cpu = 0; cpu < cpus(); ++cpu) {
      of(lane, cpu).ForEach([&](const PerfRecord& record) {
        // The kernel also sends forks and exits to a ring that asks for mappings.
        if (lane != Lane::kImages || record.type == PERF_RECORD_MMAP2) {
          merged.emplace_back(record, cpu);
        }
      });
    }
  }
  std::ranges::stable_sort(merged, {}, [](const auto& each) { return each.first.time; });
  return merged;
}

TracepointReader::TracepointReader(const Machine& machine, const char* name) {
  if (const auto known = machine.tracepoints.find(name); known != machine.tracepoints.end()) {
    layout_ = known->second;
  }
}

std::size_t TracepointReader::OffsetOf(const std::string& field) const {
  const auto known = layout_.offsets.find(field);
  return known != layout_.offsets.end() ? known->second : std::numeric_limits<std::uint16_t>::max();
}

std::string_view TracepointReader::FixedText(const PerfRecord& record, std::size_t offset) {
  ByteCursor in(record.TracepointData());
  in.Skip(offset);
  return AsText(in.TakeTerminated<char>());
}

std::string_view TracepointReader::LocatedText(const PerfRecord& record, std::size_t offset) {
  return FixedText(record, LoadAt<std::uint16_t>(record.TracepointData(), offset));
}

}  // namespace perfrec
