#include "trace/etl/reader.h"

#include <algorithm>
#include <utility>

#include "common/base/byte_cursor.h"
#include "common/base/error.h"
#include "common/base/units.h"
#include "trace/etl/xpress.h"

namespace perfrec::etl {
namespace {

constexpr std::uint32_t kEndOfRecords = 0xFFFFFFFF;

// Real traces expand 5 to 15 times. The limit keeps a small file from costing much.
constexpr std::uint64_t kMaxExpansion = 100;
constexpr std::uint64_t kExpansionAllowance = 32 * kMiB;

bool IsPlausible(const BufferHeader& buffer) {
  const std::uint32_t room = (buffer.flags & kBufferCompressed) != 0 ? kMaxBufferSize : buffer.size;
  return buffer.size >= sizeof buffer && buffer.size <= kMaxBufferSize &&
         buffer.filled >= sizeof buffer && buffer.filled <= room;
}

LogHeader ReadLogHeader(Bytes file) {
  if (file.empty()) Fail("the file is empty");
  Record first;
  if (file.size() > sizeof(BufferHeader) && IsPlausible(LoadAt<BufferHeader>(file, 0)) &&
      ParseRecord(file.subspan(sizeof(BufferHeader)), first)) {
    if (const std::optional<LogHeader> header = DecodeLogHeader(first)) return *header;
  }
  Fail("this is not an ETL trace, or it is cut off inside its first record");
}

}  // namespace

Reader::Reader(Bytes front, std::uint64_t file_size)
    : unread_(front),
      header_(ReadLogHeader(front)),
      pages_(front),
      expansion_limit_(kExpansionAllowance + kMaxExpansion * file_size) {}

const Record* Reader::Next() {
#ifdef __GNUC__
  // A record's place depends on the size of the one before, so the CPU can't look ahead by itself.
  constexpr std::size_t kAhead = 1024;
  if (records_.size() > kAhead + 64) {
    __builtin_prefetch(&records_[kAhead]);
    __builtin_prefetch(&records_[kAhead + 64]);
  }
#endif
  do {
    if (ParseRecord(records_, record_)) {
      records_ = records_.subspan(std::min(AlignRecord(record_.whole.size()), records_.size()));
      return &record_;
    }
    if (!records_.empty() && LoadAt<std::uint32_t>(records_, 0) != kEndOfRecords && !cut_off_) {
      ++damaged_buffers_;
    }
    records_ = {};
  } while (NextBuffer());
  return nullptr;
}

void Reader::Revisit(Bytes buffer, Ticks time) {
  unread_ = buffer;
  records_ = {};
  record_.time = time;
}

void Reader::RevisitRecords(Bytes records, Ticks time) {
  Revisit({}, time);
  pages_.Add(std::exchange(visited_, records));
  records_ = records;
}

bool Reader::HandOn(std::size_t size, Reader& part, Ticks time) {
  const Bytes before = unread_;
  for (std::size_t taken = 0; taken < size && !unread_.empty();) {
    const auto buffer = LoadAt<BufferHeader>(unread_, 0);
    taken += std::max<std::size_t>(TakeStored().size(), IsPlausible(buffer) ? buffer.filled : 0);
  }
  part.handed_ = before.first(before.size() - unread_.size());
  part.Revisit(part.handed_, time);
  part.pages_ = PagesRead();  // Its records are in use until it is taken back.
  return !part.handed_.empty();
}

void Reader::TakeBack(Reader& part) {
  pages_.Add(part.handed_);
  buffers_ += std::exchange(part.buffers_, 0);
  damaged_buffers_ += std::exchange(part.damaged_buffers_, 0);
  cut_off_ = std::exchange(part.cut_off_, false);
  CountExpansion(std::exchange(part.expansion_, 0));
}

Bytes Reader::TakeStored() {
  const auto buffer = LoadAt<BufferHeader>(unread_, 0);
  // Past a broken header, the next buffer most likely lies at the session's usual size.
  const std::size_t size =
      IsPlausible(buffer) ? buffer.size : std::max<std::size_t>(header_.buffer_size, 512);
  const Bytes stored = unread_.first(std::min(size, unread_.size()));
  unread_ = unread_.subspan(stored.size());
  return stored;
}

bool Reader::NextBuffer() {
  pages_.Add(std::exchange(visited_, {}));
  if (unread_.empty()) return false;
  const Bytes stored = visited_ = TakeStored();
  const auto buffer = LoadAt<BufferHeader>(stored, 0);
  if (!IsPlausible(buffer)) {
    // Zeros are room that a session reserved and never used.
    if (std::ranges::any_of(stored, [](std::byte b) { return b != std::byte{0}; })) {
      if (stored.size() < sizeof buffer) cut_off_ = true;
      if (!cut_off_) ++damaged_buffers_;
    }
    return true;
  }

  ++buffers_;
  buffer_ = stored;
  cut_off_ = stored.size() < buffer.size;
  record_.cpu = (buffer.flags & kBufferWideCpu) != 0 ? buffer.cpu : buffer.cpu & 0xFF;
  const Bytes body = stored.subspan(sizeof buffer);
  const std::size_t filled = buffer.filled - sizeof buffer;
  records_ = (buffer.flags & kBufferCompressed) != 0 ? Expand(body, filled)
                                                     : body.first(std::min(filled, body.size()));
  return true;
}

Bytes Reader::Expand(Bytes compressed, std::size_t size) {
  if (expanded_.size() < size) expanded_.resize(size);
  const Bytes good =
      Bytes(expanded_).first(ExpandXpress(compressed, std::span(expanded_).first(size)));
  CountExpansion(good.size());
  if (good.size() == size || cut_off_) return good;
  ++damaged_buffers_;
  return {};
}

void Reader::CountExpansion(std::uint64_t bytes) {
  if ((expansion_ += bytes) > expansion_limit_) {
    Fail("the trace expands to over {} times its size, which no real one does", kMaxExpansion);
  }
}

Damage Reader::damage() const {
  return {.cut_off = cut_off_ || buffers_ + damaged_buffers_ < header_.buffers_written,
          .corrupt = damaged_buffers_ > 0};
}

std::vector<std::string> Reader::Warnings() const {
  std::vector<std::string> warnings;
  if (damage().cut_off) {
    warnings.emplace_back("the trace is cut off; the results cover the part that is whole");
  }
  if (damaged_buffers_ > 0) {
    warnings.push_back(fmt::format(
        "{} of the trace's buffers {} damaged; the results cover the part that is whole",
        damaged_buffers_, damaged_buffers_ == 1 ? "is" : "are"));
  }
  return warnings;
}

}  // namespace perfrec::etl
