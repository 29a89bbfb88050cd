#include "trace/etl/event_list.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace perfrec::etl {
namespace {

constexpr std::size_t kLongestText = 8192;

std::string_view Cut(std::string_view text) {
  return text.substr(0, std::min(text.find('\0'), kLongestText));
}

}  // namespace

std::string WideText(std::string_view utf8) {
  const std::u16string wide = Utf16FromUtf8(Cut(utf8));
  return std::string(AsText(std::as_bytes(std::span(wide.c_str(), wide.size() + 1))));
}

std::string NarrowText(std::string_view text) { return std::string(Cut(text)) + '\0'; }

std::string ClassicRecord(const ClassicType& type, std::uint32_t pointer_size, std::uint32_t pid,
                          const std::string& payload) {
  constexpr std::size_t kHeaderSize = 48;
  const std::uint8_t marker = pointer_size == 4 ? 0x0A : 0x14;
  return Pack(static_cast<std::uint16_t>(kHeaderSize + payload.size()), marker, kMarkerTrace,
              type.opcode, Zeros<1>(), type.version, Zeros<4>(), pid, Ticks{0}, type.provider,
              Zeros<8>(), payload);
}

// The first blocks are small, as a writer has several short lists for each of a machine's CPUs.
void EventList::FindRoomFor(std::size_t size) {
  constexpr std::uint64_t kFirstBlockBits = 7;
  if (size > UINT16_MAX) Fail("an ETL record cannot hold {} bytes", size);
  for (; block_ < blocks_.size(); ++block_, used_ = 0) {
    if (blocks_[block_].size() - used_ > size) return;
  }
  const auto bits = std::min<std::uint64_t>(kFirstBlockBits + block_ / 2, kBlockBits);
  blocks_.emplace_back(std::max(std::size_t{1} << bits, size + 1));
}

void EventList::Sort() {
  const auto earlier = [](const Entry& a, const Entry& b) { return a.time < b.time; };
  if (std::ranges::is_sorted(entries_, earlier)) return;
  // Runs wait on a stack, and a run joins the one below it once it has half that one's length. So
  // many short runs cost little, however long their neighbours are.
  std::vector<std::vector<Entry>::iterator> starts;
  for (auto end = entries_.begin(); end != entries_.end();) {
    starts.push_back(end);
    end = std::is_sorted_until(end, entries_.end(), earlier);
    while (starts.size() > 1) {
      const auto middle = starts.back();
      const auto first = starts[starts.size() - 2];
      if (end != entries_.end() && 2 * (end - middle) < middle - first) break;
      std::inplace_merge(first, middle, end, earlier);
      starts.pop_back();
    }
  }
}

void EventList::Clear() {
  entries_.clear();
  block_ = used_ = 0;
}

}  // namespace perfrec::etl
