#include "trace/analysis/trace.h"

#include <algorithm>
#include <cmath>

#include "common/base/error.h"

namespace perfrec {
namespace {

bool Omits(const etl::ShedEvent& shed, std::string_view flag) {
  return shed.flag == flag && shed.LeavesGap();
}

}  // namespace

etl::Ticks Trace::CompleteFrom(std::string_view flag) const {
  const auto own = flag_complete_from.find(flag);
  etl::Ticks from = own != flag_complete_from.end() ? own->second : complete_from;
  for (const etl::ShedEvent& shed : sheds) {
    if (Omits(shed, flag) && shed.until < recorded.end) from = std::max(from, shed.until);
  }
  return from;
}

etl::Ticks Trace::CompleteUntil(std::string_view flag) const {
  const auto own = flag_complete_until.find(flag);
  etl::Ticks until = own != flag_complete_until.end() ? own->second : etl::kAfterTrace;
  for (const etl::ShedEvent& shed : sheds) {
    if (Omits(shed, flag) && shed.until >= recorded.end) until = std::min(until, shed.from);
  }
  return until;
}

TickSpan Trace::CompleteSpan(std::string_view flag) const {
  if (const std::size_t plus = flag.find('+'); plus != std::string_view::npos) {
    return CompleteSpan(flag.substr(0, plus)).Within(CompleteSpan(flag.substr(plus + 1)));
  }
  return recorded.Within({CompleteFrom(flag), CompleteUntil(flag)});
}

const Estimates& Trace::EstimatesOf(std::string_view flag) const {
  static const Estimates kNone;
  const auto found = estimates.find(flag);
  return found != estimates.end() ? found->second : kNone;
}

double Trace::SampledCpuMs(const TickSpan& span) const {
  double seconds = 0;
  for (const TickSpan& stretch : sampled) seconds += Seconds(stretch.Within(span));
  return 1e3 * seconds * header.cpus;
}

ThreadIndex Trace::RunningOn(std::uint16_t cpu, etl::Ticks time) const {
  const auto next =
      std::ranges::upper_bound(switches, std::pair(cpu, time), {},
                               [](const CSwitch& s) { return std::pair(s.cpu, s.time); });
  if (next != switches.end() && next->cpu == cpu) return next->old_thread;
  if (next != switches.begin() && std::prev(next)->cpu == cpu) return std::prev(next)->thread;
  return Identities::kUnknownThread;
}

const DpcIsr* Trace::DpcIsrAt(const std::deque<DpcIsr>& events, std::uint16_t cpu,
                              etl::Ticks time) {
  auto next = std::ranges::lower_bound(events, std::pair(cpu, time), {}, [](const DpcIsr& each) {
    return std::pair(static_cast<std::uint16_t>(each.cpu), each.time);
  });
  // The sampler's interrupt returns before the ISR that it interrupted, perhaps many times over.
  constexpr int kMostSamplesInside = 1000;
  for (int i = 0; i < kMostSamplesInside && next != events.end() && next->is_sampler; ++i) ++next;
  return next != events.end() && !next->is_sampler && next->cpu == cpu && next->entry() <= time
             ? &*next
             : nullptr;
}

etl::Ticks Trace::TicksAt(double seconds) const {
  constexpr double kFarthest = 0x1p61;
  const double ticks = seconds * static_cast<double>(header.ticks_per_second);
  return std::clamp<etl::Ticks>(header.start_ticks, 0, etl::Ticks{1} << 62) +
         std::llround(std::clamp(ticks, -kFarthest, kFarthest));
}

WallTime Trace::TimeAt(double seconds) const {
  constexpr double kFarthestSeconds = 1e9;
  return etl::FromFileTime(header.start_time) +
         ToWall(FromSeconds(std::clamp(seconds, -kFarthestSeconds, kFarthestSeconds)));
}

double Trace::SecondsAt(WallTime time) const {
  return std::chrono::duration<double>(time - etl::FromFileTime(header.start_time)).count();
}

TickSpan TicksOf(const Trace& trace, const TimeRange& range) {
  return {range.from ? trace.TicksAt(*range.from) : etl::kBeforeTrace,
          range.to ? trace.TicksAt(*range.to) : etl::kAfterTrace};
}

void CheckRange(const Trace& trace, const TimeRange& range) {
  if ((range.from || range.to) && trace.extent.Within(TicksOf(trace, range)).empty()) {
    FailUsage(
        "--from and --to select none of the trace, which covers {}, or {}. A time without a zone "
        "is UTC, and --to is not in the range",
        CoveredSeconds(trace), CoveredTimes(trace));
  }
}

std::string DescribeEstimates(const Trace& trace, std::string_view flag, const TickSpan& span) {
  if (const std::size_t plus = flag.find('+'); plus != std::string_view::npos) {
    const std::string first = DescribeEstimates(trace, flag.substr(0, plus), span);
    const std::string others = DescribeEstimates(trace, flag.substr(plus + 1), span);
    return first + (first.empty() || others.empty() ? "" : " ") + others;
  }
  const Estimates& estimates = trace.EstimatesOf(flag);
  const TickSpan estimated = estimates.Within(span);
  if (estimated.empty()) return {};
  return fmt::format(
      "The figures from {:.1f} to {:.1f} s are estimates: {} was on for part of each second, and "
      "recorded {:.1f}% of its events.",
      trace.header.SecondsOf(estimated.begin), trace.header.SecondsOf(estimated.end), flag,
      100 * estimates.RecordedPart(estimated));
}

std::string CoveredSeconds(const Trace& trace) {
  const TickSpan span = trace.Covered();
  if (span.empty()) return "no time";
  return fmt::format("{:.3f} to {:.3f} s", trace.header.SecondsOf(span.begin),
                     trace.header.SecondsOf(span.end));
}

std::string CoveredTimes(const Trace& trace) {
  const TickSpan span = trace.Covered();
  const auto text = [&](etl::Ticks time) {
    return FormatTimeInMs(trace.TimeAt(span.empty() ? 0 : trace.header.SecondsOf(time)));
  };
  return text(span.begin) + " to " + text(span.end);
}

}  // namespace perfrec
