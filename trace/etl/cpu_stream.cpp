#include "trace/etl/cpu_stream.h"

#include <algorithm>
#include <utility>

#include "common/base/sift_down.h"

namespace perfrec::etl {

RecordPieces PiecesOf(EventList events) {
  constexpr std::size_t kRecordsInAPiece = 128;
  events.Sort();
  RecordPieces pieces;
  for (std::size_t i = 0; i < events.size(); i += kRecordsInAPiece) {
    pieces.earliest.push_back(events.TimeAt(i));
  }
  pieces.read = [all = std::move(events)](std::size_t piece, EventList& out) {
    const std::size_t end = std::min((piece + 1) * kRecordsInAPiece, all.size());
    for (std::size_t i = piece * kRecordsInAPiece; i < end; ++i) {
      out.Add(all.TimeAt(i), all.RecordAt(i));
    }
  };
  return pieces;
}

void CpuStream::Add(RecordPieces source) {
  if (source.earliest.empty()) return;
  Rank rank = Rank{sources_.size()} << kPieceBits;
  for (const Ticks earliest : std::exchange(source.earliest, {})) {
    waiting_.push_back({earliest, rank++});
  }
  skips_repeats_ = skips_repeats_ || source.skips_repeats;
  sources_.push_back(std::move(source));
}

bool CpuStream::Fill(OpenBuffer& buffer) {
  if (!std::exchange(is_sorted_, true)) {
    std::ranges::sort(waiting_, std::greater(),
                      [](const Waiting& piece) { return std::pair(piece.earliest, piece.rank); });
  }
  while (true) {
    while (!waiting_.empty() && (open_.empty() || waiting_.back().earliest <= open_[0].time)) {
      OpenNextPiece();
    }
    if (open_.empty()) return false;
    const Open& first = open_[0];
    if (!skips_repeats_ || std::exchange(is_first_checked_, false) || !IsRepeat(first)) {
      if (!buffer.TryAdd(first.events->RecordAt(first.next), first.time)) {
        is_first_checked_ = true;
        return true;
      }
    }
    Advance();
  }
}

void CpuStream::OpenNextPiece() {
  const Rank rank = waiting_.back().rank;
  waiting_.pop_back();
  if (spare_.empty()) spare_.push_back(std::make_unique<EventList>());
  EventList& events = *spare_.back();
  events.Clear();
  sources_[rank >> kPieceBits].read(rank % (Rank{1} << kPieceBits), events);
  if (events.size() == 0) return;
  events.Sort();
  first_time_ = std::min(first_time_, events.TimeAt(0));
  open_.push_back({events.TimeAt(0), rank, 0, std::move(spare_.back())});
  spare_.pop_back();
  std::ranges::push_heap(open_, ComesAfter());
}

void CpuStream::Advance() {
  if (Open& first = open_[0]; ++first.next < first.events->size()) {
    first.time = first.events->TimeAt(first.next);
  } else {
    spare_.push_back(std::move(first.events));
    std::swap(first, open_.back());
    open_.pop_back();
  }
  SiftDown(open_, ComesAfter());
}

bool CpuStream::IsRepeat(const Open& first) {
  if (first.time != tied_time_) {
    const auto is_tied = [&](std::size_t at) {
      return at < open_.size() && open_[at].time == first.time;
    };
    if (!is_tied(1) && !is_tied(2)) return false;
    tied_time_ = first.time;
    tied_.clear();
    tied_bytes_.Clear();
  }
  tied_bytes_.Add(first.time, first.events->RecordAt(first.next));
  Copies& copies = tied_[AsText(tied_bytes_.RecordAt(tied_bytes_.size() - 1))];
  const std::size_t source = first.rank >> kPieceBits;
  if (std::exchange(copies.source, source) != source) copies.unmatched = copies.kept;
  const bool is_repeat = sources_[source].skips_repeats && copies.unmatched > 0;
  is_repeat ? --copies.unmatched : ++copies.kept;
  return is_repeat;
}

}  // namespace perfrec::etl
