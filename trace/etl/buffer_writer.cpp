#include "trace/etl/buffer_writer.h"

#include <utility>

#include "common/base/error.h"

namespace perfrec::etl {

void OpenBuffer::FailToHold(Bytes record) const {
  Fail("a record of {} bytes does not fit a buffer of {}", record.size(), bytes_.size());
}

Bytes OpenBuffer::Seal(std::uint16_t cpu, std::uint32_t sequence, std::uint16_t flags) {
  const auto filled = static_cast<std::uint32_t>(std::exchange(filled_, sizeof(BufferHeader)));
  // Readers disagree on which of the three offsets to believe, so all three are set.
  const BufferHeader header{.size = static_cast<std::uint32_t>(bytes_.size()),
                            .saved_offset = filled,
                            .current_offset = filled,
                            .time = last_time_,
                            .sequence = sequence,
                            .cpu = cpu,
                            .logger = 1,
                            .state = 3,
                            .filled = filled,
                            .flags = static_cast<std::uint16_t>(flags | kBufferWideCpu),
                            .type = sequence == 0 ? kBufferTypeHeader : std::uint16_t{0}};
  std::memcpy(bytes_.data(), &header, sizeof header);
  std::memset(bytes_.data() + filled, 0xFF, bytes_.size() - filled);
  return bytes_;
}

void BufferWriter::Add(Bytes record, std::uint16_t cpu, Ticks time) {
  if (cpu != cpu_) Seal();
  cpu_ = cpu;
  while (!buffer_.TryAdd(record, time)) Seal();
}

void BufferWriter::Seal(std::uint16_t flags) {
  if (!buffer_.empty()) sink_(buffer_.Seal(cpu_, sequence_++, flags));
}

std::uint32_t BufferWriter::Finish() {
  Seal();
  return sequence_;
}

}  // namespace perfrec::etl
