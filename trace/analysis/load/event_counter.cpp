#include "trace/analysis/load/loaders.h"
#include "trace/etl/event_schema.h"
#include "trace/etl/tracelogging.h"

namespace perfrec {
namespace {

// Names are no guide, since a provider may call itself anything.
EventKind::Origin EventOriginOf(const etl::Record& record) {
  using enum EventKind::Origin;
  if (record.kind == etl::HeaderKind::kKernel || record.hook != etl::hook::kNone) return kKernel;
  const bool is_known = etl::FindSchema(record).provider != nullptr;
  return is_known || record.provider == etl::kPerfrecProvider ? kMetadata : kOther;
}

}  // namespace

void EventCounter::Add(DecodedBatch& batch) {
  std::vector<std::uint32_t> kinds;
  kinds.reserve(batch.examples.size());
  for (const etl::Record& example : batch.examples) kinds.push_back(KindOf(example));
  for (EventRow& row : batch.events) row.kind = kinds[row.kind];
  trace_.events.insert(trace_.events.end(), batch.events.begin(), batch.events.end());
}

std::uint32_t EventCounter::KindOf(const etl::Record& record) {
  std::uint32_t& slot = SlotOf(record);
  if (slot == 0) {
    const bool has_hook = record.kind == etl::HeaderKind::kKernel;
    trace_.event_kinds.push_back({etl::NameOf(record), has_hook ? "" : ToString(record.provider),
                                  EventOriginOf(record), has_hook ? record.hook : etl::hook::kNone,
                                  record.id, record.opcode, record.version});
    slot = static_cast<std::uint32_t>(trace_.event_kinds.size());
    lookups_.push_back({slot - 1, record.provider, etl::EventKeyOf(record)});
    Rename(lookups_.back());
  }
  return slot - 1;
}

void EventCounter::Finish() {
  for (const Lookup& lookup : lookups_) Rename(lookup);
}

void EventCounter::Rename(const Lookup& lookup) {
  EventKind& kind = trace_.event_kinds[lookup.kind];
  if (lookup.key) {
    trace_.metadata.Rename(*lookup.key, kind.name);
  } else if (kind.name.provider == kind.guid) {
    trace_.metadata.RenameProvider(lookup.provider, kind.name);
  }
}

std::uint32_t& EventCounter::SlotOf(const etl::Record& record) {
  if (record.kind == etl::HeaderKind::kKernel) {
    return by_hook_[std::uint32_t{record.version} << 16 | record.hook];
  }
  // An event from EventWriteString has the numbers of a manifest's event 0, but not its schema.
  const bool has_key = etl::EventKeyOf(record).has_value();
  auto& by_name = by_provider_[{record.provider, record.kind, record.id, record.opcode,
                                record.version, has_key}];
  const std::string_view name = etl::EventNameOf(record);
  const auto known = by_name.find(name);
  return known != by_name.end() ? known->second : by_name[std::string(name)];
}

}  // namespace perfrec
