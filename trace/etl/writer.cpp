#include "trace/etl/writer.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "common/base/error.h"
#include "common/base/pipeline.h"

namespace perfrec::etl {
namespace {

constexpr std::uint32_t kKernelEventVersion = 42;
constexpr char kMarkerSystem32 = 0x01;

// Gives all CPUs' buffers in the order of their last records, as Windows' own files have them.
class BufferOrder {
 public:
  BufferOrder(std::map<std::uint16_t, CpuStream> streams, const LogHeader& header) {
    for (auto& [cpu, stream] : streams) {
      Filled filled{std::move(stream), OpenBuffer(header.buffer_size)};
      filled.has_more = filled.stream.Fill(filled.buffer);
      if (filled.buffer.empty()) continue;
      if (filled.stream.first_time() < header.start_ticks) {
        Fail("an event lies before the start of the trace");
      }
      by_end_.emplace(std::pair(filled.buffer.last_time(), cpu), std::move(filled));
    }
  }

  bool empty() const { return by_end_.empty(); }

  // Returns the time of that buffer's last record.
  Ticks AppendNext(std::uint32_t sequence, std::vector<std::byte>& out) {
    auto node = by_end_.extract(by_end_.begin());
    const auto [time, cpu] = node.key();
    auto& [stream, buffer, has_more] = node.mapped();
    const Bytes sealed = buffer.Seal(cpu, sequence, has_more ? 0 : kBufferFlushed);
    out.insert(out.end(), sealed.begin(), sealed.end());
    if (has_more) {
      has_more = stream.Fill(buffer);
      node.key().first = buffer.last_time();
      by_end_.insert(std::move(node));
    }
    return time;
  }

 private:
  struct Filled {
    CpuStream stream;
    OpenBuffer buffer;
    bool has_more = false;
  };

  std::map<std::pair<Ticks, std::uint16_t>, Filled> by_end_;
};

}  // namespace

Writer::Writer(File& file, const LogHeader& header, std::uint32_t kernel_flags)
    : Writer(file, header, GroupMasks{kernel_flags}) {}

Writer::Writer(File& file, const LogHeader& header, const GroupMasks& masks)
    : file_(file), header_(header), masks_(masks), last_time_(header.start_ticks) {
  if (masks_.back() == 0) masks_.back() = kKernelEventVersion;
  header_.buffers_written = 1;
}

void Writer::Add(std::uint16_t cpu, RecordPieces pieces) {
  if (cpu >= header_.cpus) Fail("CPU {} is out of range", cpu);
  if (pieces.earliest.empty()) return;
  pieces_ += pieces.earliest.size();
  streams_[cpu].Add(std::move(pieces));
}

// One thread fills buffers while the other writes them.
void Writer::Flush() {
  constexpr std::uint64_t kBatchSize = 512 << 10;
  constexpr std::uint64_t kUsualPieceSize = 8 << 10;
  BufferOrder order(std::exchange(streams_, {}), header_);
  std::array<std::vector<std::byte>, 8> batches;
  std::uint64_t filled = std::uint64_t{header_.buffers_written} * header_.buffer_size;
  std::uint64_t written = filled;
  const auto fill = [&](std::size_t slot) {
    batches[slot].clear();
    // The file system takes aligned writes fastest.
    for (const std::uint64_t batch = filled / kBatchSize;
         !order.empty() && filled / kBatchSize == batch; filled += header_.buffer_size) {
      last_time_ = std::max(last_time_, order.AppendNext(header_.buffers_written++, batches[slot]));
    }
    return !batches[slot].empty();
  };
  const auto write = [&](std::size_t slot) {
    file_.WriteAt(written, batches[slot]);
    file_.SyncBehind(written, batches[slot].size());
    written += batches[slot].size();
  };
  Pipeline{.take = fill, .use = write}.Run(
      batches.size(), std::min(2U, ThreadsFor(std::exchange(pieces_, 0) * kUsualPieceSize)));
}

void Writer::Finish() {
  Flush();
  header_.end_time = header_.start_time + std::llround(header_.SecondsOf(last_time_) * 1e7);
  EventList records;
  records.AddSystem(header_.start_ticks, hook::kLogHeader, 2, 0, 0, EncodeLogHeader(header_));
  records.AddSystem(header_.start_ticks, hook::kGroupMasks, 2, 0, 0, masks_);
  BufferWriter first(header_.buffer_size, [&](Bytes buffer) { file_.WriteAt(0, buffer); });
  for (std::size_t i = 0; i < records.size(); ++i) {
    std::string record(AsText(records.RecordAt(i)));
    if (header_.pointer_size == 4) record[2] = kMarkerSystem32;
    first.Add(AsBytes(record), 0, 0);
  }
  first.Seal(kBufferFlushed);
}

}  // namespace perfrec::etl
