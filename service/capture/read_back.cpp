#include "service/capture/read_back.h"

#include <algorithm>
#include <cmath>

#include "common/base/pipeline.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "trace/etl/event_fields.h"
#include "trace/etl/possible_time.h"
#include "trace/etl/reader.h"

namespace perfrec {
namespace {

// Returns nothing for a time that only a broken clock or a damaged header gives.
std::optional<WallTime> WallTimeInMs(const etl::LogHeader& header, etl::Ticks time) {
  constexpr double kYear2200 = 7'258'118'400;
  const double seconds =
      std::chrono::duration<double>(etl::FromFileTime(header.start_time).time_since_epoch())
          .count() +
      header.SecondsOf(time);
  if (seconds < 0 || seconds > kYear2200) return std::nullopt;
  return WallTime(std::chrono::round<std::chrono::milliseconds>(FromSeconds(seconds)));
}

std::string HostNamedIn(const etl::Record& cpu_config) {
  constexpr std::size_t kLongestHost = 255;
  const std::string host = etl::EventFields(cpu_config)["host"].Text();
  return Printable(ValidUtf8(Trim(host).substr(0, kLongestHost)));
}

struct TraceOutline {
  etl::TickRange samples;
  etl::TickRange records;
  std::string host;

  void Add(const etl::Record& record) {
    if (!etl::IsPossibleTime(record.time)) return;
    // The records about the session, which are in the first group, may be hours older than a ring.
    if (record.hook >> 8 != 0) records.Include(record.time);
    if (record.hook == etl::hook::kSample) samples.Include(record.time);
    if (record.hook == etl::hook::kCpuConfig && host.empty()) host = HostNamedIn(record);
  }
};

}  // namespace

// One thread checks a part, and so brings it into memory, while another hashes the part before.
std::vector<std::string> ReadBack(Bytes trace, Capture& capture) {
  etl::Reader reader(trace);
  std::vector<etl::Reader> parts(4, reader);
  TraceOutline outline{.host = capture.host};
  Sha256 hash;
  const auto check = [&](std::size_t slot) {
    if (!reader.HandOn(kMiB, parts[slot], etl::kBeforeTrace)) return false;
    while (const etl::Record* const record = parts[slot].Next()) outline.Add(*record);
    return true;
  };
  const auto add_to_hash = [&](std::size_t slot) {
    hash.Add(parts[slot].handed());
    reader.TakeBack(parts[slot]);
  };
  Pipeline{.take = check, .use = add_to_hash}.Run(parts.size(),
                                                  std::min(2U, ThreadsFor(trace.size())));

  const etl::LogHeader& header = reader.header();
  const bool is_sampled = outline.samples.first < outline.samples.last;
  const auto [first, last] = is_sampled ? outline.samples : outline.records;
  if (is_sampled) {
    capture.duration_s = std::round((header.SecondsOf(last) - header.SecondsOf(first)) * 1e3) / 1e3;
  }
  const std::optional<WallTime> from = WallTimeInMs(header, first);
  const std::optional<WallTime> to = WallTimeInMs(header, last);
  if (first <= last && from && to) capture.span = {*from, *to};
  capture.host = outline.host;
  capture.events_lost = header.events_lost;
  capture.size_bytes = trace.size();
  capture.sha256 = hash.FinishAsHex();
  return reader.Warnings();
}

}  // namespace perfrec
