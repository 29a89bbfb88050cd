#include "trace/etl/record.h"

#include "common/base/byte_cursor.h"

namespace perfrec::etl {
namespace {

constexpr std::uint8_t kMarkerMessage = 0x90;
constexpr std::uint8_t kMarkerPerfInfo32 = 0x10;

struct ExtendedItemHeader {
  std::uint16_t size;
  std::uint16_t type;
  std::uint16_t link;
  std::uint16_t data_size;
};

bool Frame(Bytes bytes, std::size_t size, std::size_t header_size, Record& record) {
  if (size < header_size || size > bytes.size()) return false;
  record.whole = bytes.first(size);
  record.payload = record.whole.subspan(header_size);
  return true;
}

inline bool ParseKernel(Bytes bytes, std::size_t header_size, std::size_t time_offset,
                        Record& record) {
  // The version's high bits count the performance counters that precede the payload.
  const auto version = LoadAt<std::uint16_t>(bytes, 0);
  const std::size_t counters = ((version >> 8) & 7U) + (version >> 15);
  record.kind = HeaderKind::kKernel;
  record.version = static_cast<std::uint8_t>(version);
  record.hook = LoadAt<Hook>(bytes, 6);
  record.opcode = static_cast<std::uint8_t>(record.hook);
  record.time = LoadAt<Ticks>(bytes, time_offset);
  return Frame(bytes, LoadAt<std::uint16_t>(bytes, 4), header_size + 8 * counters, record);
}

Hook HookOfClass(const Guid& provider, std::uint8_t opcode) {
  if (provider == kProcessClass) return hook::kProcessGroup | opcode;
  if (provider == kThreadClass) return hook::kThreadGroup | opcode;
  if (provider == kImageClass) return hook::kImageGroup | opcode;
  if (provider == kDiskClass) return (hook::kDiskRead & 0xFF00) | opcode;
  if (provider == kPerfInfoClass) return (hook::kMark & 0xFF00) | opcode;
  return hook::kNone;
}

bool ParseClassic(Bytes bytes, std::size_t header_size, Record& record) {
  record.kind = HeaderKind::kClassic;
  record.opcode = LoadAt<std::uint8_t>(bytes, 4);
  record.version = LoadAt<std::uint8_t>(bytes, 6);
  record.time = LoadAt<Ticks>(bytes, 16);
  record.provider = LoadAt<Guid>(bytes, 24);
  record.hook = HookOfClass(record.provider, record.opcode);
  return Frame(bytes, LoadAt<std::uint16_t>(bytes, 0), header_size, record);
}

bool ParseEvent(Bytes bytes, Record& record) {
  record.kind = HeaderKind::kEvent;
  record.time = LoadAt<Ticks>(bytes, 16);
  record.provider = LoadAt<Guid>(bytes, 24);
  record.id = LoadAt<std::uint16_t>(bytes, 40);
  record.version = LoadAt<std::uint8_t>(bytes, 42);
  record.opcode = LoadAt<std::uint8_t>(bytes, 45);
  if (!Frame(bytes, LoadAt<std::uint16_t>(bytes, 0), 80, record)) return false;

  std::size_t items = 0;
  for (bool more = (LoadAt<std::uint16_t>(bytes, 4) & 1) != 0; more;) {
    const auto item = LoadAt<ExtendedItemHeader>(record.payload, items);
    if (item.size < sizeof item || item.size > record.payload.size() - items) break;
    items += item.size;
    more = (item.link & 1) != 0;
  }
  record.extended = record.payload.first(items);
  record.payload = record.payload.subspan(items);
  return true;
}

bool ParseMessage(Bytes bytes, Record& record) {
  ByteCursor cursor(bytes);
  const auto size = cursor.Read<std::uint16_t>();
  cursor.Skip(2);
  record.kind = HeaderKind::kMessage;
  record.id = cursor.Read<std::uint16_t>();
  const auto options = cursor.Read<std::uint16_t>();
  if ((options & 0x01) != 0) cursor.Skip(4);
  if ((options & 0x02) != 0) {
    record.provider = cursor.Read<Guid>();
  } else if ((options & 0x04) != 0) {
    cursor.Skip(4);
  }
  if ((options & 0x08) != 0) record.time = cursor.Read<Ticks>();
  if ((options & 0x20) != 0) cursor.Skip(8);
  return cursor.ok() && Frame(bytes, size, bytes.size() - cursor.rest().size(), record);
}

}  // namespace

bool HasPerfInfoHeader(Bytes record) {
  const auto marker = LoadAt<std::uint8_t>(record, 2);
  return marker == kMarkerPerfInfo || marker == kMarkerPerfInfo32;
}

bool ParseRecord(Bytes bytes, Record& record) {
  record = {.time = record.time, .cpu = record.cpu};
  // Nearly all of a kernel trace's records have this header.
  if (bytes.size() >= 16 &&
      LoadAt<std::uint16_t>(bytes, 2) == (kMarkerTrace << 8 | kMarkerPerfInfo)) {
    return ParseKernel(bytes, 16, 8, record);
  }
  const auto family = LoadAt<std::uint8_t>(bytes, 3);
  if (family == kMarkerMessage) return ParseMessage(bytes, record);
  if (family != kMarkerTrace) return false;

  const auto marker = LoadAt<std::uint8_t>(bytes, 2);
  const auto is = [&](std::uint8_t narrow, std::uint8_t wide) {
    if (marker == narrow) record.pointer_size = 4;
    return marker == narrow || marker == wide;
  };
  if (is(kMarkerPerfInfo32, kMarkerPerfInfo)) return ParseKernel(bytes, 16, 8, record);
  if (is(0x01, kMarkerSystem)) return ParseKernel(bytes, 32, 16, record);
  if (is(0x12, kMarkerEvent)) return ParseEvent(bytes, record);
  if (is(0x0A, 0x14)) return ParseClassic(bytes, 48, record);
  if (is(0x03, 0x04)) return ParseKernel(bytes, 24, 16, record);
  if (is(0x0B, 0x15)) return ParseClassic(bytes, 72, record);
  return false;
}

Bytes FindExtendedItem(const Record& record, std::uint16_t type) {
  for (ByteCursor items(record.extended); !items.rest().empty();) {
    const auto item = items.Read<ExtendedItemHeader>();
    ByteCursor data(items.Take(item.size - sizeof item));
    if (item.type == type) return data.Take(item.data_size);
  }
  return {};
}

}  // namespace perfrec::etl
