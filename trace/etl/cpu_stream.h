#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "trace/etl/buffer_writer.h"
#include "trace/etl/event_list.h"

namespace perfrec::etl {

// Some of one CPU's records, in small pieces that are read only when their time has come.
struct RecordPieces {
  // For each piece, a time that none of its records lies before. They are read in this order.
  std::vector<Ticks> earliest;
  std::function<void(std::size_t piece, EventList& out)> read;
  // Leaves out the records that an earlier source has too. One that it has twice stays twice.
  bool skips_repeats = false;
};

RecordPieces PiecesOf(EventList events);

// Puts one CPU's records in time order. Among equal times, earlier sources and pieces come first.
// It holds only the pieces that overlap in time.
class CpuStream {
 public:
  // All sources come before the first Fill.
  void Add(RecordPieces source);

  // Adds records until the buffer is full, and returns false if there are none left.
  bool Fill(OpenBuffer& buffer);

  Ticks first_time() const { return first_time_; }  // It is known after the first Fill.

 private:
  using Rank = std::uint64_t;  // The source's index, followed by the piece's.
  static constexpr int kPieceBits = 40;

  struct Waiting {
    Ticks earliest;
    Rank rank;
  };
  struct Open {
    Ticks time;  // That of the next record.
    Rank rank;
    std::size_t next;
    std::unique_ptr<EventList> events;
  };
  struct ComesAfter {
    bool operator()(const Open& a, const Open& b) const {
      return a.time != b.time ? a.time > b.time : a.rank > b.rank;
    }
  };
  struct Copies {
    std::size_t kept = 0;
    std::size_t source = 0;     // The latest that had the record.
    std::size_t unmatched = 0;  // That source may still repeat this many.
  };

  void OpenNextPiece();
  void Advance();
  bool IsRepeat(const Open& first);

  std::vector<RecordPieces> sources_;
  std::vector<Waiting> waiting_;  // Once they are sorted, the next one is the last.
  bool is_sorted_ = false;
  std::vector<Open> open_;  // A heap, whose first has the next record.
  std::vector<std::unique_ptr<EventList>> spare_;
  Ticks first_time_ = kAfterTrace;

  bool skips_repeats_ = false;
  bool is_first_checked_ = false;  // The next record is no repeat, but didn't fit the last buffer.
  // The records of the latest time at which several pieces had some.
  Ticks tied_time_ = kBeforeTrace;
  EventList tied_bytes_;
  std::map<std::string_view, Copies> tied_;
};

}  // namespace perfrec::etl
