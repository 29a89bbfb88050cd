#include "trace/analysis/load/decoded_batch.h"

#include "trace/analysis/load/loaders.h"
#include "trace/etl/possible_time.h"

namespace perfrec {

TraceParts PartOf(etl::Hook id) {
  namespace hook = etl::hook;
  const auto within = [id](etl::Hook first, etl::Hook last) { return id >= first && id <= last; };
  // The samples also tell which ISR is the sampler's own.
  if (id == hook::kSample) return part::kSamples | part::kDpcIsr;
  if (within(hook::kContextSwitch, hook::kSwitchBatch)) return part::kSwitches;
  if (within(hook::kThreadedDpc, hook::kTimerDpc) || id == hook::kMessageIsr) return part::kDpcIsr;
  if (within(hook::kDiskRead, hook::kDiskFlushIssued)) return part::kDisk;
  if (id == hook::kHardFault) return part::kFaults;
  if (id == hook::kReadyThread) return part::kReadyThreads;
  if (within(hook::kSystemCallEnter, hook::kSystemCallExit)) return part::kSystemCalls;
  return within(hook::kFileCreate, hook::kFileNotify) ? part::kFileIo : 0;
}

void DecodedBatch::Decode(etl::Reader& reader) {
  constexpr std::uint64_t kMostRecords = 1 << 16;
  Clear();
  while (const etl::Record* const record = records < kMostRecords ? reader.Next() : nullptr) {
    Add(*record, reader);
  }
  has_more = records == kMostRecords;
}

void DecodedBatch::Clear() {
  records = 0;
  last_time = kTimeBefore;
  extent = {};
  spans = {};
  sampled.Clear();
  events.clear();
  examples.clear();
  tids_and_pids.clear();
  dpcs.clear();
  isrs.clear();
  others.clear();
  copies_.Clear();
  example_of_hook_ = {};
  recent_tids_ = {};
}

void DecodedBatch::Add(const etl::Record& record, const etl::Reader& reader) {
  ++records;
  last_time = record.time;
  if ((parts_ & part::kEvents) != 0) AddRow(record, reader);
  if (etl::IsPossibleTime(record.time)) {
    extent.Include(record.time);
    const TraceParts part = PartOf(record.hook);
    if (part != 0) spans.Add(record, part);
    if ((part != 0 && (part & parts_) == 0) || AddFrequent(record, reader.header())) return;
  } else if (record.kind != etl::HeaderKind::kMessage) {
    return;
  }
  others.push_back(Lasting(record, reader));
}

bool DecodedBatch::AddFrequent(const etl::Record& record, const etl::LogHeader& header) {
  if (SchedulerBatch::Takes(record)) {
    if ((parts_ & part::kLatestSwitchesOnly) != 0) {
      scheduler.Postpone(record);
    } else {
      scheduler.Decode(record, header.os_build);
    }
  } else if (const auto sample = etl::DecodeSample(record)) {
    sampled.samples.push_back({.time = sample->time,
                               .address = sample->address,
                               .thread = sample->tid,
                               .cpu = record.cpu,
                               .in_dpc = sample->in_dpc,
                               .in_isr = sample->in_isr});
  } else if (const auto run = etl::DecodeRoutine(record)) {
    const auto elapsed = std::min(ElapsedSince(run->entry_time, run->time), DpcIsr::kLongest);
    (run->IsIsr() ? isrs : dpcs)
        .push_back({run->time, run->routine, static_cast<std::uint64_t>(elapsed) & DpcIsr::kLongest,
                    record.cpu, false, run->hook == etl::hook::kThreadedDpc});
  } else if (const auto stack = etl::DecodeStack(record)) {
    AddStack(*stack, record);
  } else {
    return false;
  }
  return true;
}

void DecodedBatch::AddStack(const etl::StackEvent& stack, const etl::Record& record) {
  if ((parts_ & (part::kSamples | part::kWaitStacks)) != 0 &&
      (parts_ & part::kWithoutStacks) == 0) {
    sampled.AddStack(stack, record);
  }
  if (std::exchange(recent_tids_[stack.tid % recent_tids_.size()], stack.tid) != stack.tid) {
    tids_and_pids.emplace_back(stack.tid, stack.pid);
  }
}

void DecodedBatch::AddRow(const etl::Record& record, const etl::Reader& reader) {
  const bool is_kernels = record.kind == etl::HeaderKind::kKernel;
  if (is_kernels && (parts_ & part::kWithoutKernelRows) != 0) return;
  const auto add_example = [&] {
    examples.push_back(Lasting(record, reader));
    return static_cast<std::uint32_t>(examples.size() - 1);
  };
  const std::uint32_t example =
      is_kernels
          ? example_of_hook_.Get(std::uint32_t{record.version} << 16 | record.hook, add_example)
          : add_example();
  events.push_back(
      {record.time, example, static_cast<std::uint16_t>(record.whole.size()), record.cpu});
}

etl::Record DecodedBatch::Lasting(const etl::Record& record, const etl::Reader& reader) {
  etl::Record lasting = record;
  if ((LoadAt<etl::BufferHeader>(reader.buffer(), 0).flags & etl::kBufferCompressed) != 0) {
    copies_.Add(record.time, record.whole);
    ParseRecord(copies_.RecordAt(copies_.size() - 1), lasting);
  }
  return lasting;
}

}  // namespace perfrec
