#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "common/model/kernel_flags.h"
#include "trace/analysis/estimates.h"
#include "trace/analysis/events.h"
#include "trace/analysis/identities.h"
#include "trace/analysis/name_pool.h"
#include "trace/analysis/stacks.h"
#include "trace/etl/event_metadata.h"
#include "trace/etl/event_names.h"
#include "trace/etl/io_events.h"
#include "trace/etl/log_header.h"
#include "trace/etl/machine_state.h"
#include "trace/etl/perfrec_events.h"

namespace perfrec {

// The kinds of event to load. Identities, marks and the configuration are always loaded.
using TraceParts = std::uint64_t;
namespace part {
inline constexpr TraceParts kEvents = 1 << 0;  // A row for every record.
inline constexpr TraceParts kSamples = 1 << 1;
inline constexpr TraceParts kSwitches = 1 << 2;
inline constexpr TraceParts kDpcIsr = 1 << 3;
inline constexpr TraceParts kDisk = 1 << 4;
inline constexpr TraceParts kFaults = 1 << 5;
inline constexpr TraceParts kFileIo = 1 << 6;
// These two need kSwitches, which tells what thread was running.
inline constexpr TraceParts kReadyThreads = 1 << 7;
inline constexpr TraceParts kSystemCalls = 1 << 8;
inline constexpr TraceParts kWaitStacks = 1 << 9;  // Of switches, wakers and blocked threads.
// With this, a trace of very many switches and ReadyThread events gets only its latest ones, and
// CompleteFrom says from when. So their cost stays in proportion to the rest of the trace.
inline constexpr TraceParts kLatestSwitchesOnly = 1 << 10;
// With this, no event gets its stack, which saves most of the time that samples take.
inline constexpr TraceParts kWithoutStacks = 1 << 11;
// With this, kEvents leaves out the records that have the kernel's header.
inline constexpr TraceParts kWithoutKernelRows = 1 << 12;
// TableTypes() gives this bit and the higher ones to the tables that load their own events.
inline constexpr TraceParts kFirstOfTables = 1 << 13;
inline constexpr TraceParts kAll = ~(kLatestSwitchesOnly | kWithoutStacks | kWithoutKernelRows);
}  // namespace part

// Its times are seconds from the trace's start. `from` is inside the range, and `to` is not.
struct TimeRange {
  std::optional<double> from;
  std::optional<double> to;
};

struct EventKind {
  enum class Origin : std::uint8_t { kKernel, kMetadata, kOther };  // Metadata describes the trace.

  etl::EventName name;
  std::string guid;  // It is the provider's, and is empty if the record's header holds none.
  Origin origin = Origin::kOther;
  etl::Hook hook = etl::hook::kNone;  // It is set only if the record's header holds one.
  std::uint16_t id = 0;
  std::uint8_t opcode = 0;
  std::uint8_t version = 0;

  bool IsOfOtherProvider() const { return origin == Origin::kOther; }
};

struct SamplingInterval {
  etl::Ticks begin;
  double milliseconds;
};

struct ConfigItem {
  std::string section;
  std::string name;
  std::string value;
  auto operator<=>(const ConfigItem&) const = default;
};

struct Trace;

// Loads and holds events that only one table reads, so that they need no list in Trace.
class TableLoader {
 public:
  virtual ~TableLoader() = default;

  // Gets the table's records in file order.
  virtual void Add(const etl::Record& record, Trace& trace) = 0;

  // Runs once the trace's identities and its own lists are complete.
  virtual void Finish(Trace& trace) = 0;
};

// A whole trace, read once and ready for queries. Each list is in time order, unless its
// comment says otherwise.
struct Trace {
  etl::LogHeader header;
  std::vector<std::string> warnings;
  etl::Damage source_damage;  // The files that it was merged or redacted from had this.
  std::uint64_t records = 0;
  KernelFlags stated_flags = 0;    // The trace says that these were on. Others may have been too.
  std::optional<Trigger> trigger;  // Only a capture of perfrec's has one.
  std::vector<ConfigItem> configuration;
  Identities identities;
  StackPool stacks;
  NamePool names;

  etl::EventMetadata metadata;  // It is always loaded.
  std::vector<EventKind> event_kinds;
  std::deque<EventRow> events;  // In file order.
  std::deque<Sample> samples;
  std::vector<SamplingInterval> intervals;
  // These three are sorted by CPU, and then by time.
  std::deque<CSwitch> switches;
  std::deque<DpcIsr> dpcs;
  std::deque<DpcIsr> isrs;
  std::deque<ReadyThread> ready_threads;
  std::vector<ThreadChange> thread_changes;  // They are loaded with the switches.
  std::deque<DiskIo> disk_ios;
  std::deque<HardFault> faults;
  std::deque<FileOperation> file_ios;
  std::deque<SystemCall> system_calls;
  std::vector<BlockedStack> blocked_stacks;
  std::vector<WmiOperation> wmi_operations;
  std::vector<etl::MarkEvent> marks;
  std::vector<etl::MachineState> states;  // Most of them are older than the trace's events.
  std::vector<TickSpan> hold_ups;         // In these spans, the service's watcher couldn't run.
  std::map<std::string_view, std::unique_ptr<TableLoader>> table_loaders;  // By the table's name.

  TickSpan extent;    // Holds every record.
  TickSpan recorded;  // From the first event to the last, rundowns aside.
  // Before these times, a ring has overwritten the events of some CPUs. The second one counts for
  // the kernel flags that the map lacks.
  std::map<std::string, etl::Ticks, std::less<>> flag_complete_from;
  etl::Ticks complete_from = etl::kBeforeTrace;
  // The kernel flags that were turned off at these times, as those of the detail ring are.
  std::map<std::string, etl::Ticks, std::less<>> flag_complete_until;
  std::vector<etl::ShedEvent> sheds;
  std::vector<etl::WindowEvent> windows;                    // In file order.
  std::map<std::string, Estimates, std::less<>> estimates;  // By the flag that was thinned.
  // In these spans the sampler ran, and no sample was overwritten. Pauses and sleep lie between.
  std::vector<TickSpan> sampled;
  // The trace has no idle sample and far too few others, as when a tool has filtered it.
  bool samples_only_some_processes = false;

  // The span to tell a user, which for a trace without kernel events is that of its records.
  TickSpan Covered() const { return recorded.empty() ? extent : recorded; }

  // These give the last span in which no event of that kernel flag was overwritten or shed.
  etl::Ticks CompleteFrom(std::string_view flag) const;
  etl::Ticks CompleteUntil(std::string_view flag) const;
  TickSpan CompleteSpan(std::string_view flag) const;

  // Whoever adds up the events of a kernel flag must weigh them by this.
  const Estimates& EstimatesOf(std::string_view flag) const;

  // The time of all CPUs together while the sampler ran: what a full set of samples would weigh.
  double SampledCpuMs(const TickSpan& span) const;

  double WeightMs(const Sample& sample) const {
    return (intervals.size() == 1 ? intervals.data() : LatestAt(intervals, sample.time))
        ->milliseconds;
  }
  Location Locate(const Sample& sample) const {
    return identities.Locate(identities.thread(sample.thread).process, sample.address, sample.time);
  }
  Location LocateInKernel(std::uint64_t address, etl::Ticks time) const {
    return identities.Locate(Identities::kIdleProcess, address, time);
  }
  bool InKernel(const Sample& sample) const {
    return etl::IsKernelAddress(sample.address, header.pointer_size);
  }

  // Finds the thread from the context switches.
  ThreadIndex RunningOn(std::uint16_t cpu, etl::Ticks time) const;

  // Finds the DPC or ISR that was running, or null. It skips the sampler's own interrupt.
  static const DpcIsr* DpcIsrAt(const std::deque<DpcIsr>& events, std::uint16_t cpu,
                                etl::Ticks time);

  double Seconds(etl::Ticks duration) const {
    return static_cast<double>(duration) / static_cast<double>(header.ticks_per_second);
  }
  double Seconds(const TickSpan& span) const { return Seconds(span.size()); }

  // The reverse of header.SecondsOf.
  etl::Ticks TicksAt(double seconds) const;

  // These convert between the wall clock and the seconds from the trace's start.
  WallTime TimeAt(double seconds) const;
  double SecondsAt(WallTime time) const;
};

// An open end of the range lies before, or after, every event.
TickSpan TicksOf(const Trace& trace, const TimeRange& range);

// Throws a usage Error if the range lies wholly outside the trace, or is empty.
void CheckRange(const Trace& trace, const TimeRange& range);

// Gives a text such as "0.027 to 17.073 s".
std::string CoveredSeconds(const Trace& trace);

// Gives the same span on the wall clock.
std::string CoveredTimes(const Trace& trace);

// Gives a sentence on which of that flag's figures in `span` are estimates. It is empty if none is.
std::string DescribeEstimates(const Trace& trace, std::string_view flag, const TickSpan& span);

struct LoadOptions {
  TraceParts parts = part::kAll;
  std::function<void(std::uint64_t bytes_done)> progress;
  unsigned threads = 0;  // With 0 it suits the CPUs and the file. The result is the same.
};

Trace LoadTrace(Bytes file, const LoadOptions& options = {});

// For a trace of `size` bytes that is in no file. `write` must give its sink whole buffers.
Trace LoadTrace(const std::function<void(const std::function<void(Bytes)>& sink)>& write,
                std::uint64_t size, const LoadOptions& options);

// `path` is an .etl file, or an archive that holds one.
Trace LoadTrace(const Path& path, const LoadOptions& options = {});

}  // namespace perfrec
