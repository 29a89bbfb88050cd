#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/base/bytes.h"
#include "trace/etl/format.h"

namespace perfrec::etl {

template <std::size_t Size>
using Zeros = std::array<std::byte, Size>;

// These encode text with a terminator. They cut it short, so that several fit into one record.
std::string WideText(std::string_view utf8);
std::string NarrowText(std::string_view text);

// A field is a value, or bytes that are already encoded.
inline Bytes FieldBytes(Bytes bytes) { return bytes; }
inline Bytes FieldBytes(const std::string& encoded) { return AsBytes(encoded); }
template <typename T>
  requires std::is_trivially_copyable_v<T>
Bytes FieldBytes(const T& value) {
  return BytesOf(value);
}

template <typename... Fields>
std::string Pack(const Fields&... fields) {
  std::string packed;
  (packed.append(AsText(FieldBytes(fields))), ...);
  return packed;
}

// Returns a record with a classic header, whose time is left zero.
std::string ClassicRecord(const ClassicType& type, std::uint32_t pointer_size, std::uint32_t pid,
                          const std::string& payload);

// The 64-bit records of one CPU, encoded and waiting to be written.
class EventList {
 public:
  template <typename... Fields>
  void AddPerfInfo(Ticks time, Hook hook, std::uint16_t version, const Fields&... fields) {
    Add(time, version, kMarkerPerfInfo, kMarkerTrace, SizeWithHeader(16, fields...), hook, time,
        fields...);
  }

  template <typename... Fields>
  void AddSystem(Ticks time, Hook hook, std::uint16_t version, std::uint32_t pid, std::uint32_t tid,
                 const Fields&... fields) {
    Add(time, version, kMarkerSystem, kMarkerTrace, SizeWithHeader(32, fields...), hook, tid, pid,
        time, Zeros<8>(), fields...);
  }

  // The fields make up a whole record, including its header.
  template <typename... Fields>
  void Add(Ticks time, const Fields&... fields) {
    std::byte* at = Allocate(time, (FieldBytes(fields).size() + ...));
    const auto put = [&at](Bytes bytes) {
      if (!bytes.empty()) std::memcpy(at, bytes.data(), bytes.size());
      at += bytes.size();
    };
    (put(FieldBytes(fields)), ...);
  }

  // Sorts by time, and equal times keep their order. It is quick if the list is a few sorted runs.
  void Sort();
  void Clear();

  std::size_t size() const { return entries_.size(); }
  Ticks TimeAt(std::size_t index) const { return entries_[index].time; }
  Bytes RecordAt(std::size_t index) const {
    const Entry& entry = entries_[index];
    return {blocks_[entry.place >> kBlockBits].data() + entry.place % (1 << kBlockBits),
            entry.size};
  }

 private:
  static constexpr int kBlockBits = 20;  // No block has more bytes than these can count.

  struct Entry {
    Ticks time;
    std::uint64_t place : 48;  // The block's number, followed by the offset in it.
    std::uint64_t size : 16;
  };

  template <typename... Fields>
  static std::uint16_t SizeWithHeader(std::size_t header, const Fields&... fields) {
    return static_cast<std::uint16_t>((header + ... + FieldBytes(fields).size()));
  }

  std::byte* Allocate(Ticks time, std::size_t size) {
    if (size > UINT16_MAX || block_ == blocks_.size() || blocks_[block_].size() - used_ <= size) {
      FindRoomFor(size);
    }
    entries_.push_back({time, (block_ << kBlockBits | used_) & 0xFFFF'FFFF'FFFF,
                        static_cast<std::uint16_t>(size)});
    return blocks_[block_].data() + std::exchange(used_, used_ + size);
  }
  void FindRoomFor(std::size_t size);

  // The records lie in blocks, so that growing copies nothing. Clear() keeps them.
  std::vector<std::vector<std::byte>> blocks_;
  std::uint64_t block_ = 0;
  std::size_t used_ = 0;  // It counts the bytes of that block.
  std::vector<Entry> entries_;
};

}  // namespace perfrec::etl
