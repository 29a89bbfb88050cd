#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "common/base/bytes.h"
#include "trace/etl/format.h"

namespace perfrec::etl {

// An uncompressed ETL buffer that is being filled.
class OpenBuffer {
 public:
  explicit OpenBuffer(std::uint32_t size) : bytes_(size) {}

  bool empty() const { return filled_ == sizeof(BufferHeader); }
  Ticks last_time() const { return last_time_; }

  // Whether an empty buffer has room for the record.
  bool CanHold(Bytes record) const {
    return sizeof(BufferHeader) + AlignRecord(record.size()) <= bytes_.size();
  }

  // Returns false if the record needs a new buffer, and throws unless CanHold(record).
  bool TryAdd(Bytes record, Ticks time) {
    const std::size_t padded = AlignRecord(record.size());
    if (filled_ + padded > bytes_.size() || (time < last_time_ && !empty())) {
      if (!CanHold(record)) FailToHold(record);
      return false;
    }
    std::byte* const at = bytes_.data() + filled_;
    std::memset(at + padded - 8, 0, 8);
    std::memcpy(at, record.data(), record.size());
    filled_ += padded;
    last_time_ = time;
    return true;
  }

  // Returns the whole buffer, which lasts until the next record begins a new one. Number 0 is
  // marked as the file's header buffer.
  Bytes Seal(std::uint16_t cpu, std::uint32_t sequence, std::uint16_t flags);

 private:
  [[noreturn]] void FailToHold(Bytes record) const;

  std::vector<std::byte> bytes_;
  std::size_t filled_ = sizeof(BufferHeader);
  Ticks last_time_ = 0;
};

// Packs records into buffers, in the order in which they come.
class BufferWriter {
 public:
  using Sink = std::function<void(Bytes buffer)>;

  BufferWriter(std::uint32_t buffer_size, Sink sink)
      : buffer_(buffer_size), sink_(std::move(sink)) {}

  bool CanHold(Bytes record) const { return buffer_.CanHold(record); }

  // Starts a new buffer when the open one is full, is another CPU's, or has a later record. Throws
  // unless CanHold(record).
  void Add(Bytes record, std::uint16_t cpu, Ticks time);

  // Ends the open buffer, unless it is empty.
  void Seal(std::uint16_t flags = 0);

  // Ends the last buffer, and returns how many there are.
  std::uint32_t Finish();

 private:
  OpenBuffer buffer_;
  Sink sink_;
  std::uint32_t sequence_ = 0;
  std::uint16_t cpu_ = 0;
};

}  // namespace perfrec::etl
