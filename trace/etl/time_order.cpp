#include "trace/etl/time_order.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "trace/etl/reader.h"

namespace perfrec::etl {
namespace {

struct StoredBuffer {
  Bytes bytes;
  Ticks first_time;
  Ticks earliest = kAfterTrace;  // It counts only the records that are asked for.
};

// A copy of a buffer's records, since the reader expands each compressed one in the same place.
struct CopiedBuffer {
  struct Entry {
    Ticks time;
    std::uint32_t offset;
  };
  std::string records;
  std::vector<Entry> entries;
  std::size_t next = 0;
  std::uint16_t cpu = 0;
};

std::vector<StoredBuffer> Survey(Reader& reader, Ticks from, Ticks to) {
  std::vector<StoredBuffer> buffers;
  while (const Record* const record = reader.Next()) {
    if (buffers.empty() || buffers.back().bytes.data() != reader.buffer().data()) {
      buffers.push_back({reader.buffer(), record->time});
    }
    if (record->time < from || record->time >= to) continue;
    buffers.back().earliest = std::min(buffers.back().earliest, record->time);
  }
  std::erase_if(buffers, [](const StoredBuffer& buffer) { return buffer.earliest == kAfterTrace; });
  std::ranges::stable_sort(buffers, {}, &StoredBuffer::earliest);
  return buffers;
}

CopiedBuffer Open(Reader& reader, const StoredBuffer& stored, Ticks from, Ticks to) {
  CopiedBuffer buffer;
  reader.Revisit(stored.bytes, stored.first_time);
  while (const Record* const record = reader.Next()) {
    if (record->time < from || record->time >= to) continue;
    buffer.cpu = record->cpu;
    buffer.entries.push_back({record->time, static_cast<std::uint32_t>(buffer.records.size())});
    buffer.records.append(AsText(record->whole));
  }
  std::ranges::stable_sort(buffer.entries, {}, &CopiedBuffer::Entry::time);
  return buffer;
}

}  // namespace

void ForEachInTimeOrder(Bytes file, Ticks from, Ticks to,
                        const std::function<bool(const Record&)>& visit) {
  Reader surveyor(file);
  const std::vector<StoredBuffer> stored = Survey(surveyor, from, to);
  Reader reader(file);
  // They are in the order of their next records.
  std::map<std::pair<Ticks, const std::byte*>, CopiedBuffer> open;
  for (auto waiting = stored.begin(); waiting != stored.end() || !open.empty();) {
    if (waiting != stored.end() &&
        (open.empty() || waiting->earliest <= open.begin()->first.first)) {
      if (CopiedBuffer buffer = Open(reader, *waiting, from, to); !buffer.entries.empty()) {
        open[{waiting->earliest, waiting->bytes.data()}] = std::move(buffer);
      }
      ++waiting;
      continue;
    }
    auto node = open.extract(open.begin());
    CopiedBuffer& buffer = node.mapped();
    const CopiedBuffer::Entry& entry = buffer.entries[buffer.next++];
    Record record{.time = entry.time, .cpu = buffer.cpu};
    if (ParseRecord(AsBytes(buffer.records).subspan(entry.offset), record) && !visit(record))
      return;
    if (buffer.next == buffer.entries.size()) continue;
    node.key().first = buffer.entries[buffer.next].time;
    open.insert(std::move(node));
  }
}

}  // namespace perfrec::etl
