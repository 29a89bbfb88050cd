#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "trace/etl/event_ids.h"

// The constants and fixed layouts of an ETL file. docs/captures.md describes the whole.
namespace perfrec::etl {

// A time on the trace's own clock.
using Ticks = std::int64_t;
inline constexpr Ticks kBeforeTrace = std::numeric_limits<Ticks>::min();
inline constexpr Ticks kAfterTrace = std::numeric_limits<Ticks>::max();

// Both ends are inside it.
struct TickRange {
  Ticks first = kAfterTrace;
  Ticks last = kBeforeTrace;

  bool empty() const { return first > last; }
  void Include(Ticks time) {
    first = std::min(first, time);
    last = std::max(last, time);
  }
};

struct BufferHeader {
  std::uint32_t size = 0;  // This is the size on disk, including this header.
  std::uint32_t saved_offset = 0;
  std::uint32_t current_offset = 0;
  std::uint32_t reference_count = 0;
  Ticks time = 0;
  std::uint64_t sequence = 0;
  std::uint64_t clock = 0;
  std::uint16_t cpu = 0;
  std::uint16_t logger = 0;
  std::uint32_t state = 0;
  std::uint32_t filled = 0;  // It counts the bytes after decompression, including this header.
  std::uint16_t flags = 0;
  std::uint16_t type = 0;
  std::array<std::uint64_t, 2> links{};
};
static_assert(sizeof(BufferHeader) == 72);

inline constexpr std::uint16_t kBufferFlushed = 0x01;
inline constexpr std::uint16_t kBufferWideCpu = 0x20;
inline constexpr std::uint16_t kBufferCompressed = 0x40;
inline constexpr std::uint16_t kBufferTypeHeader = 4;

// ETW allows no larger buffers.
inline constexpr std::uint32_t kMaxBufferSize = 16U << 20;

// A record's third byte tells the kind of header; these are the 64-bit kinds. Its fourth byte is
// kMarkerTrace.
inline constexpr std::uint8_t kMarkerSystem = 0x02;
inline constexpr std::uint8_t kMarkerPerfInfo = 0x11;
inline constexpr std::uint8_t kMarkerEvent = 0x13;
inline constexpr std::uint8_t kMarkerTrace = 0xC0;

constexpr std::size_t AlignRecord(std::size_t size) { return (size + 7) & ~std::size_t{7}; }

}  // namespace perfrec::etl
