#include "tests/service/backend/etw/recorded_events.h"

#include <algorithm>
#include <random>

#include "common/base/system.h"
#include "common/base/text.h"
#include "tests/support/trace_builder.h"
#include "trace/etl/reader.h"
#include "trace/etl/record_edits.h"

namespace perfrec {
namespace {

using etl::Phase;

constexpr std::size_t kModeOffset = sizeof(etl::BufferHeader) + 32 + 32;

std::string Shuffled(std::string_view file) {
  std::vector<std::string> buffers;
  while (!file.empty()) {
    buffers.emplace_back(file.substr(0, LoadAt<std::uint32_t>(AsBytes(file), 0)));
    file.remove_prefix(buffers.back().size());
  }
  std::shuffle(buffers.begin() + 1, buffers.end(), std::mt19937(1));
  return Join(buffers, "");
}

bool IsLifetimeGroup(etl::Hook hook) {
  const int group = hook & 0xFF00;
  return group == etl::hook::kProcessGroup || group == etl::hook::kThreadGroup ||
         group == etl::hook::kImageGroup;
}

}  // namespace

bool RecordedEvents::Event::IsRundown() const {
  constexpr etl::Hook kFileRundown = 0x0424;
  return (IsLifetimeGroup(hook) && (hook & 0xFF) == static_cast<int>(Phase::kEndRundown)) ||
         hook == kFileRundown || hook == etl::hook::kProcessDefunct ||
         hook >> 8 == etl::hook::kCpuConfig >> 8;
}

KernelFlags RecordedEvents::Event::Flag() const {
  const int group = hook >> 8;
  if (hook == etl::hook::kSample || IsStack()) return flag::kProfile;
  if (hook == etl::hook::kContextSwitch) return flag::kCSwitch;
  if (hook == etl::hook::kImageLoad || group == 0x14) return flag::kLoader;
  if (IsLifetimeGroup(hook)) return flag::kProcThread;
  if (hook == etl::hook::kIsr || hook == etl::hook::kMessageIsr) return flag::kInterrupt;
  if (hook >= etl::hook::kThreadedDpc && hook <= etl::hook::kTimerDpc) return flag::kDpc;
  if (hook == etl::hook::kHardFault) return flag::kHardFaults;
  if (group == 0x01 || group == 0x04) return flag::kDiskIo;
  return group == 0x0B ? 0 : ~flag::kLatency;
}

RecordedEvents::RecordedEvents(std::string trace) : trace_(std::move(trace)) {
  etl::Reader reader(AsBytes(trace_));
  header_ = reader.header();
  while (const etl::Record* record = reader.Next()) {
    // A ring has overwritten its start rundown, and the rest was added by a tool or a provider.
    const bool start_rundown =
        IsLifetimeGroup(record->hook) && record->opcode == static_cast<int>(Phase::kStartRundown);
    if (record->kind != etl::HeaderKind::kKernel || record->hook < 0x100 || start_rundown) continue;
    events_.push_back(
        {record->time, record->hook, record->cpu, std::string(AsText(record->whole))});
    end_ = std::max(end_, record->time);
  }
  etl::EventList own;
  Encode(etl::ProcessEvent{end_, Phase::kEndRundown, OwnProcessId(), 0, "perfrecd.exe"}, own);
  Encode(etl::ThreadEvent{end_, Phase::kEndRundown, OwnProcessId(), 0xFFFFF0}, own);
  for (std::size_t i = 0; i < own.size(); ++i) {
    events_.push_back(
        {end_, LoadAt<etl::Hook>(own.RecordAt(i), 6), 0, std::string(AsText(own.RecordAt(i)))});
  }
}

RecordedEvents RecordedEvents::Generated() {
  constexpr std::uint64_t kDriver = 0xFFFF'F800'0000'0000;
  const std::vector<std::uint64_t> frames = {kDriver + 8, 0x1008};
  TraceBuilder builder;
  for (etl::Ticks time = 1; time <= 2000; ++time) {
    builder.Add(
        etl::SampleEvent{time, frames[0], 12}, etl::CSwitchEvent{time, 12, 0},
        etl::StackEvent{time, etl::hook::kStack, time, 8, 12, 0, std::as_bytes(std::span(frames))});
    if (time > 500) Encode(etl::SampleEvent{time, kDriver, 0}, builder.cpu(1));
  }
  builder.Add(
      etl::ProcessEvent{2001, Phase::kEndRundown, 8, 0, "app.exe", "app --password=hunter2"},
      etl::ThreadEvent{2001, Phase::kEndRundown, 8, 12},
      etl::ImageEvent{2001, Phase::kEndRundown, 0, kDriver, 0x1000, 0, 0,
                      R"(\SystemRoot\driver.sys)"},
      etl::ImageEvent{2001, Phase::kEndRundown, 8, 0x1000, 0x1000, 0, 0,
                      R"(\Device\HarddiskVolume9\app.exe)"});
  return RecordedEvents(builder.Build());
}

std::string RecordedEvents::FileOf(const std::function<bool(Event&)>& wanted, std::uint32_t mode,
                                   std::uint32_t events_lost, const etl::EventList& others) const {
  std::vector<etl::EventList> cpus(header_.cpus);
  cpus[0] = others;
  for (Event event : events_) {
    if (wanted(event)) etl::AddWithTime(AsBytes(event.bytes), event.time, cpus[event.cpu]);
  }
  return Written(std::move(cpus), mode, events_lost);
}

std::string RecordedEvents::Written(std::vector<etl::EventList> cpus, std::uint32_t mode,
                                    std::uint32_t events_lost) const {
  etl::LogHeader header = header_;
  header.buffer_size = 16 * kKiB;
  header.events_lost = events_lost;
  const std::uint64_t seconds_earlier = header.start_ticks / header.ticks_per_second;
  header.start_ticks -= static_cast<etl::Ticks>(seconds_earlier * header.ticks_per_second);
  header.start_time -= seconds_earlier * 10'000'000;

  const TemporaryFolder folder;
  File file(folder / "session.etl", File::Mode::kReplace);
  etl::Writer writer(file, header, 0);
  for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu) {
    writer.Add(static_cast<std::uint16_t>(cpu), cpus[cpu]);
  }
  writer.Finish();
  file.WriteAt(kModeOffset, BytesOf(mode));
  return Shuffled(ReadFile(file.path(), kGiB));
}

std::string RecordedEvents::OwnBuffers() const { return Shuffled(trace_); }

}  // namespace perfrec
