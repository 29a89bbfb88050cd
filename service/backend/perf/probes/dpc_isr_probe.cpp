#include "service/backend/perf/probes/dpc_isr_probe.h"

#include <algorithm>
#include <utility>

#include "common/base/byte_cursor.h"
#include "common/base/error.h"
#include "common/base/units.h"
#include "service/backend/perf/machine.h"
#include "service/backend/perf/packed/packed_probe.h"
#include "service/backend/perf/perf_buffer.h"
#include "service/backend/perf/tracepoints.h"

namespace perfrec {
namespace {

using namespace std::chrono_literals;

// This interval and size keep up with half a million softirqs or interrupts a second on each CPU.
constexpr Duration kDrainInterval = 100ms;
constexpr std::uint64_t kRingSize = 2 * kMiB;

constexpr Duration kWarningLasts = 1min;

std::vector<PerfEvent> EntryAndExit(Metric metric, const Tracefs& tracefs) {
  const auto event = [&](const char* name, std::uint64_t sample_type) {
    return PerfEvent{{.type = PERF_TYPE_TRACEPOINT,
                      .config = tracefs.Layout(name).id,
                      .sample_period = 1,
                      .sample_type = sample_type}};
  };
  const bool is_dpc = InfoOf(metric).flags == flag::kDpc;
  return {event(is_dpc ? tracepoint::kSoftirqEntry : tracepoint::kIrqEntry, PERF_SAMPLE_TIME),
          event(is_dpc ? tracepoint::kSoftirqExit : tracepoint::kIrqExit,
                PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)};
}

class DpcIsrProbe final : public Probe {
 public:
  explicit DpcIsrProbe(std::vector<Signal> signals) : signals_(std::move(signals)) {
    Open(OnlineCpus());
  }

  Duration Interval() const override { return kDrainInterval; }

  std::vector<Values> Read() override {
    std::vector<Values> longest(signals_.size(), Values{0});
    for (Watched& watched : watched_) {
      const bool whole = watched.ring.CopySince(watched.position, records_);
      if (!whole) overrun_at_ = SteadyNow();
      double& milliseconds = longest[watched.signal].front();
      milliseconds =
          std::max(milliseconds, 1000 * ToSeconds(watched.timer.Longest(records_, !whole)));
    }
    if (std::vector<int> cpus = OnlineCpus(); cpus != cpus_) Open(std::move(cpus));
    return longest;
  }

  std::optional<std::string> Warning() const override {
    if (!overrun_at_ || SteadyNow() - *overrun_at_ > kWarningLasts) return std::nullopt;
    return "in the last minute, softirqs or interrupts came faster than they could be timed";
  }

 private:
  struct Watched {
    std::size_t signal;
    PerfBuffer ring;
    std::uint64_t position = 0;
    HandlerTimer timer;
  };

  void Open(std::vector<int> cpus) {
    cpus_ = std::move(cpus);
    watched_.clear();
    const Tracefs tracefs;
    for (std::size_t signal = 0; signal < signals_.size(); ++signal) {
      const std::vector<PerfEvent> events = EntryAndExit(signals_[signal].metric, tracefs);
      for (const int cpu : cpus_) {
        watched_.push_back({signal, PerfBuffer(events, cpu, kRingSize)});
        watched_.back().ring.SetRunning(true);
      }
    }
  }

  std::vector<Signal> signals_;
  std::vector<int> cpus_;
  std::vector<Watched> watched_;
  std::vector<std::byte> records_;
  std::optional<SteadyTime> overrun_at_;
};

}  // namespace

Duration HandlerTimer::Longest(Bytes records, bool after_gap) {
  if (after_gap) running_since_.reset();
  if (records.empty()) return {};
  const std::optional<std::int64_t> ran_since = std::exchange(running_since_, std::nullopt);
  std::int64_t longest = 0;
  std::optional<std::int64_t> exit;
  for (std::size_t at = 0; at + kEntrySize <= records.size();) {
    const auto header = LoadAt<perf_event_header>(records, at);
    const auto time = LoadAt<std::int64_t>(records, at + sizeof header);
    const bool is_sample = header.type == PERF_RECORD_SAMPLE;
    if (is_sample && header.size == kEntrySize) {
      if (at == 0) running_since_ = time;
      if (exit) longest = std::max(longest, *exit - time);
    }
    exit = is_sample && header.size > kEntrySize ? std::optional(time) : std::nullopt;
    at += std::max<std::size_t>(header.size, sizeof header);
  }
  if (exit && ran_since) longest = std::max(longest, *exit - *ran_since);
  return Duration(longest);
}

std::unique_ptr<Probe> MakeDpcIsrProbe(const std::vector<Signal>& signals) {
  try {
    return MakePackedDpcIsrProbe(signals);
  } catch (const Error&) {
    return std::make_unique<DpcIsrProbe>(signals);  // The ring's status tells of the refusal.
  }
}

}  // namespace perfrec
