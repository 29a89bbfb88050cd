#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "trace/etl/record.h"

namespace perfrec {

// Notes where records lie, and forgets the oldest. So only the latest need ever be decoded.
class LatestRecords {
 public:
  explicit LatestRecords(Bytes file) : file_(file) {}

  // Takes records in file order. Each stands for so many events.
  void Add(const etl::Record& record, std::size_t events) {
    if (runs_.empty() || !Continues(runs_.back(), record)) BeginRun(record);
    Run& run = runs_.back();
    if (run.base == nullptr) {
      run.offsets.push_back(static_cast<std::uint32_t>(run.copies.size()));
      run.copies += AsText(record.whole);
    } else {
      run.offsets.push_back(static_cast<std::uint32_t>(record.whole.data() - run.base));
    }
    run.last = std::max(run.last, record.time);
    run.events += events;
    events_ += events;
  }

  // Takes the records of `more`, which come later in the same file, and empties it.
  void Take(LatestRecords& more);

  std::size_t events() const { return events_; }

  // Forgets the oldest records, until about `most` events are left.
  void Keep(std::size_t most);

  // It has forgotten no record of this time or a later one.
  etl::Ticks complete_from() const { return complete_from_; }

  // Visits the records by CPU and time. Some are older than complete_from(), and among those are
  // the last ones of each CPU.
  void ForEach(const std::function<void(const etl::Record&)>& visit);

 private:
  static constexpr std::size_t kEventsInRun = 512;
  static constexpr std::ptrdiff_t kLongestRunBytes = 1 << 20;

  // Some consecutive records of one CPU. They lie in the file, unless that is compressed.
  struct Run {
    std::uint16_t cpu;
    etl::Ticks first;
    etl::Ticks last;
    const std::byte* base;
    std::size_t events = 0;
    std::vector<std::uint32_t> offsets;
    std::string copies;
  };

  bool IsInFile(const etl::Record& record) const {
    return !std::less()(record.whole.data(), file_.data()) &&
           std::less()(record.whole.data(), file_.data() + file_.size());
  }
  bool Continues(const Run& run, const etl::Record& record) const {
    return run.cpu == record.cpu && run.events < kEventsInRun && record.time >= run.last &&
           (IsInFile(record)
                ? run.base != nullptr && record.whole.data() - run.base < kLongestRunBytes
                : run.base == nullptr);
  }
  void BeginRun(const etl::Record& record);

  const Bytes file_;
  std::vector<Run> runs_;
  std::size_t events_ = 0;
  etl::Ticks complete_from_ = etl::kBeforeTrace;
};

}  // namespace perfrec
