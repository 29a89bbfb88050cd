#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "trace/merge/merge.h"
#include "trace/merge/placed_records.h"

namespace perfrec::etl {

// What a capture takes from a detail ring: wake-ups, file I/O and stacks. ETW walks the stack of a
// switch only for a session that logs the switch, and each session stamps its own copy. So the
// detail's switches are left out, and their stacks go to the same switches in the main ring.
class DetailEvents {
 public:
  struct Counts {
    std::size_t wake_ups = 0;
    std::size_t switches = 0;  // Those that bring in an idle thread don't count.
    std::size_t switches_in_ring = 0;
    std::size_t stacks = 0;
  };

  DetailEvents() = default;

  // Throws if either file is no trace.
  DetailEvents(const DetailInput& detail, Bytes ring);

  // Write these after the ring's events, since a stack must follow its event.
  EventList TakeCpu(std::uint16_t cpu) { return records_.TakeCpu(cpu); }

  const Counts& counts() const { return counts_; }
  std::size_t largest_record() const { return largest_record_; }

 private:
  void Add(Place place, Bytes whole);
  void AddStack(const Record& record, Ticks until);

  PlacedRecords records_;
  Counts counts_;
  std::size_t largest_record_ = 0;
  std::set<Ticks> wake_up_times_;
  // The ring's time of each switch, by the detail's time and the new thread.
  std::map<std::pair<Ticks, std::uint32_t>, Ticks> switch_times_;
};

}  // namespace perfrec::etl
