#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace perfrec {

using Duration = std::chrono::nanoseconds;
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using WallTime = std::chrono::sys_time<std::chrono::microseconds>;

inline SteadyTime SteadyNow() { return std::chrono::steady_clock::now(); }

inline WallTime WallNow() {
  return std::chrono::floor<WallTime::duration>(std::chrono::system_clock::now());
}

inline WallTime WholeSecond(WallTime time) {
  return std::chrono::floor<std::chrono::seconds>(time);
}
inline WallTime ThisSecond() { return WholeSecond(WallNow()); }

// Converts a duration so that it can be added to a WallTime.
inline WallTime::duration ToWall(Duration duration) {
  return std::chrono::duration_cast<WallTime::duration>(duration);
}

inline double ToSeconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline Duration FromSeconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

// RFC 3339 in UTC, to the second: 2026-12-25T03:12:09Z.
std::string FormatTime(WallTime time);

// The same, to the millisecond or the microsecond: 2026-12-25T03:12:09.050Z.
std::string FormatTimeInMs(WallTime time);
std::string FormatTimeInUs(WallTime time);

// RFC 3339, or its date alone; seconds and zone may be left out, and the zone is then UTC.
WallTime ParseTime(std::string_view text);

// Also takes a time of day, such as 03:12:07 or 04:12+01:00, for the day on which it is nearest to
// `reference`.
WallTime ParseTimeNear(std::string_view text, WallTime reference);

}  // namespace perfrec
