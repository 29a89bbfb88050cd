#include "trace/merge/timeline.h"

#include <cmath>
#include <limits>

#include "common/base/error.h"

namespace perfrec::etl {
namespace {

constexpr std::uint64_t kFileTimePerSecond = 10'000'000;
constexpr double kBootToleranceSeconds = 2;
constexpr double kLongestRundownDelaySeconds = 3600;
constexpr double kYearSeconds = 365 * 86400;

const SurveyedInput& MainInput(const Survey& survey) {
  const auto input = std::ranges::find(survey.inputs, false, &SurveyedInput::rundown_only);
  if (input == survey.inputs.end()) FailUsage("there is no trace to take events from");
  return *input;
}

double SecondsOf(FileTime time) { return static_cast<double>(time) / kFileTimePerSecond; }

// Returns the time, in seconds since 1601, at which the trace's clock stood at zero.
double OriginOf(const LogHeader& header) {
  return SecondsOf(header.start_time) + header.SecondsOf(0);
}

bool HasSameClock(const LogHeader& a, const LogHeader& b) {
  // System time has the same frequency as QPC mostly has, but it counts from 1601.
  return a.ticks_per_second == b.ticks_per_second &&
         (OriginOf(a) < kYearSeconds) == (OriginOf(b) < kYearSeconds);
}

bool HasSameBoot(const SurveyedInput& main, const SurveyedInput& other) {
  if (other.accompanies_from) return true;
  const LogHeader& a = main.header;
  const LogHeader& b = other.header;
  if (a.os_build != b.os_build || a.pointer_size != b.pointer_size) return false;
  const double apart = a.boot_time != 0 && b.boot_time != 0
                           ? SecondsOf(a.boot_time) - SecondsOf(b.boot_time)
                           : OriginOf(a) - OriginOf(b);
  if (std::abs(apart) <= kBootToleranceSeconds) return true;
  // Setting the clock moves the boot time too, and a ring may have run since before that. A rundown
  // that was taken beside a flush may end before it does.
  const double delay = a.SecondsOf(other.records.last) - a.SecondsOf(main.records.last);
  return other.rundown_only && std::abs(delay) <= kLongestRundownDelaySeconds;
}

FileTime FileTimeAt(const LogHeader& header, Ticks time) {
  const auto ticks = static_cast<std::uint64_t>(std::abs(time - header.start_ticks));
  const FileTime span =
      ticks / header.ticks_per_second * kFileTimePerSecond +
      ticks % header.ticks_per_second * kFileTimePerSecond / header.ticks_per_second;
  return time < header.start_ticks ? header.start_time - span : header.start_time + span;
}

// A ring's own header dates from its start, perhaps months ago and before the clock was set. The
// header of a rundown that was taken for the flush is recent.
const LogHeader& ClockAnchor(const Survey& survey) {
  const LogHeader* anchor = &MainInput(survey).header;
  for (const SurveyedInput& input : survey.inputs) {
    if (input.rundown_only && input.header.start_ticks > anchor->start_ticks) {
      anchor = &input.header;
    }
  }
  return *anchor;
}

void AddUpTo(std::uint32_t& sum, std::uint32_t more) {
  sum += std::min(more, std::numeric_limits<std::uint32_t>::max() - sum);
}

}  // namespace

void CheckSameBoot(const Survey& survey) {
  const SurveyedInput& main = MainInput(survey);
  const auto name = [&](const SurveyedInput& input) {
    return InputName(&input - survey.inputs.data(), survey.inputs.size());
  };
  for (const SurveyedInput& input : survey.inputs) {
    if (!HasSameBoot(main, input)) {
      Fail(
          "{} and {} come from different machines or boots, so their process ids would get mixed "
          "up; merge each on its own",
          name(main), name(input));
    }
    if (!HasSameClock(main.header, input.header)) {
      Fail("{} and {} were timed by different clocks; record both with the same clock type",
           name(main), name(input));
    }
  }
}

Timeline TimelineOf(const Survey& survey, const TickRange& events, Ticks first_images,
                    Ticks last_images, bool start_at_first_event) {
  Ticks session_start = kAfterTrace;
  Ticks last = 0;
  for (const SurveyedInput& input : survey.inputs) {
    if (input.rundown_only) continue;
    session_start = std::min(session_start, input.header.start_ticks);
    last = std::max(last, input.records.last);
  }
  const Ticks end = std::max(last, (events.empty() ? 0 : events.last + 1) + last_images);
  const Ticks end_rundown = end - last_images;
  const Ticks start_rundown =
      std::max<Ticks>((events.empty() ? end_rundown : events.first - 1) - first_images, 0);
  return {start_at_first_event ? start_rundown : std::min(start_rundown, session_start),
          start_rundown, end_rundown, end};
}

LogHeader MergedHeader(const Survey& survey, const Timeline& timeline) {
  const LogHeader& main = MainInput(survey).header;
  LogHeader header = main;
  header.start_ticks = timeline.start;
  header.start_time = FileTimeAt(ClockAnchor(survey), timeline.start);
  header.events_lost = header.buffers_lost = 0;
  for (const SurveyedInput& input : survey.inputs) {
    header.cpus = std::max({header.cpus, input.header.cpus, 1U});
    if (!input.pieces.empty()) {
      header.cpus = std::max(header.cpus, input.pieces.rbegin()->first + 1U);
    }
    if (input.rundown_only) continue;
    const Losses lost =
        input.lost.value_or(Losses{input.header.events_lost, input.header.buffers_lost});
    AddUpTo(header.events_lost, lost.events);
    AddUpTo(header.buffers_lost, lost.buffers);
  }
  return header;
}

}  // namespace perfrec::etl
