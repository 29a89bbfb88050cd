// The Linux backend. Its ring is a set of lanes that overwrite themselves, and are read only for a
// snapshot.

#include <malloc.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "common/base/background_work.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "service/backend/backend.h"
#include "service/backend/marks.h"
#include "service/backend/perf/convert/convert.h"
#include "service/backend/perf/detail_lanes.h"
#include "service/backend/perf/kallsyms_copy.h"
#include "service/backend/perf/lane_meter.h"
#include "service/backend/perf/snapshot_files.h"

namespace perfrec {
namespace {

constexpr std::size_t kChangesRemembered = 1000;

// Each CPU takes a dozen descriptors, and the usual soft limit is 1024.
void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::vector<std::string> UnsupportedSettings(const RingSettings& settings) {
  std::vector<std::string> problems;
  if (const KernelFlags flags = settings.flags & ~SupportedKernelFlags()) {
    problems.push_back(
        fmt::format("Not recording {}: unsupported on Linux; `perfctl providers --kernel` lists "
                    "the flags that it has",
                    Join(KernelFlagNames(flags), ", ")));
  }
  StackWalks walks = settings.stack_walks;
  for (const std::uint16_t supported : SupportedStackWalks()) walks.erase(supported);
  if (!walks.empty()) {
    problems.push_back(
        fmt::format("No stacks for {}: unsupported on Linux", SpellStackWalks(walks)));
  }
  if (!settings.providers.empty()) {
    problems.emplace_back(
        "Not recording any [provider.NAME]: user-mode providers are for Windows only");
  }
  return problems;
}

// The snapshot is whole without them, so a failure is only logged.
void SaveThreadStacks(const Path& folder) {
  try {
    WriteFileAtomically(folder / kThreadStacksFile, ToJson(ReadThreadStacks()));
  } catch (const std::exception& error) {
    spdlog::warn("The capture lacks the stacks of waiting threads: {}", Printable(error.what()));
  }
}

class PerfRing final : public Ring {
 public:
  explicit PerfRing(const RingSettings& settings) : settings_(settings) {
    RaiseDescriptorLimit();
    // Left to adapt, the allocator would keep a snapshot's large blocks for good.
    mallopt(M_MMAP_THRESHOLD, 512 * kKiB);
    SetUpLanes();
    if (set_.flags() != 0) earlier_rundown_ = ToJson(TakeRundown({settings.command_lines}));
    // A snapshot copies this file, which has no size until it is read. A guess would not do: on a
    // full disk, one that is too high removes captures, and one that is too low loses the symbols.
    kallsyms_bytes_ =
        KernelAddressesAreVisible() ? kallsyms_.Text(DescribeMachine().bpf_functions).size() : 0;
    rundown_bytes_ = 2 * earlier_rundown_.size();
  }

  RingStatus Status() override {
    const std::shared_lock lock(mutex_);
    RingStatus status{.flags = FlagsInForce(),
                      .problems = problems_,
                      .disk_bytes_needed = kallsyms_bytes_ + rundown_bytes_};
    if (set_.warning()) status.warnings.push_back(*set_.warning());
    if (cpus_.size() < most_cpus_) {
      status.warnings.push_back(
          fmt::format("{} of {} CPUs went offline, and their events with them",
                      most_cpus_ - cpus_.size(), most_cpus_));
    }
    for (const auto& [lane, open] : set_.lanes()) {
      status.bytes += open->setup().size * open->rings();
      status.disk_bytes_needed += open->BytesHeld();
      if (lane == Lane::kSamples) status.seconds = open->SecondsOfRoom();
    }
    return status;
  }

  void Maintain() override {
    LaneSet::Lanes retired;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;
    if (OnlineCpus() != cpus_) retired = SetUpLanes();
    for (const auto& [lane, open] : set_.lanes()) open->DropOverwrittenInheritance();
  }

  void Apply(const RingSettings& settings) override {
    // They are closed after the lock is released, so as not to delay a snapshot.
    LaneSet::Lanes retired;
    const std::scoped_lock lock(mutex_);
    const KernelFlags before = FlagsInForce();
    const RingSettings old = std::exchange(settings_, settings);
    retired = SetUpLanes();
    NoteChanges(old, before);
    if (set_.flags() != 0 &&
        (earlier_rundown_.empty() || (old.command_lines && !settings.command_lines))) {
      earlier_rundown_ = ToJson(TakeRundown({settings.command_lines}));
    }
  }

  // A lane that is resized keeps the newest of its records that fit.
  bool IsEmptiedBy(const RingSettings& /*settings*/) override { return false; }

  RingLoad Load() override {
    const std::shared_lock lock(mutex_);
    return meter_.Measure(set_);
  }

  std::vector<EventLoad> Surges() override {
    const std::shared_lock lock(mutex_);
    return meter_.FindSurges(set_);
  }

  void CloseFlags(KernelFlags flags) override {
    const std::shared_lock lock(mutex_);
    set_.Close(flags);
  }

  std::optional<std::uint32_t> CountEvents(KernelFlags flags) override {
    const auto* const lane =
        std::ranges::find_if(kEventLanes, [flags](Lane each) { return FlagsOf(each, flags) != 0; });
    const auto count = lane != kEventLanes.end() ? LaneCounter().Of(*lane) : std::nullopt;
    return count ? std::optional(static_cast<std::uint32_t>(count->events)) : std::nullopt;
  }

  etl::Ticks Now() override { return SteadyNow().time_since_epoch().count(); }
  etl::Ticks TicksPerSecond() override { return Duration::period::den; }
  DetailRing* detail() override { return detail_.get(); }

  std::vector<LoggerInfo> DescribeLanes() {
    const std::shared_lock lock(mutex_);
    std::vector<LoggerInfo> loggers;
    for (const auto& [lane, open] : set_.lanes()) {
      loggers.push_back({.name = fmt::format("perfrec-{}", NameOf(lane)),
                         .mode = "ring",
                         .kernel = true,
                         .ours = true,
                         .buffer_bytes = open->setup().size,
                         .buffers = open->rings()});
    }
    return loggers;
  }

  void Save(const Path& folder) override {
    DutyCycler::Hold hold(cycler());
    const std::shared_lock lock(mutex_);
    File machine_file(folder / kMachineFile, File::Mode::kReplace);
    const Machine machine = DescribeRecording();
    machine_file.WriteAt(0, AsBytes(ToJson(machine)));

    // These run beside the copying of the lanes, because a stuck process holds up a reader of
    // /proc.
    auto rundown = std::async(std::launch::async, [&] { SaveRundown(folder); });
    auto symbols = std::async(std::launch::async, [&] {
      WriteAndSync(folder / kKallsymsFile, kallsyms_.Text(machine.bpf_functions));
    });
    File lanes(folder / kLanesFile, File::Mode::kReplace);
    const std::uint64_t middle = SaveLanes(kEventLanes, lanes, 0);
    hold.Release();
    machine_file.Sync();
    lanes.Sync();
    // The naming lanes are saved after the rundown, so that each process is either in the rundown
    // or has its exit in a lane.
    rundown.wait();
    lanes.WriteAt(SaveLanes(kNamingLanes, lanes, middle),
                  BytesOf(LaneHeader{.lane = LaneHeader::kEnd}));
    lanes.Sync();
    SaveWindows(hold.windows(), folder);
    SaveMarks(marks().Since(etl::kBeforeTrace), folder);
    rundown.get();
    if (KernelAddressesAreVisible()) symbols.get();
    if (HasAll(FlagsInForce(), flag::kCSwitch | flag::kProcThread)) SaveThreadStacks(folder);
  }

 private:
  KernelFlags FlagsInForce() const { return set_.flags() & settings_.FlagsInForce(); }

  LaneSet::Lanes SetUpLanes() {
    problems_ = UnsupportedSettings(settings_);
    cpus_ = OnlineCpus();
    most_cpus_ = std::max(most_cpus_, cpus_.size());
    LaneSet::Lanes retired = set_.SetUp(settings_, cpus_, RingSize(cpus_.size()));
    std::ranges::copy(set_.problems(), std::back_inserter(problems_));
    if (!set_.lanes().empty() && !KernelAddressesAreVisible()) {
      problems_.emplace_back(
          "Kernel functions have no names: /proc/kallsyms hides their addresses; run as "
          "root or grant CAP_SYSLOG, with kernel.kptr_restrict under 2");
    }
    return retired;
  }

  std::uint64_t RingSize(std::size_t cpus) {
    const std::uint64_t memory = MemoryBytes();
    const std::uint64_t size = RingSizeFor(settings_, cpus, memory);
    if (size <= memory / 4) return size;
    problems_.emplace_back(
        "ring_size is over a quarter of the memory, and was cut to that; lower it");
    return memory / 4;
  }

  void NoteChanges(const RingSettings& old, KernelFlags before) {
    for (const std::string& name : KernelFlagNames(FlagsInForce())) {
      if (!HasAll(before, ParseKernelFlags(name))) recorded_.recorded_since[name] = Now();
    }
    if (settings_.paused && !old.paused) recorded_.pauses.push_back(Now());
    if (settings_.sample_rate != old.sample_rate) recorded_.earlier_rates[Now()] = old.sample_rate;
    const auto forget_oldest = [](auto& changes) {
      if (changes.size() > kChangesRemembered) changes.erase(changes.begin());
    };
    forget_oldest(recorded_.pauses);
    forget_oldest(recorded_.earlier_rates);
  }

  Machine DescribeRecording() const {
    Machine machine = DescribeMachine();
    machine.flags = set_.flags();
    machine.recorded_since = recorded_.recorded_since;
    machine.pauses = recorded_.pauses;
    machine.sample_rate = settings_.sample_rate;
    machine.earlier_rates = recorded_.earlier_rates;
    machine.tracepoints = set_.tracepoints();
    if (settings_.paused) {  // The capture then ends where the pause began.
      const std::int64_t paused_ns = machine.monotonic_ns - machine.pauses.back();
      machine.monotonic_ns -= paused_ns;
      machine.uptime_ns -= paused_ns;
      machine.unix_us -= paused_ns / 1000;
    }
    return machine;
  }

  // Returns the offset at which the next lane goes.
  std::uint64_t SaveLanes(std::span<const Lane> lanes, File& file, std::uint64_t offset) const {
    for (const Lane lane : lanes) {
      if (set_.lanes().contains(lane)) offset = set_.lanes().at(lane)->WriteTo(file, offset);
    }
    return offset;
  }

  // The earlier rundown names the processes that began before the ring's oldest record and have
  // exited since.
  void SaveRundown(const Path& folder) {
    std::vector<RundownProcess> rundown =
        TakeRundown({settings_.command_lines, set_.lanes().contains(Lane::kMappings),
                     set_.lanes().contains(Lane::kFiles)});
    const std::string whole = ToJson(rundown);
    for (RundownProcess& process : rundown) {
      process.data_mappings.clear();
      process.open_files.clear();
    }
    const std::string earlier = std::exchange(earlier_rundown_, ToJson(rundown));
    rundown_bytes_ = whole.size() + earlier_rundown_.size();
    WriteAndSync(folder / kRundownFile, whole);
    WriteAndSync(folder / kEarlierRundownFile, earlier);
  }

  std::shared_mutex mutex_;  // A snapshot shares it with Status.
  RingSettings settings_;
  std::vector<int> cpus_;
  std::size_t most_cpus_ = 0;
  LaneSet set_;
  LaneMeter meter_;
  const std::unique_ptr<DetailRing> detail_ = MakeDetailLanes();
  Machine recorded_;  // Only the fields that NoteChanges sets are used.
  std::vector<std::string> problems_;
  std::string earlier_rundown_;
  KallsymsCopy kallsyms_;
  std::uint64_t kallsyms_bytes_ = 0;
  std::atomic<std::uint64_t> rundown_bytes_ = 0;  // The size that both rundowns had last time.
};

class PerfConverter final : public SnapshotConverter {
 public:
  PerfConverter() : SnapshotConverter(kLanesFile, sizeof(LaneHeader)) {}

  std::vector<std::string> Convert(const Path& folder, const etl::CaptureContext& context,
                                   File& etl) override {
    std::vector<std::string> problems = ConvertToEtl(ReadRawSnapshot(folder), context, etl);
    // Otherwise the idle service would keep what the conversion took. It locks every thread's heap.
    const BackgroundWork::Exemption exemption;
    malloc_trim(0);
    return problems;
  }
};

// Linux has no user-mode providers and no list of trace sessions, so this shows only our lanes.
class PerfInventory final : public TraceInventory {
 public:
  explicit PerfInventory(PerfRing& ring) : ring_(ring) {}

  std::vector<LoggerInfo> Loggers() override { return ring_.DescribeLanes(); }
  std::vector<ProviderInfo> Providers() override { return {}; }

 private:
  PerfRing& ring_;
};

}  // namespace

Backend MakeBackend(const RingSettings& settings, std::string_view /*owner*/) {
  auto ring = std::make_unique<PerfRing>(settings);
  auto inventory = std::make_unique<PerfInventory>(*ring);
  return {std::move(ring), std::make_unique<PerfConverter>(), std::move(inventory)};
}

}  // namespace perfrec
