#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "trace/etl/event_list.h"
#include "trace/etl/record_edits.h"

namespace perfrec::etl {

struct Place {
  Ticks time = kBeforeTrace;
  std::uint16_t cpu = 0;
};

// Records for all CPUs that wait to be written. Those of one place keep their order.
class PlacedRecords {
 public:
  void Add(Place place, Bytes whole) { AddWithTime(whole, place.time, by_cpu_[place.cpu]); }
  EventList TakeCpu(std::uint16_t cpu) { return std::exchange(by_cpu_[cpu], {}); }

 private:
  std::map<std::uint16_t, EventList> by_cpu_;
};

}  // namespace perfrec::etl
