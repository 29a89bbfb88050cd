#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "trace/analysis/load/sample_batch.h"
#include "trace/analysis/load/span_finder.h"
#include "trace/analysis/load/switch_loader.h"
#include "trace/etl/event_list.h"
#include "trace/etl/reader.h"

namespace perfrec {

// Gives the part that a record belongs to, if that is one of the lists in Trace.
TraceParts PartOf(etl::Hook id);

// What a few buffers hold. Decoding them needs nothing from the others, so any thread can do it.
// Only the events that come by the million are decoded here. All lists are in file order.
class DecodedBatch {
 public:
  DecodedBatch(Bytes file, TraceParts parts) : scheduler(file), parts_(parts) {}

  // Replaces what the batch held. The reader's bytes must last until the batch has been used.
  // It stops at more records than real buffers have, and `has_more` then asks for another call.
  void Decode(etl::Reader& reader);

  // A record at the front that has no time of its own has this one. It stands for the last_time of
  // the batch before.
  static constexpr etl::Ticks kTimeBefore = etl::kBeforeTrace;

  bool has_more = false;
  std::uint64_t records = 0;
  etl::Ticks last_time = kTimeBefore;
  TickSpan extent;
  SpanFinder spans;
  std::vector<EventRow> events;  // Their kinds are indexes into `examples`.
  std::vector<etl::Record> examples;
  SampleBatch sampled;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> tids_and_pids;  // Stacks give these.
  SchedulerBatch scheduler;
  std::vector<DpcIsr> dpcs;
  std::vector<DpcIsr> isrs;
  std::vector<etl::Record> others;

 private:
  void Clear();
  void Add(const etl::Record& record, const etl::Reader& reader);
  bool AddFrequent(const etl::Record& record, const etl::LogHeader& header);
  void AddStack(const etl::StackEvent& stack, const etl::Record& record);
  void AddRow(const etl::Record& record, const etl::Reader& reader);
  etl::Record Lasting(const etl::Record& record, const etl::Reader& reader);

  TraceParts parts_;
  etl::EventList copies_;  // The reader expands each compressed buffer in the same place.
  NumberCache example_of_hook_;
  std::array<std::uint32_t, 61> recent_tids_{};
};

}  // namespace perfrec
