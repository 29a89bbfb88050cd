#pragma once

#include <unordered_map>
#include <vector>

#include "service/backend/perf/convert/conversion.h"
#include "service/backend/perf/convert/packed_records.h"

namespace perfrec {

class SwitchConverter {
 public:
  explicit SwitchConverter(Conversion& conversion);

  // The CPU's samples must have been converted once.
  PieceConverter For(std::uint16_t cpu);

 private:
  class OfCpu;

  struct SwitchOut {
    etl::Ticks begin;
    Bytes chain;
    etl::Ticks resumed = etl::kAfterTrace;  // The stack belongs to the first wait to end after it.
  };

  void WriteStackOfResumed(TaskId task, etl::Ticks time, etl::EventList& out);

  std::vector<etl::Ticks> plain_from_;  // Each CPU's earlier switches go into batches.
  std::vector<PackedSwitch> unpacked_;  // It is room for one block's.
  Conversion& conversion_;
  std::unordered_map<std::uint32_t, std::vector<SwitchOut>> stacks_;  // By tid.
};

}  // namespace perfrec
