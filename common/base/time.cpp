#include "common/base/time.h"

#include <date/date.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "common/base/error.h"
#include "common/base/text.h"

namespace perfrec {
namespace {

std::optional<WallTime> TryParseTime(std::string_view text) {
  std::string plain = Lowercase(Trim(text));
  if (plain.ends_with("utc")) plain = Trim(std::string_view(plain).substr(0, plain.size() - 3));
  if (plain.ends_with('z')) plain.pop_back();
  std::ranges::replace(plain, ',', '.');
  if (const std::size_t space = plain.find(' '); space != std::string::npos) plain[space] = 't';
  std::erase(plain, ' ');
  // Windows shows seven decimals, and a WallTime has room for six.
  if (const std::size_t point = plain.find('.'); point != std::string::npos) {
    const std::size_t end =
        std::min(plain.find_first_not_of("0123456789", point + 1), plain.size());
    if (end > point + 7) plain.erase(point + 7, end - point - 7);
  }
  for (const char* format : {"%Ft%T%Ez", "%Ft%T", "%Ft%R%Ez", "%Ft%R", "%F"}) {
    std::istringstream stream(plain);
    WallTime time;
    date::from_stream(stream, format, time);
    if (!stream.fail() && stream.peek() == std::istringstream::traits_type::eof()) return time;
  }
  return std::nullopt;
}

}  // namespace

std::string FormatTime(WallTime time) {
  return date::format("%FT%TZ", std::chrono::floor<std::chrono::seconds>(time));
}

std::string FormatTimeInMs(WallTime time) {
  return date::format("%FT%TZ", std::chrono::floor<std::chrono::milliseconds>(time));
}

std::string FormatTimeInUs(WallTime time) { return date::format("%FT%TZ", time); }

WallTime ParseTime(std::string_view text) {
  if (const std::optional<WallTime> time = TryParseTime(text)) return *time;
  FailUsage("expected a time such as 2026-12-25 or 2026-12-25T03:12:09Z, not \"{}\"", text);
}

WallTime ParseTimeNear(std::string_view text, WallTime reference) {
  if (const std::optional<WallTime> time = TryParseTime(text)) return *time;
  const std::optional<WallTime> on_first_day =
      TryParseTime(fmt::format("1970-01-01t{}", Trim(text)));
  if (!on_first_day) {
    FailUsage(
        "expected a time such as 03:12:07, 04:12:07+01:00 or 2026-12-25T03:12:07Z, not \"{}\"; "
        "the clock has 24 hours, and without a zone it is UTC",
        text);
  }
  return *on_first_day + std::chrono::round<std::chrono::days>(reference - *on_first_day);
}

}  // namespace perfrec
