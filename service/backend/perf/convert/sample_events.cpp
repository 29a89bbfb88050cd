#include "service/backend/perf/convert/sample_events.h"

#include "trace/etl/kernel_events.h"

namespace perfrec {
namespace {

std::optional<Function> FirstOf(const KernelSymbols& kernel,
                                std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (std::optional<Function> function = kernel.FunctionNamed(name)) return function;
  }
  return std::nullopt;
}

}  // namespace

SampleConverter::SampleConverter(Conversion& conversion)
    : conversion_(conversion),
      softirq_loop_(FirstOf(conversion.catalog.kernel(), {"handle_softirqs", "__do_softirq"})),
      idle_loop_(FirstOf(conversion.catalog.kernel(), {"cpu_startup_entry"})) {}

bool SampleConverter::IsOutsider(const PerfRecord& sample) const {
  if (!conversion_.machine.in_pid_namespace || sample.task.tid != 0) return false;
  if (chain_.frames().empty()) return !InKernel(sample.address);
  return !InKernel(chain_.frames().back()) || (idle_loop_ && !chain_.Passes(idle_loop_));
}

PieceConverter SampleConverter::For(std::uint16_t cpu) {
  return [this, cpu](std::size_t piece, etl::EventList& out) {
    std::vector<etl::Ticks>& outsiders = conversion_.outsider_samples[cpu];
    conversion_.records.of(Lane::kSamples, cpu).ForEachIn(piece, [&](const PerfRecord& record) {
      if (record.type != PERF_RECORD_SAMPLE || !conversion_.span.Contains(record.time)) return;
      chain_.Read(record);
      const bool is_outsider = IsOutsider(record);
      if (is_outsider && (outsiders.empty() || outsiders.back() < record.time)) {
        outsiders.push_back(record.time);
      }
      const TaskId task = conversion_.history.Mention(
          is_outsider ? ProcessHistory::kOutsider : record.task, cpu, record.time);
      chain_.Hit(task.pid, record.address, record.time);
      Encode(etl::SampleEvent{record.time, record.address, task.tid, chain_.Passes(softirq_loop_)},
             out);
      chain_.Write(task, record.time, out);
    });
  };
}

}  // namespace perfrec
