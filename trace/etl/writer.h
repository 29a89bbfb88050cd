#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "common/base/files.h"
#include "trace/etl/cpu_stream.h"
#include "trace/etl/log_header.h"

namespace perfrec::etl {

// The eight group masks, which say which kernel events were on, followed by those events' version.
using GroupMasks = std::array<std::uint32_t, 9>;

// Writes an uncompressed ETL file in the strict form that every known reader accepts. It writes
// each buffer once and in its place, and holds one buffer and a few pieces for each CPU.
class Writer {
 public:
  static constexpr std::uint32_t kDefaultBufferSize = 64 * 1024;

  // The header's end time and buffer count are set by Finish(). `kernel_flags` goes into the
  // group-mask record.
  Writer(File& file, const LogHeader& header, std::uint32_t kernel_flags);
  Writer(File& file, const LogHeader& header, const GroupMasks& masks);

  // Adds to a CPU's records. Among those of equal time, the ones that are added first come first.
  void Add(std::uint16_t cpu, RecordPieces pieces);
  void Add(std::uint16_t cpu, EventList events) { Add(cpu, PiecesOf(std::move(events))); }

  // Writes all that has been added. It may read the pieces on another thread, one at a time. What
  // is added afterwards must be no earlier. Throws if a record lies before the header's start.
  void Flush();

  // Flushes, and writes the header.
  void Finish();

 private:
  File& file_;
  LogHeader header_;
  GroupMasks masks_;
  Ticks last_time_;
  std::map<std::uint16_t, CpuStream> streams_;
  std::uint64_t pieces_ = 0;
};

}  // namespace perfrec::etl
