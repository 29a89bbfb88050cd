#include "trace/analysis/code_hits.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "trace/analysis/hash_index.h"

namespace perfrec {
namespace {

class HitCollector {
 public:
  explicit HitCollector(const Trace& trace)
      : trace_(trace),
        offsets_(trace.identities.modules().size() + 1),
        last_resolution_(trace.stacks.size()) {}

  void Add(const Location& location) {
    if (location.module == nullptr) return;
    seen_.Get(location.Identity(), [&] {
      offsets_[location.module->number].push_back(location.offset);
      return 0;
    });
  }

  // A storm runs one routine again and again.
  void AddRoutine(std::uint64_t address, etl::Ticks time) {
    const std::pair routine(address, trace_.identities.ImageEpoch(Identities::kIdleProcess, time));
    if (std::exchange(last_routine_, routine) != routine) Add(trace_.LocateInKernel(address, time));
  }

  template <typename Event>
  void AddStackOf(const Event& event, ThreadIndex thread) {
    AddStack(event.kernel_stack, Identities::kIdleProcess, event.time);
    AddStack(event.user_stack, trace_.identities.thread(thread).process, event.time);
  }

  void AddStack(StackId half, ProcessIndex process, etl::Ticks time) {
    if (half == kNoStack) return;
    const Resolution resolution{half, process, trace_.identities.ImageEpoch(process, time)};
    if (std::exchange(last_resolution_[half], resolution) == resolution) return;
    if (!resolutions_.insert(resolution).second) return;
    bool is_return_address = false;
    for (const std::uint64_t address : trace_.stacks.Frames(half)) {
      Location location = trace_.identities.Locate(process, address, time);
      if (std::exchange(is_return_address, true) && location.offset > 0) --location.offset;
      Add(location);
    }
  }

  const auto& OffsetsIn(const Module& module) const { return offsets_[module.number]; }

 private:
  // The process and its image epoch decide which modules a stack's addresses lie in.
  using Resolution = std::tuple<StackId, ProcessIndex, std::uint32_t>;

  const Trace& trace_;
  NumberCache seen_;
  std::optional<std::pair<std::uint64_t, std::uint32_t>> last_routine_;
  std::vector<std::vector<std::uint64_t>> offsets_;  // By the module's number.
  std::vector<Resolution> last_resolution_;          // By StackId.
  std::set<Resolution> resolutions_;
};

}  // namespace

std::vector<CodeHits> FindCodeHits(Trace& trace, bool with_stacks) {
  HitCollector collector(trace);
  std::vector<std::uint64_t> samples(trace.identities.modules().size() + 1);
  for (const Sample& sample : trace.samples) {
    const Location location = trace.Locate(sample);
    collector.Add(location);
    if (location.module != nullptr) ++samples[location.module->number];
    if (with_stacks) collector.AddStackOf(sample, sample.thread);
  }
  if (with_stacks) {
    for (const CSwitch& each : trace.switches) collector.AddStackOf(each, each.thread);
    for (const ReadyThread& each : trace.ready_threads) collector.AddStackOf(each, each.waker);
    for (const BlockedStack& each : trace.blocked_stacks) collector.AddStackOf(each, each.thread);
  }
  for (const auto* const events : {&trace.dpcs, &trace.isrs}) {
    for (const DpcIsr& each : *events) collector.AddRoutine(each.routine, each.time);
  }
  for (const SystemCall& call : trace.system_calls) collector.AddRoutine(call.routine, call.time);

  std::vector<CodeHits> hits;
  std::map<std::tuple<std::string, etl::Guid, std::uint32_t>, std::size_t> index_by_pdb;
  for (auto& [key, module] : trace.identities.modules()) {
    const auto& offsets = collector.OffsetsIn(module);
    if (offsets.empty()) continue;
    std::size_t index = hits.size();
    if (const std::optional<PdbIdentity>& pdb = module.pdb) {
      index = index_by_pdb.try_emplace({module.name, pdb->guid, pdb->age}, index).first->second;
    }
    CodeHits& each = index < hits.size() ? hits[index] : hits.emplace_back();
    each.paths.push_back(&module);
    each.samples += samples[module.number];
    each.offsets.insert(each.offsets.end(), offsets.begin(), offsets.end());
  }
  for (CodeHits& each : hits) {
    std::ranges::sort(each.offsets);
    each.offsets.erase(std::ranges::unique(each.offsets).begin(), each.offsets.end());
  }
  std::ranges::stable_sort(hits, std::greater(), &CodeHits::samples);
  return hits;
}

}  // namespace perfrec
