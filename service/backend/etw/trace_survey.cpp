#include "service/backend/etw/trace_survey.h"

#include <algorithm>
#include <map>
#include <vector>

#include "common/base/error.h"
#include "common/base/system.h"
#include "trace/etl/kernel_events.h"
#include "trace/etl/reader.h"

namespace perfrec {
namespace {

bool IsRundown(etl::Phase phase) {
  return phase == etl::Phase::kStartRundown || phase == etl::Phase::kEndRundown;
}

using FirstByCpu = std::map<std::uint16_t, etl::Ticks>;

void NoteFirst(std::uint16_t cpu, etl::Ticks time, FirstByCpu& times) {
  etl::Ticks& first = times.try_emplace(cpu, time).first->second;
  first = std::min(first, time);
}

std::pair<etl::Ticks, etl::Ticks> EarliestAndLatest(const FirstByCpu& times) {
  const auto [earliest, latest] =
      std::ranges::minmax_element(times, {}, &FirstByCpu::value_type::second);
  return {earliest->second, latest->second};
}

class Surveyor {
 public:
  explicit Surveyor(etl::Ticks rundown_since) : rundown_since_(rundown_since) {}

  TraceSurvey Run(Bytes file) {
    etl::Reader reader(file);
    const etl::LogHeader& header = reader.header();
    survey_.file_bytes = file.size();
    survey_.lost = {header.events_lost, header.buffers_lost};
    while (const etl::Record* record = reader.Next()) {
      if (reader.buffer().data() != buffer_.data) {
        EndBuffer();
        buffer_ = {reader.buffer().data(), record->cpu};
      }
      Add(*record);
    }
    EndBuffer();
    if (first_event_.empty()) return survey_;
    std::tie(survey_.first_event, survey_.all_cpus_from) = EarliestAndLatest(first_event_);
    survey_.whole_from = std::min(survey_.all_cpus_from, EarliestEndOfAFullBuffer());
    if (first_sample_.empty()) return survey_;
    const auto [earliest, latest] = EarliestAndLatest(first_sample_);
    survey_.first_sample_s = header.SecondsOf(earliest);
    survey_.complete_from_s = header.SecondsOf(latest);
    survey_.last_sample_s = header.SecondsOf(last_sample_);
    if (survey_.stacks > 0) survey_.first_stack_s = header.SecondsOf(first_stack_);
    return survey_;
  }

 private:
  struct Buffer {
    const std::byte* data = nullptr;
    std::uint16_t cpu = 0;
    etl::Ticks first_event = etl::kAfterTrace;
    etl::Ticks last_event = 0;
    etl::Ticks first_sample = etl::kAfterTrace;
  };

  void EndBuffer() {
    if (buffer_.first_event == etl::kAfterTrace) return;
    NoteFirst(buffer_.cpu, buffer_.first_event, first_event_);
    buffer_ends_[buffer_.cpu].push_back(buffer_.last_event);
    survey_.last_event = std::max(survey_.last_event, buffer_.last_event);
    if (buffer_.first_sample == etl::kAfterTrace) return;
    NoteFirst(buffer_.cpu, buffer_.first_sample, first_sample_);
  }

  // A ring reuses the buffer that filled first, so what it has lost is older than the end of every
  // full buffer that is left. All of a CPU's buffers are full but its last.
  etl::Ticks EarliestEndOfAFullBuffer() const {
    etl::Ticks earliest = etl::kAfterTrace;
    for (const auto& [cpu, ends] : buffer_ends_) {
      if (ends.size() > 1) earliest = std::min(earliest, std::ranges::min(ends));
    }
    return earliest;
  }

  void Add(const etl::Record& record) {
    constexpr etl::Hook kFirstEventHook = 0x0100;
    if (record.hook >= kFirstEventHook) {
      ++survey_.events;
      buffer_.first_event = std::min(buffer_.first_event, record.time);
      buffer_.last_event = std::max(buffer_.last_event, record.time);
    }
    if (record.hook == etl::hook::kSample) {
      ++survey_.samples;
      buffer_.first_sample = std::min(buffer_.first_sample, record.time);
      last_sample_ = std::max(last_sample_, record.time);
    } else if (record.hook == etl::hook::kContextSwitch) {
      ++survey_.switches;
      survey_.switch_bytes += etl::AlignRecord(record.whole.size());
    } else if (etl::DecodeStack(record)) {
      ++survey_.stacks;
      survey_.stack_bytes += etl::AlignRecord(record.whole.size());
      first_stack_ = std::min(first_stack_, record.time);
    } else if (record.hook == etl::hook::kServiceConfig) {
      ++survey_.services;
    } else if (record.hook == etl::hook::kGroupMasks) {
      ByteCursor in(record.payload);
      for (std::uint32_t& mask : survey_.masks) mask |= in.Read<std::uint32_t>();
    } else if (const auto interval = etl::DecodeInterval(record)) {
      AddInterval(*interval, record);
    } else if (record.time >= rundown_since_) {
      AddIfRundown(record);
    }
  }

  void AddInterval(const etl::IntervalEvent& event, const etl::Record& record) {
    constexpr std::size_t kOldIntervalOffset = 8;
    survey_.intervals[event.time] = event.interval_100ns;
    if (event.time > survey_.intervals.begin()->first) return;
    const auto old = LoadAt<std::uint32_t>(record.payload, kOldIntervalOffset);
    const bool is_change = event.hook == etl::hook::kIntervalChanged && old != 0;
    survey_.first_interval = is_change ? old : event.interval_100ns;
  }

  void AddIfRundown(const etl::Record& record) {
    if (record.hook == etl::hook::kFileNameRundown) ++survey_.rundown_events;
    if (const auto thread = etl::DecodeThread(record); thread && IsRundown(thread->phase)) {
      ++survey_.rundown_events;
      survey_.names_this_process |= thread->pid == OwnProcessId();
    } else if (const auto image = etl::DecodeImage(record); image && IsRundown(image->phase)) {
      ++survey_.rundown_events;
      survey_.names_kernel_image |= etl::IsKernelAddress(image->base, record.pointer_size);
    }
  }

  const etl::Ticks rundown_since_;
  TraceSurvey survey_;
  FirstByCpu first_sample_;
  FirstByCpu first_event_;
  Buffer buffer_;
  std::map<std::uint16_t, std::vector<etl::Ticks>> buffer_ends_;
  etl::Ticks last_sample_ = etl::kBeforeTrace;
  etl::Ticks first_stack_ = etl::kAfterTrace;
};

}  // namespace

TraceSurvey SurveyTrace(const Path& path, etl::Ticks rundown_since) {
  try {
    return Surveyor(rundown_since).Run(MappedFile(path).bytes());
  } catch (const Error&) {
    return {};
  }
}

}  // namespace perfrec
