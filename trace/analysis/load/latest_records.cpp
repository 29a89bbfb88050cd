#include "trace/analysis/load/latest_records.h"

#include <iterator>
#include <ranges>
#include <set>
#include <utility>

namespace perfrec {

void LatestRecords::BeginRun(const etl::Record& record) {
  // A run costs about as much as this many events, which matters only if a file has tiny ones.
  constexpr std::size_t kEventsOfAnEmptyRun = 2;
  const std::size_t like_the_last = runs_.empty() ? 0 : runs_.back().offsets.size();
  runs_.push_back({record.cpu, record.time, record.time,
                   IsInFile(record) ? record.whole.data() : nullptr, kEventsOfAnEmptyRun});
  runs_.back().offsets.reserve(like_the_last);
  events_ += kEventsOfAnEmptyRun;
}

void LatestRecords::Take(LatestRecords& more) {
  std::ranges::move(std::exchange(more.runs_, {}), std::back_inserter(runs_));
  events_ += std::exchange(more.events_, 0);
}

void LatestRecords::Keep(std::size_t most) {
  if (events_ <= most) return;
  std::ranges::stable_sort(runs_, {}, &Run::last);
  std::set<std::uint16_t> cpus;
  std::vector<Run> kept;
  events_ = 0;
  for (Run& run : std::views::reverse(runs_)) {
    const bool is_last_of_cpu = cpus.insert(run.cpu).second;
    if (events_ >= most) complete_from_ = std::max(complete_from_, run.last + 1);
    // A CPU's last switch tells what it has been running ever since.
    if (run.last < complete_from_ && !is_last_of_cpu) continue;
    if (run.last >= complete_from_) events_ += run.events;
    kept.push_back(std::move(run));
  }
  runs_.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

void LatestRecords::ForEach(const std::function<void(const etl::Record&)>& visit) {
  std::ranges::stable_sort(runs_, {}, [](const Run& run) { return std::pair(run.cpu, run.first); });
  etl::Record record;
  for (const Run& run : std::exchange(runs_, {})) {
    const Bytes bytes = run.base == nullptr
                            ? AsBytes(run.copies)
                            : file_.subspan(static_cast<std::size_t>(run.base - file_.data()));
    record.cpu = run.cpu;
    for (const std::uint32_t offset : run.offsets) {
      if (ParseRecord(bytes.subspan(offset), record)) visit(record);
    }
  }
}

}  // namespace perfrec
