#include "service/backend/perf/packed/packed_probe.h"

#include <algorithm>
#include <optional>

#include "service/backend/perf/machine.h"
#include "service/backend/perf/packed/packed_programs.h"

namespace perfrec {
namespace {

class PackedDpcIsrProbe final : public Probe {
 public:
  explicit PackedDpcIsrProbe(std::vector<Signal> signals) : signals_(std::move(signals)) {
    for (const Signal& signal : signals_) flags_ |= InfoOf(signal.metric).flags;
    ChooseSource();
  }

  Duration Interval() const override { return std::chrono::milliseconds(100); }

  std::vector<Values> Read() override {
    const LongestHandlers until_now = source_;
    ChooseSource();
    const std::array longest = until_now.Take();
    std::vector<Values> milliseconds;
    for (const Signal& signal : signals_) {
      const bool is_hard = InfoOf(signal.metric).flags == flag::kInterrupt;
      milliseconds.push_back({static_cast<double>(longest[is_hard ? 1 : 0]) / 1e6});
    }
    return milliseconds;
  }

 private:
  void ChooseSource() {
    if (const std::optional recorded = HandlersOffer::For(flags_)) {
      if (recorded->cpus != source_.cpus) recorded->Take();  // Those are from before its turn.
      source_ = *recorded;
      own_.reset();
      return;
    }
    const std::uint32_t cpus = std::ranges::max(OnlineCpus()) + 1;
    if (own_ && cpus <= source_.cpu_count) return;
    // Each CPU's ring has a single block, which nobody reads.
    PackedPrograms programs(flags_, cpus, cpus);
    for (std::uint32_t cpu = 0; cpu < cpus; ++cpu) {
      programs.Cpu(cpu) = {.first_block = cpu, .blocks = 1};
    }
    programs.Attach();
    source_ = programs.longest_handlers();
    own_ = std::move(programs);
  }

  std::vector<Signal> signals_;
  KernelFlags flags_ = 0;
  LongestHandlers source_;
  std::optional<PackedPrograms> own_;  // They run only while the ring's don't.
};

}  // namespace

std::unique_ptr<Probe> MakePackedDpcIsrProbe(const std::vector<Signal>& signals) {
  return std::make_unique<PackedDpcIsrProbe>(signals);
}

}  // namespace perfrec
