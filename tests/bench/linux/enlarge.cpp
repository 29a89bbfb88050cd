#include "tests/bench/linux/enlarge.h"

#include <map>

#include "trace/etl/event_schema.h"
#include "trace/etl/reader.h"
#include "trace/etl/record_edits.h"
#include "trace/etl/writer.h"

namespace perfrec {
namespace {

// These begin with a time of their own: that of a stack's event, or of a routine's entry.
bool BeginsWithTime(const etl::Record& record) {
  return record.hook == etl::hook::kStack || record.hook == etl::hook::kKernelStackKey ||
         record.hook == etl::hook::kUserStackKey || record.hook == etl::hook::kSwitchBatch ||
         etl::DecodeRoutine(record) || etl::DecodeHardFault(record);
}

void AddLater(const etl::EventList& events, etl::Ticks by, etl::EventList& out) {
  std::string whole;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const etl::Record record = etl::RecordIn(events.RecordAt(i));
    whole = AsText(record.whole);
    if (BeginsWithTime(record)) {
      etl::StoreAt(whole, whole.size() - record.payload.size(),
                   LoadAt<etl::Ticks>(record.payload, 0) + by);
    }
    etl::AddWithTime(AsBytes(whole), events.TimeAt(i) + by, out);
  }
}

}  // namespace

// What names things, such as a process's start and the rundowns, is there only once.
void WriteEnlarged(Bytes trace, std::uint64_t times, File& output) {
  etl::Reader reader(trace);
  etl::LogHeader header = reader.header();
  std::map<std::uint16_t, etl::EventList> repeated;
  std::map<std::uint16_t, etl::EventList> once;
  etl::TickRange span;
  while (const etl::Record* const record = reader.Next()) {
    if (record->hook == etl::hook::kLogHeader || record->kind == etl::HeaderKind::kMessage ||
        record->time < header.start_ticks) {
      continue;
    }
    const bool is_event = etl::RoleOf(*record) == etl::Role::kEvent;
    (is_event ? repeated : once)[record->cpu].Add(record->time, record->whole);
    if (is_event) span.Include(record->time);
  }
  const etl::Ticks period = span.last - span.first + 1;
  header.buffer_size = 2 * etl::Writer::kDefaultBufferSize;
  etl::Writer writer(output, header, 0);
  for (auto& [cpu, events] : once) writer.Add(cpu, std::move(events));
  for (const auto& each : repeated) {
    etl::RecordPieces copies{
        .read = [&events = each.second, period](std::size_t copy, etl::EventList& out) {
          AddLater(events, static_cast<etl::Ticks>(copy) * period, out);
        }};
    for (etl::Ticks time = span.first; copies.earliest.size() < times; time += period) {
      copies.earliest.push_back(time);
    }
    writer.Add(each.first, std::move(copies));
  }
  writer.Finish();
}

}  // namespace perfrec
