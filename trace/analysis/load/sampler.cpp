#include "trace/analysis/load/sampler.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace perfrec {
namespace {

// Counts how often the runs of one ISR enclose a sample.
struct Coincidence {
  double runs = 0;
  double around_a_sample = 0;
  double by_chance = 0;  // This many would, if the ISR had nothing to do with the samples.

  // There may be far more runs than samples, or far fewer: the timer may serve the clock too, and a
  // ring may have overwritten more of one kind of event than of the other.
  bool TakesTheSamples(double samples) const {
    constexpr double kFewest = 10;
    return around_a_sample >= std::max({kFewest, 2 * by_chance, std::min(runs, samples) / 2});
  }
};

bool IsDriver(const Location& routine) {
  return routine.module != nullptr && routine.module->name.ends_with(".sys");
}

etl::Ticks TicksIn(const Trace& trace, double milliseconds) {
  return trace.TicksAt(milliseconds / 1e3) - trace.TicksAt(0);
}

}  // namespace

void SamplerInterruptFinder::Add(const Sample& sample) {
  if (sample.in_isr) return;  // It interrupted a device's ISR, and so lies inside that one too.
  if (sample.cpu >= times_by_cpu_.size()) times_by_cpu_.resize(sample.cpu + 1U);
  times_by_cpu_[sample.cpu].push_back(sample.time);
  ++samples_;
}

void SamplerInterruptFinder::Mark(Trace& trace) {
  std::unordered_map<std::uint64_t, Coincidence> routines;
  auto isr = trace.isrs.begin();
  for (std::size_t cpu = 0; cpu < times_by_cpu_.size(); ++cpu) {
    std::vector<etl::Ticks> times = std::move(times_by_cpu_[cpu]);
    if (times.empty()) continue;
    if (!std::ranges::is_sorted(times)) std::ranges::sort(times);
    const double samples_per_tick =
        static_cast<double>(times.size()) / static_cast<double>(times.back() - times.front() + 1);
    auto next = times.begin();
    for (; isr != trace.isrs.end() && isr->cpu <= cpu; ++isr) {
      if (isr->cpu < cpu) continue;
      while (next != times.end() && *next <= isr->time) ++next;
      Coincidence& routine = routines[isr->routine];
      ++routine.runs;
      routine.around_a_sample += next != times.begin() && *std::prev(next) >= isr->entry() ? 1 : 0;
      if (isr->time < times.front() || isr->entry() > times.back()) continue;
      routine.by_chance +=
          std::min(1.0, samples_per_tick * (static_cast<double>(isr->duration) + 1));
    }
  }
  std::erase_if(routines, [&](const auto& each) {
    return !each.second.TakesTheSamples(samples_) ||
           IsDriver(trace.LocateInKernel(each.first, trace.recorded.end));
  });
  if (routines.empty()) return;
  for (DpcIsr& each : trace.isrs) each.is_sampler = routines.contains(each.routine);
}

void FindSampledTime(Trace& trace) {
  constexpr double kShortestPauseMs = 1000;
  constexpr double kIntervalsInAPause = 10;
  constexpr double kLeastSampledPart = 0.8;
  const bool samples_idle_cpus =
      trace.trigger || std::ranges::any_of(trace.samples, [&](const Sample& sample) {
        return trace.identities.IsIdle(sample.thread);
      });
  const etl::Ticks complete_from = trace.CompleteFrom("PROFILE");
  double weight_ms = 0;
  double last_interval_ms = 0;
  etl::Ticks interval = 0;
  etl::Ticks shortest_pause = 0;
  for (const Sample& sample : trace.samples) {
    if (sample.time < complete_from) continue;
    // Without idle samples, a gap may as well be a time in which only other processes ran.
    if (trace.sampled.empty() ||
        (samples_idle_cpus && sample.time - trace.sampled.back().end > shortest_pause)) {
      trace.sampled.push_back({.begin = sample.time});
    }
    const double interval_ms = trace.WeightMs(sample);
    if (std::exchange(last_interval_ms, interval_ms) != interval_ms) {
      interval = TicksIn(trace, interval_ms);
      shortest_pause = TicksIn(trace, std::max(kShortestPauseMs, kIntervalsInAPause * interval_ms));
    }
    trace.sampled.back().end = sample.time + interval;
    weight_ms += interval_ms;
  }
  // A damaged file lacks samples for a reason of its own, which its warning gives.
  trace.samples_only_some_processes =
      !samples_idle_cpus && trace.warnings.empty() &&
      weight_ms < kLeastSampledPart * trace.SampledCpuMs({etl::kBeforeTrace, etl::kAfterTrace});
}

}  // namespace perfrec
