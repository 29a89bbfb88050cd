#include "tests/trace/report/busy_trace.h"

#include <array>
#include <random>
#include <utility>

#include "trace/etl/io_events.h"
#include "trace/etl/kernel_events.h"
#include "trace/etl/perfrec_events.h"
#include "trace/etl/tracelogging.h"
#include "trace/etl/writer.h"

namespace perfrec {
namespace {

using namespace etl;

// As old PCs had it. No round time is a whole number of these ticks.
constexpr Ticks kSecond = 3'579'545;
constexpr Ticks kMillisecond = kSecond / 1000;
constexpr Ticks kStart = 1'000'003;

constexpr std::uint64_t kImageSize = 0x100'0000;
constexpr std::uint64_t kKernel = 0xFFFF'F800'0000'0000;
constexpr std::uint64_t kDriver = kKernel + kImageSize;
constexpr std::uint64_t kProgram = 0x1'4000'0000;
constexpr std::uint64_t kFunctionSize = 0x1000;

const std::string kHtml = R"(</script><img src=x onerror="document.title=1"><!--)";
const std::array<std::string, 6> kProcesses = {"Idle",         "hog.exe", "sqlservr.exe",
                                               "a;b c\nd.exe", kHtml,     "Prüfung 검사.exe"};
constexpr std::uint32_t kHog = 1;
constexpr std::uint32_t kNameless = kProcesses.size();

std::uint32_t PidOf(std::uint32_t process) { return process * 100; }

class Simulation {
 public:
  explicit Simulation(const BusyMachine& machine)
      : machine_(machine), end_(kStart + machine.seconds * kSecond) {}

  // Each CPU's events begin a little later than those of the one before.
  static Ticks BeginOf(std::uint32_t cpu) { return kStart + cpu * 37 * kMillisecond; }

  void Describe(EventList& out, WallTime start) const {
    Encode(CpuConfigEvent{kStart, 2400, machine_.cpus, 16384, 4096, "secret-host"}, out);
    AddImage(0, kKernel, R"(\SystemRoot\system32\ntoskrnl.exe)", "Ke", out);
    AddImage(0, kDriver, R"(\SystemRoot\system32\drivers\storm.sys)", "Storm", out);
    for (std::uint32_t process = 1; process < kProcesses.size(); ++process) {
      const std::uint32_t pid = PidOf(process);
      Encode(ProcessEvent{kStart, Phase::kStartRundown, pid, 4, kProcesses[process]}, out);
      Encode(ThreadEvent{kStart, Phase::kStartRundown, pid, pid + 4}, out);
      Encode(ThreadEvent{kStart, Phase::kStartRundown, pid, pid + 8, kHtml}, out);
      AddImage(pid, kProgram, R"(C:\Program Files\app.exe)", "Work<b>", out);
    }
    Encode(ProcessEvent{kStart + kSecond, Phase::kStart, 9000, 4, kHtml}, out);
    Encode(ProcessEvent{kStart + 3 * kSecond, Phase::kEnd, 9000, 4, kHtml}, out);
    for (std::uint64_t key = 1; key <= 3; ++key) {
      const std::string path = fmt::format(R"(C:\Users\secret-user\{}<b>.mdf)", key);
      Encode(FileNameEvent{.time = kStart, .key = key, .path = path}, out);
    }
    Encode(MarkEvent{kStart + 2 * kSecond, kHtml}, out);
    for (const char* flag : {"PROFILE", "CSWITCH"}) {
      Encode(end_, CoverageEvent{flag, BeginOf(machine_.cpus - 1)}, out);
    }
    for (Ticks from = kStart + kSecond; from + kSecond < end_; from += kSecond) {
      Encode(end_, WindowEvent{"HARD_FAULTS", from, from, from + kSecond / 2, from + kSecond}, out);
    }
    const WallTime tripped = start + std::chrono::seconds(machine_.seconds - 1);
    const Trigger trigger{TriggerKind::kRule, {{"kernel-core", "kernel_cpu", 97, 80, tripped}}};
    Encode(end_, CaptureContext{tripped, "secret-host", trigger}, "Made-up OS", out);
  }

  void Run(std::uint32_t cpu, EventList& out) {
    std::uint32_t tid = 0;
    Ticks next_sample = BeginOf(cpu);
    for (Ticks now = BeginOf(cpu); now < end_;) {
      const bool in_spike = cpu == 0 && now - kStart > (end_ - kStart) / 3 * 2;
      const std::uint32_t process = in_spike ? kHog : Below(3) > 0 ? 0 : 2 + Below(kNameless - 1);
      const std::uint32_t next = process == 0 ? 0 : PidOf(process) + 4 + 4 * Below(2);
      Encode(CSwitchEvent{now, next, std::exchange(tid, next)}, out);
      const Ticks until = std::min<Ticks>(end_, now + 200 + Below(2 * kMillisecond));
      for (; next_sample < until; next_sample += kMillisecond) {
        AddSample(next_sample, process, tid, out);
      }
      if (until - now > 180) AddInterrupt(now, tid, out);
      now = until;
    }
  }

 private:
  std::uint32_t Below(std::uint64_t limit) { return static_cast<std::uint32_t>(random_() % limit); }

  // Its first functions have names.
  void AddImage(std::uint32_t pid, std::uint64_t base, const std::string& path,
                std::string_view prefix, EventList& out) const {
    Encode(ImageEvent{kStart, Phase::kStartRundown, pid, base, kImageSize, 0, 0, path}, out);
    for (std::uint64_t i = 0; i < 5; ++i) {
      const std::string name = fmt::format("{}{}", prefix, i);
      Encode(end_, FunctionEvent{{path}, i * kFunctionSize, kFunctionSize, name}, out);
    }
  }

  std::uint64_t AddressIn(std::uint64_t image) {
    const std::uint64_t site = Below(1 + Below(machine_.call_sites));
    return image + site * (kFunctionSize + 16) % (kImageSize - 16) + 8;
  }

  void AddSample(Ticks time, std::uint32_t process, std::uint32_t tid, EventList& out) {
    std::vector<std::uint64_t> frames;
    if (process == kHog) frames.push_back(AddressIn(kDriver));
    if (process <= kHog || Below(4) == 0) frames.push_back(AddressIn(kKernel));
    while (process != 0 && frames.size() < machine_.stack_depth)
      frames.push_back(AddressIn(kProgram));
    Encode(SampleEvent{time, frames.front(), tid}, out);
    if (process == kNameless || Below(200) == 0) return;
    Encode(StackEvent{time, hook::kStack, time, PidOf(process), tid, 0,
                      std::as_bytes(std::span(frames))},
           out);
  }

  void AddInterrupt(Ticks time, std::uint32_t tid, EventList& out) {
    if (Below(2) == 0) return;
    Encode(DpcIsrEvent{time + 10 + Below(20), hook::kIsr, time, AddressIn(kDriver)}, out);
    Encode(DpcIsrEvent{time + 50 + Below(130), hook::kDpc, time + 40, AddressIn(kKernel)}, out);
    if (tid == 0 || Below(4) > 0 || time < kStart + kMillisecond) return;
    const Hook operation = Below(3) == 0 ? hook::kDiskWrite : hook::kDiskRead;
    const std::uint32_t bytes = 4096 << Below(5);
    Encode(DiskEvent{time, operation, Below(2), bytes, 0, 100 + Below(3000), tid, Below(4)}, out);
    if (Below(3) > 0) return;
    const HardFaultEvent fault{time, time - Below(3000), kProgram, tid, bytes, Below(4)};
    if ((time - kStart) % kSecond < kSecond / 2) Encode(fault, out);
    EncodeTraceLogging(time, {"Shop<b>", MakeGuid(1, 2, 3, 4)}, Below(2) == 0 ? "Order" : "Refund",
                       1, {}, out);
  }

  BusyMachine machine_;
  Ticks end_;
  std::mt19937_64 random_{7443};
};

}  // namespace

void WriteBusyTrace(const Path& path, const BusyMachine& machine) {
  const WallTime start = ParseTime("2026-01-02T03:04:05Z");
  File file(path, File::Mode::kReplace);
  Writer writer(file,
                {.buffer_size = Writer::kDefaultBufferSize,
                 .cpus = machine.cpus,
                 .ticks_per_second = kSecond,
                 .start_time = ToFileTime(start),
                 .start_ticks = kStart},
                0);
  Simulation simulation(machine);
  EventList events;
  simulation.Describe(events, start);
  for (std::uint16_t cpu = 0; cpu < static_cast<std::uint16_t>(machine.cpus); ++cpu) {
    simulation.Run(cpu, events);
    writer.Add(cpu, events);
    events.Clear();
  }
  writer.Finish();
}

}  // namespace perfrec
