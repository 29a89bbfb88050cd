#include "service/backend/perf/packed/packed_probe.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "service/backend/perf/machine.h"
#include "service/backend/perf/packed/packed_programs.h"

namespace perfrec {
namespace {

class PackedDpcIsrProbe final : public Probe {
 public:
  explicit PackedDpcIsrProbe(std::vector<Signal> signals) : signals_(std::move(signals)) {
    CoverOnlineCpus();
  }

  Duration Interval() const override { return std::chrono::milliseconds(100); }

  std::vector<Values> Read() override {
    std::array<__u64, 2> longest{};
    for (std::uint32_t cpu = 0; cpu < cpus_; ++cpu) {
      for (const int is_hard : {0, 1}) {
        const std::atomic_ref shared(programs_->Cpu(cpu).longest_handler[is_hard]);
        longest[is_hard] = std::max(longest[is_hard], shared.exchange(0));
      }
    }
    CoverOnlineCpus();
    std::vector<Values> milliseconds;
    for (const Signal& signal : signals_) {
      const bool is_hard = InfoOf(signal.metric).flags == flag::kInterrupt;
      milliseconds.push_back({static_cast<double>(longest[is_hard ? 1 : 0]) / 1e6});
    }
    return milliseconds;
  }

 private:
  // Each CPU's ring has a single block, which nobody reads.
  void CoverOnlineCpus() {
    const std::uint32_t cpus = std::ranges::max(OnlineCpus()) + 1;
    if (cpus <= cpus_) return;
    KernelFlags flags = 0;
    for (const Signal& signal : signals_) flags |= InfoOf(signal.metric).flags;
    PackedPrograms programs(flags, cpus, cpus);
    for (std::uint32_t cpu = 0; cpu < cpus; ++cpu) {
      programs.Cpu(cpu) = {.first_block = cpu, .blocks = 1};
    }
    programs.Attach();
    programs_ = std::move(programs);
    cpus_ = cpus;
  }

  std::vector<Signal> signals_;
  std::uint32_t cpus_ = 0;
  std::optional<PackedPrograms> programs_;
};

}  // namespace

std::unique_ptr<Probe> MakePackedDpcIsrProbe(const std::vector<Signal>& signals) {
  return std::make_unique<PackedDpcIsrProbe>(signals);
}

}  // namespace perfrec
