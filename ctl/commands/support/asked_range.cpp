#include "ctl/commands/support/asked_range.h"

#include "common/base/terminal.h"
#include "common/base/text.h"
#include "common/base/units.h"

namespace perfrec {
namespace {

bool IsOnWallClock(std::string_view text) {
  return text.contains(':') || Trim(text).find('-', 1) != std::string_view::npos;
}

std::string CheckedRangeEnd(std::string_view text) {
  if (IsOnWallClock(text)) {
    ParseTimeNear(text, WallTime());
  } else {
    InContext("if not a time such as 03:12:07", [&] { return ParseSeconds(text); });
  }
  return std::string(text);
}

}  // namespace

AskedRange::AskedRange(const Arguments& arguments)
    : from_(arguments.Parsed("from", CheckedRangeEnd)),
      to_(arguments.Parsed("to", CheckedRangeEnd)) {
  if (from_ && to_ && !IsOnWallClock(*from_) && !IsOnWallClock(*to_) &&
      ParseSeconds(*from_) > ParseSeconds(*to_)) {
    FailUsage("--from lies after --to");
  }
}

AskedRange AskedRange::Parse(std::string_view from_dots_to) {
  const std::size_t dots = from_dots_to.find("..");
  if (dots == std::string_view::npos) {
    FailUsage("expected FROM..TO, such as 2..7.5 or 03:12:00..03:12:07, not \"{}\"", from_dots_to);
  }
  const auto end = [](std::string_view part) {
    return part.empty() ? std::nullopt : std::optional(CheckedRangeEnd(part));
  };
  AskedRange range;
  range.from_ = end(from_dots_to.substr(0, dots));
  range.to_ = end(from_dots_to.substr(dots + 2));
  return range;
}

// A time of day is taken on the day on which it is nearest to the middle of the events. A ring's
// start may lie weeks before those.
TimeRange AskedRange::In(const Trace& trace) const {
  const TickSpan span = trace.Covered();
  const WallTime middle =
      trace.TimeAt(span.empty() ? 0 : trace.header.SecondsOf(span.begin) + trace.Seconds(span) / 2);
  const auto seconds = [&](const std::string& text) {
    return IsOnWallClock(text) ? trace.SecondsAt(ParseTimeNear(text, middle)) : ParseSeconds(text);
  };
  return {from_.transform(seconds), to_.transform(seconds)};
}

TimeRange AskedRange::CheckedIn(const Trace& trace) const {
  const TimeRange range = In(trace);
  CheckRange(trace, range);
  std::vector<std::string> meanings;
  for (const auto& [text, seconds] : {std::pair(from_, range.from), {to_, range.to}}) {
    if (!text || !seconds || !IsOnWallClock(*text)) continue;
    meanings.push_back(
        fmt::format("{} is {:.3f} s", FormatTimeInMs(trace.TimeAt(*seconds)), *seconds));
  }
  if (!meanings.empty()) PrintHint(fmt::format("In this trace, {}.", Join(meanings, ", and ")));
  return range;
}

Flag FromFlag() {
  return {"from", "WHEN",
          "from this many seconds into the trace, or from a time such as 03:12:07, which is UTC "
          "unless it has a zone, as in 04:12:07+01:00"};
}

Flag ToFlag() {
  return {"to", "WHEN", "up to this many seconds into the trace, or up to this time"};
}

}  // namespace perfrec
