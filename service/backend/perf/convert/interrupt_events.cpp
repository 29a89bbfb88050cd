#include "service/backend/perf/convert/interrupt_events.h"

#include <map>

#include "service/backend/perf/convert/packed_records.h"
#include "trace/etl/kernel_events.h"

namespace perfrec {
namespace {

void WriteDpcOrIsr(const Conversion& conversion, const etl::DpcIsrEvent& event,
                   etl::EventList& out) {
  if (event.entry_time >= conversion.span.start && conversion.span.Contains(event.time) &&
      !conversion.StopBetween(Lane::kInterrupts, event.entry_time, event.time)) {
    Encode(event, out);
  }
}

class PackedInterrupts {
 public:
  PackedInterrupts(Conversion& conversion, const LaneRecords& records)
      : conversion_(conversion), records_(records) {}

  void operator()(std::size_t piece, etl::EventList& out) {
    ReadPackedInterrupts(records_.PackedBlock(piece), calls_);
    for (const PackedInterrupt& call : calls_) {
      const auto end = static_cast<etl::Ticks>(call.end);
      const auto vector = static_cast<std::uint32_t>(call.vector);
      etl::DpcIsrEvent event{end, etl::hook::kDpc, end - static_cast<etl::Ticks>(call.nanoseconds)};
      if (call.is_hard == 0) {
        event.routine = conversion_.catalog.SoftirqRoutine(vector);
      } else {
        event.routine = HandlerOf(vector);
        event.hook = etl::hook::kIsr;
        event.vector = static_cast<std::uint16_t>(vector);
        event.claimed = call.claimed != 0;
      }
      WriteDpcOrIsr(conversion_, event, out);
    }
  }

 private:
  std::uint64_t HandlerOf(std::uint32_t irq) {
    const auto [known, is_new] = handlers_.try_emplace(irq);
    if (is_new) {
      const auto& names = conversion_.machine.interrupts;
      known->second = conversion_.catalog.InterruptRoutine(
          names.contains(irq) ? names.at(irq) : fmt::format("irq {}", irq));
    }
    return known->second;
  }

  Conversion& conversion_;
  const LaneRecords& records_;
  std::vector<PackedInterrupt> calls_;
  std::map<std::uint32_t, std::uint64_t> handlers_;
};

// Pairs the tracepoints at a handler's entry and exit.
class TracedInterrupts {
 public:
  TracedInterrupts(Conversion& conversion, const LaneRecords& records)
      : conversion_(conversion), records_(records) {}

  void operator()(std::size_t piece, etl::EventList& out) {
    records_.ForEachIn(piece, [&](const PerfRecord& record) { Add(record, out); });
  }

 private:
  void Add(const PerfRecord& record, etl::EventList& out) {
    CodeCatalog& catalog = conversion_.catalog;
    const auto number_at = [&](std::size_t offset) {
      return LoadAt<std::uint32_t>(record.TracepointData(), offset);
    };
    const auto close = [&](std::optional<etl::DpcIsrEvent>& event) {
      if (!event) return;
      event->time = record.time;
      WriteDpcOrIsr(conversion_, *event, out);
      event.reset();
    };
    if (softirq_entry_.Matches(record)) {
      dpc_ = {.hook = etl::hook::kDpc,
              .entry_time = record.time,
              .routine = catalog.SoftirqRoutine(number_at(vector_at_))};
    } else if (softirq_exit_.Matches(record)) {
      close(dpc_);
    } else if (irq_entry_.Matches(record)) {
      isr_ = {.hook = etl::hook::kIsr,
              .entry_time = record.time,
              .routine = catalog.InterruptRoutine(TracepointReader::LocatedText(record, name_at_)),
              .vector = static_cast<std::uint16_t>(number_at(irq_at_))};
    } else if (irq_exit_.Matches(record)) {
      if (isr_) isr_->claimed = number_at(result_at_) != 0;
      close(isr_);
    }
  }

  Conversion& conversion_;
  const LaneRecords& records_;
  const TracepointReader softirq_entry_{conversion_.machine, tracepoint::kSoftirqEntry};
  const TracepointReader softirq_exit_{conversion_.machine, tracepoint::kSoftirqExit};
  const TracepointReader irq_entry_{conversion_.machine, tracepoint::kIrqEntry};
  const TracepointReader irq_exit_{conversion_.machine, tracepoint::kIrqExit};
  const std::size_t vector_at_ = softirq_entry_.OffsetOf("vec");
  const std::size_t irq_at_ = irq_entry_.OffsetOf("irq");
  const std::size_t name_at_ = irq_entry_.OffsetOf("name");
  const std::size_t result_at_ = irq_exit_.OffsetOf("ret");
  // Neither softirqs nor interrupt handlers nest, so at most one of each is running.
  std::optional<etl::DpcIsrEvent> dpc_;
  std::optional<etl::DpcIsrEvent> isr_;
};

}  // namespace

PieceConverter InterruptConverter(Conversion& conversion, std::uint16_t cpu) {
  const LaneRecords& records = conversion.records.of(Lane::kInterrupts, cpu);
  if (records.packed_bytes() > 0) return PackedInterrupts(conversion, records);
  return TracedInterrupts(conversion, records);
}

}  // namespace perfrec
