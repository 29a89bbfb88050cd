// Turns what a Machine was told into the events that Windows would have logged.

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/error.h"
#include "common/base/units.h"
#include "tests/support/temporary_folder.h"
#include "tests/trace/diagnosis/casebook/machine.h"
#include "trace/diagnosis/diagnose.h"
#include "trace/etl/writer.h"

namespace perfrec::casebook {

class Machine::TraceWriter {
 public:
  explicit TraceWriter(Machine& machine)
      : machine_(machine),
        recording_(machine.recording_),
        whole_(machine.TicksOf(machine.Always())),
        cpus_(recording_.cpus),
        idle_(machine.code_.Parse("intelppm.sys#MWaitIdle")),
        idle_loop_(machine.code_.Parse("nt#KiIdleLoop")),
        dpc_interrupt_(machine.code_.Parse("nt#KiDispatchInterrupt < nt#KiDpcInterrupt")) {}

  std::string Write() {
    Describe();
    for (const auto& [pid, process] : machine_.processes_) WriteProcess(pid, process);
    for (const auto& [tid, thread] : machine_.threads_) WriteThread(tid, thread);
    WriteDiskEvents();
    for (std::size_t cpu = 0; cpu < cpus_.size(); ++cpu) {
      for (const auto& [begin, call] : machine_.interrupts_[cpu]) {
        const etl::DpcIsrEvent event{call.span.end, call.hook, begin, call.routine, 0x60, true};
        if (Records(event.IsIsr() ? "INTERRUPT" : "DPC", call.span)) Encode(event, cpus_[cpu]);
      }
      if (recording_.switches) WriteSwitches(cpu);
      if (recording_.sample_ms > 0) WriteSamples(cpu);
    }
    FollowThreads();
    for (const etl::WindowEvent& window : windows_) Encode(whole_.end, window, cpus_[0]);
    return Save();
  }

 private:
  using Frames = std::vector<std::uint64_t>;

  void Describe() {
    etl::EventList& out = cpus_[0];
    const std::string host = fmt::format("HOST{}", recording_.host);
    Encode(etl::CpuConfigEvent{whole_.begin, 3000, recording_.cpus, 32 * 1024, 4096, host}, out);
    if (recording_.sample_ms > 0) {
      Encode(etl::IntervalEvent{.time = whole_.begin,
                                .interval_100ns = static_cast<std::uint32_t>(Interval())},
             out);
    }
    machine_.code_.WriteKernelImages(whole_.begin, out);
    machine_.code_.WriteNames(recording_.names, whole_.end, out);
    for (const etl::MarkEvent& mark : machine_.marks_) Encode(mark, out);

    constexpr std::uint32_t kRunning = 4;
    std::uint32_t tag = 0;
    for (const auto& [pid, name] : machine_.services_) {
      using etl::WideText;
      out.AddSystem(whole_.end, etl::HookNamed("SystemConfig", "Services"), 3, 0, 0, pid, kRunning,
                    ++tag, WideText(name), WideText(name),
                    WideText(machine_.processes_.at(pid).name), WideText(""), WideText(""));
    }
    const etl::CaptureContext context{.created = machine_.WallTimeAt(recording_.seconds),
                                      .host = host,
                                      .trigger = machine_.trigger_,
                                      .sheds = machine_.thinned_};
    Encode(whole_.end, context, "Windows Server 2022", out);
  }

  // Gives the times and phases of the two events that enclose a life.
  std::array<std::pair<etl::Ticks, etl::Phase>, 2> LifeOf(const Launch& launch) const {
    using enum etl::Phase;
    return {
        launch.at ? std::pair(machine_.TicksAt(*launch.at), kStart)
                  : std::pair(whole_.begin, kStartRundown),
        launch.until ? std::pair(machine_.TicksAt(*launch.until), kEnd)
                     : std::pair(whole_.end, kEndRundown),
    };
  }

  void WriteProcess(std::uint32_t pid, const MadeProcess& process) {
    const auto life = LifeOf(process.launch);
    const std::uint32_t parent = process.launch.parent.value_or(Task{}).pid;
    for (const auto& [time, phase] : life) {
      Encode(etl::ProcessEvent{time, phase, pid, parent, process.name, process.name}, cpus_[0]);
    }
    for (const std::string& image : process.images) {
      machine_.code_.WriteImage(image, {life[0].first, life[0].second, pid}, cpus_[0]);
    }
  }

  void WriteThread(std::uint32_t tid, const MadeThread& thread) {
    for (const auto& [time, phase] : LifeOf(machine_.processes_.at(thread.pid).launch)) {
      Encode(etl::ThreadEvent{time, phase, thread.pid, tid, "", thread.start_address,
                              thread.service_tag},
             cpus_[0]);
    }
  }

  // Counts an event as the kernel would, and says whether its flag was on.
  bool Records(const std::string& flag, TickSpan event) {
    for (etl::WindowEvent& window : windows_) {
      if (window.flag != flag || !TickSpan{window.from, window.until}.Contains(event.end)) continue;
      ++*window.total;
      if (!TickSpan{window.open, window.close}.Contains(event.end)) return false;
      ++*window.in_window;
      return event.begin >= window.open || !machine_.loses_edges_.contains(flag);
    }
    return true;
  }

  void WriteDiskEvents() {
    for (const etl::DiskEvent& event : machine_.disk_events_) {
      if (Records("DISK_IO", {event.time - event.response_time, event.time}))
        Encode(event, cpus_[0]);
    }
    for (const etl::HardFaultEvent& event : machine_.hard_faults_) {
      if (Records("HARD_FAULTS", {event.begin_time, event.time})) Encode(event, cpus_[0]);
    }
    for (const auto& [file, key] : machine_.file_keys_) {
      const auto path = fmt::format(R"(\Device\HarddiskVolume{}\{})", 3 + file.first, file.second);
      Encode(etl::FileNameEvent{.time = whole_.end, .key = key, .path = path}, cpus_[0]);
    }
  }

  void WriteSwitch(std::size_t cpu, etl::Ticks time, const Turn* from, std::uint32_t to) {
    if (time <= whole_.begin || time >= whole_.end) return;
    if (from == nullptr) return Encode(etl::CSwitchEvent{time, to, 0, true}, cpus_[cpu]);
    if (from->task.tid == to) return;
    Encode(etl::CSwitchEvent{time, to, from->task.tid, from->then == WaitReason::kWrPreempted,
                             static_cast<std::uint8_t>(from->then)},
           cpus_[cpu]);
  }

  void WriteSwitches(std::size_t cpu) {
    const Turn* last = nullptr;
    for (const auto& [begin, turn] : machine_.turns_[cpu]) {
      if (last != nullptr && last->span.end < begin) {
        WriteSwitch(cpu, last->span.end, last, 0);
        last = nullptr;
      }
      WriteSwitch(cpu, begin, last, turn.task.tid);
      last = &turn;
    }
    if (last != nullptr) WriteSwitch(cpu, last->span.end, last, 0);
  }

  void WriteStack(std::size_t cpu, etl::Ticks time, Task task, Frames frames) {
    if (!recording_.user_stacks) std::erase_if(frames, [](auto frame) { return frame >> 63 == 0; });
    frames.resize(std::min(frames.size(), recording_.frames));
    if (frames.empty()) return;
    Encode(etl::StackEvent{time, etl::hook::kStack, time, task.pid, task.tid, 0,
                           std::as_bytes(std::span(frames))},
           cpus_[cpu]);
  }

  etl::Ticks Interval() const { return Length(recording_.sample_ms / 1e3); }

  static const Turn* TurnAt(const Lane& lane, etl::Ticks time) {
    const auto next = lane.upper_bound(time);
    if (next == lane.begin()) return nullptr;
    const Turn& turn = std::prev(next)->second;
    return turn.span.Contains(time) ? &turn : nullptr;
  }

  const Frames& AnyStackOf(const Turn& turn) {
    const auto& running = turn.stacks->running;
    double rest = running.size() > 1 ? machine_.Random() : 0;
    std::size_t index = 0;
    while (index + 1 < running.size() && (rest -= running[index].first) > 0) ++index;
    return running[index].second->frames;
  }

  // The stack of a DPC or an ISR goes on into the code that it interrupted.
  void WriteSampleIn(const Turn& call, std::size_t cpu, etl::Ticks time, const Turn* turn) {
    const bool in_isr = etl::DpcIsrEvent{.hook = call.hook}.IsIsr();
    Frames frames = AnyStackOf(call);
    const auto add = [&](const Frames& more) {
      frames.insert(frames.end(), more.begin(), more.end());
    };
    if (turn != nullptr && !in_isr) add(dpc_interrupt_.frames);
    add(turn != nullptr ? AnyStackOf(*turn) : idle_loop_.frames);
    const Task task = turn != nullptr ? turn->task : Task{};
    Encode(etl::SampleEvent{time, frames[0], task.tid, !in_isr, in_isr}, cpus_[cpu]);
    WriteStack(cpu, time, task, frames);
  }

  void WriteSamples(std::size_t cpu) {
    const etl::Ticks interval = Interval();
    const etl::Ticks first = whole_.begin + 5 + 70 * static_cast<etl::Ticks>(cpu);
    for (etl::Ticks time = first; time < whole_.end; time += interval) {
      if (machine_.IsLeftOut(time)) continue;
      const Turn* const turn = TurnAt(machine_.turns_[cpu], time);
      if (const Turn* const call = TurnAt(machine_.interrupts_[cpu], time)) {
        WriteSampleIn(*call, cpu, time, turn);
      } else if (turn != nullptr) {
        const Frames& frames = AnyStackOf(*turn);
        Encode(etl::SampleEvent{time, frames[0], turn->task.tid}, cpus_[cpu]);
        WriteStack(cpu, time, turn->task, frames);
      } else {
        Encode(etl::SampleEvent{time, idle_.frames[0], 0}, cpus_[cpu]);
      }
    }
  }

  void WriteReady(const Turn& turn, std::size_t own_cpu) {
    const etl::Ticks time = turn.span.begin - 21;
    if (!turn.woken_by)
      return Encode(etl::ReadyEvent{time, turn.task.tid, {}, true}, cpus_[own_cpu]);
    for (std::size_t cpu = 0; cpu < cpus_.size(); ++cpu) {
      const Turn* const waker = TurnAt(machine_.turns_[cpu], time);
      if (waker == nullptr || waker->task.tid != turn.woken_by->tid) continue;
      Encode(etl::ReadyEvent{time, turn.task.tid}, cpus_[cpu]);
      return WriteStack(cpu, time, waker->task, waker->stacks->waking->frames);
    }
    Fail("the waker of {} is not running", Describe(turn));
  }

  std::string Describe(const Turn& turn) const {
    return fmt::format("{} at {} s", machine_.processes_.at(turn.task.pid).name,
                       static_cast<double>(turn.span.begin - whole_.begin) / kTicksPerSecond);
  }

  // Checks that no thread is on two CPUs at once, and writes how each of its waits ends.
  void FollowThreads() {
    std::multimap<std::pair<std::uint32_t, etl::Ticks>, std::pair<const Turn*, std::size_t>> all;
    for (std::size_t cpu = 0; cpu < cpus_.size(); ++cpu) {
      for (const auto& [begin, turn] : machine_.turns_[cpu]) {
        all.insert({{turn.task.tid, begin}, {&turn, cpu}});
      }
    }
    const Turn* previous = nullptr;
    for (const auto& [key, place] : all) {
      const auto [turn, cpu] = place;
      const Turn* const last = std::exchange(previous, turn);
      const bool has_run = last != nullptr && last->task.tid == turn->task.tid;
      if (has_run && last->span.end > turn->span.begin) Fail("{} runs twice", Describe(*turn));
      const bool goes_on = has_run && last->span.end == turn->span.begin;
      if (!recording_.wakers || goes_on || turn->span.begin <= whole_.begin + 21) continue;
      if (!WakerSpan().Contains(turn->span.begin)) continue;
      const Stacks& stacks = *(has_run ? last : turn)->stacks;
      const bool was_ready = has_run && last->then == WaitReason::kWrPreempted;
      if (!was_ready) WriteReady(*turn, cpu);
      if (!recording_.wait_stacks) continue;
      WriteStack(cpu, turn->span.begin, turn->task,
                 (was_ready ? stacks.preempted : stacks.waiting)->frames);
    }
  }

  TickSpan WakerSpan() const {
    return recording_.wakers_only_in ? machine_.TicksOf(*recording_.wakers_only_in)
                                     : TickSpan{etl::kBeforeTrace, etl::kAfterTrace};
  }

  std::uint32_t Flags() const {
    KernelFlags flags = flag::kLatency | (recording_.wakers ? flag::kDispatcher : 0);
    if (!recording_.switches) flags &= ~flag::kCSwitch;
    if (recording_.sample_ms == 0) flags &= ~flag::kProfile;
    return static_cast<std::uint32_t>(flags);
  }

  std::string Save() {
    if (const TickSpan span = WakerSpan(); recording_.wakers_only_in) {
      Encode(whole_.end, etl::CoverageEvent{"DISPATCHER", span.begin, span.end}, cpus_[0]);
    }
    const TemporaryFolder folder;
    File file(folder / "made.etl", File::Mode::kReplace);
    etl::Writer writer(file,
                       {.buffer_size = etl::Writer::kDefaultBufferSize,
                        .os_build = 20348,
                        .cpus = recording_.cpus,
                        .cpu_mhz = 3000,
                        .ticks_per_second = kTicksPerSecond,
                        .boot_time = etl::ToFileTime(machine_.WallTimeAt(-86'400)),
                        .start_time = etl::ToFileTime(machine_.WallTimeAt(0)),
                        .start_ticks = whole_.begin},
                       Flags());
    for (std::uint16_t cpu = 0; cpu < recording_.cpus; ++cpu) writer.Add(cpu, cpus_[cpu]);
    writer.Finish();
    return ReadFile(file.path(), kGiB);
  }

  Machine& machine_;
  const Recording& recording_;
  std::vector<etl::WindowEvent> windows_ = machine_.windows_;
  TickSpan whole_;
  std::vector<etl::EventList> cpus_;
  const Code::Stack& idle_;
  const Code::Stack& idle_loop_;
  const Code::Stack& dpc_interrupt_;
};

std::string Machine::Etl() { return TraceWriter(*this).Write(); }

Trace Machine::Load() { return Load(kDiagnosisParts); }

Trace Machine::Load(TraceParts parts) {
  Trace trace = LoadTrace(AsBytes(Etl()), {parts});
  trace.states = states_;
  trace.hold_ups = hold_ups_;
  for (const WmiRequest& request : wmi_requests_) {
    trace.wmi_operations.push_back(request.operation);
    trace.wmi_operations.back().text = trace.names.Intern(request.query);
  }
  std::ranges::stable_sort(trace.wmi_operations, {}, &WmiOperation::time);
  return trace;
}

}  // namespace perfrec::casebook
