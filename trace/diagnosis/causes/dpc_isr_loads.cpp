// Much of a CPU's time in DPCs, or in ISRs.

#include <ranges>

#include "trace/diagnosis/blame/dpc_isr_blame.h"
#include "trace/diagnosis/words.h"

namespace perfrec::diagnosis {
namespace {

// DPCs and ISRs hold up every thread on their CPU, so a small load of them already does harm.
constexpr double kLeastDpcIsrCpus = 0.07;
constexpr double kLeastDpcIsrSeconds = 0.06;
constexpr double kDpcIsrHarm = 3;

// Any busy device causes a steady load. Below this part of one CPU, it is only background.
constexpr double kHeavyCpuPart = 0.3;
constexpr double kLightSteadyHarm = 0.15;

// The load is on few CPUs if this part of the machine's has that part of it.
constexpr double kFewCpusPart = 0.25;
constexpr double kOnFewCpusShare = 0.85;

// The interrupted process is the client only if its own kernel time rose by more than noise.
// Otherwise it just happened to be running.
constexpr double kLeastInterruptedRiseCpus = 0.2;

// Routines that take so little of an episode that the samples show are not what it is about.
constexpr double kLeastPartInEvents = 0.1;

constexpr std::size_t kMostModulesFollowed = 16;

using Runs = std::vector<const DpcIsr*>;

// Gives the runs of each module's routines, the busiest module's first.
std::vector<Runs> RunsByModule(const Context& context, const DpcOrIsr& kind,
                               const TickSpan& complete) {
  NumberCache of_routine;
  std::map<const Module*, std::uint32_t> of_module;
  std::vector<Runs> runs;
  std::vector<double> sums;
  for (const DpcIsr& run : kind.events) {
    if (run.is_sampler || !complete.Contains(run.time)) continue;
    const std::uint32_t index = of_routine.Get(run.routine, [&] {
      const Module* const module = context.trace.LocateInKernel(run.routine, run.time).module;
      const std::uint32_t place = of_module.try_emplace(module, runs.size()).first->second;
      runs.resize(of_module.size());
      sums.resize(of_module.size());
      return place;
    });
    runs[index].push_back(&run);
    sums[index] += static_cast<double>(run.duration);
  }
  Tally<std::size_t> ticks;
  for (std::size_t index = 0; index < sums.size(); ++index) ticks[index] = sums[index];
  std::vector<Runs> busiest;
  for (const Share<std::size_t>& each : Ranked(ticks) | std::views::take(kMostModulesFollowed)) {
    busiest.push_back(std::move(runs[each.key]));
  }
  if (busiest.empty()) busiest.emplace_back();
  return busiest;
}

class DpcIsrLoad {
 public:
  DpcIsrLoad(const Context& context, const DpcOrIsr& kind, const TickSpan& complete,
             const Runs& runs, const Repeats& repeats)
      : context_(context),
        trace_(context.trace),
        kind_(kind),
        complete_(complete),
        repeats_(repeats) {
    AddEvents(runs);
    AddSamples();
  }

  std::optional<Trouble> Judge() const {
    const std::vector<Share<std::uint16_t>> cpus = Ranked(cpus_);
    if (cpus.empty()) return std::nullopt;
    const double on_busiest = repeats_.level() * cpus.front().share;
    const bool is_steady = repeats_.when.is_steady();
    if (is_steady && on_busiest < context_.threshold_scale * kLeastDpcIsrCpus) return std::nullopt;
    std::size_t used = 0;
    for (double share = 0; used < cpus.size() && share < kOnFewCpusShare; ++used) {
      share += cpus[used].share;
    }
    const bool on_few_cpus =
        on_busiest >= kHeavyCpuPart && trace_.header.cpus > 1 &&
        static_cast<double>(used) <= std::max(1.0, kFewCpusPart * trace_.header.cpus);

    Trouble trouble{.cause = kind_.cause,
                    .resource = kind_.resource,
                    .when = repeats_.when,
                    .harm = is_steady && on_busiest < kHeavyCpuPart
                                ? kLightSteadyHarm
                                : kDpcIsrHarm * repeats_.level() * Dose(repeats_.when),
                    .loads = {{kind_.resource, repeats_.level()}},
                    .share = 1};
    // DPCs that follow a local process are on its CPU, however the device spreads its work.
    trouble.client = InterruptedClient();
    const std::string who =
        BlameRoutine(context_, kind_, routine_, inside_, on_few_cpus && !trouble.client, trouble);
    const std::string where =
        used == 1 ? fmt::format("{} of CPU {}", Percent(on_busiest), cpus.front().key)
                  : fmt::format("{} across {} CPUs", Cpus(repeats_.level()), used);
    trouble.what =
        fmt::format("{}s took {} {}, in {}", kind_.noun, where, repeats_.when.Phrase(), who);
    if (count_ > 0) {
      trouble.evidence.push_back(fmt::format(
          "There were {:.0f} {}s a second, and the longest took {}.",
          count_ / repeats_.when.seconds(), kind_.noun, Lasting(trace_.Seconds(longest_))));
    }

    return trouble;
  }

 private:
  void AddEvents(const Runs& runs) {
    const Estimates& estimates = trace_.EstimatesOf(kind_.flag);
    for (const DpcIsr* const run : runs) {
      const auto [end, count] = estimates.Of(run->time);
      const double weight = count * repeats_.WeightAt(end - run->duration / 2);
      if (weight == 0) continue;
      routines_[run->routine] += weight * trace_.Seconds(run->duration);
      cpus_[run->cpu] += weight * trace_.Seconds(run->duration);
      if (weight < 0) continue;
      count_ += count;
      longest_ = std::max<etl::Ticks>(longest_, run->duration);
    }
    const Share<std::uint64_t> busiest = LeaderOf(routines_);
    if (SumOf(routines_) < kLeastPartInEvents * repeats_.amount) return;
    routine_ =
        context_.modules.PlaceOf(trace_.LocateInKernel(busiest.key, repeats_.when.extent().end));
  }

  void AddSamples() {
    const ClassifiedTrace& classified = context_.classified;
    classified.ForEachSample(
        repeats_.ExtentWithCalm(), [&](const Sample& sample, SampleIndex index) {
          if (classified.ActivityOf(index) != kind_.activity) return;
          const double seconds = repeats_.WeightAt(sample.time) * classified.SecondsOf(sample);
          if (seconds == 0) return;
          if (!complete_.Contains(sample.time)) cpus_[sample.cpu] += seconds;
          const DpcIsr* const run = Trace::DpcIsrAt(kind_.events, sample.cpu, sample.time);
          if (run != nullptr && !routines_.contains(run->routine)) return;
          inside_.push_back({index, seconds});
          interrupted_[sample.thread] += seconds;
        });
  }

  double KernelCpusOf(const ProcessSet& processes, const TickSpan& span) const {
    double seconds = 0;
    context_.classified.ForEachSample(span, [&](const Sample& sample, SampleIndex index) {
      if (context_.classified.ActivityOf(index) == CpuActivity::kKernel &&
          processes.contains(context_.ProcessOf(sample.thread))) {
        seconds += context_.classified.SecondsOf(sample);
      }
    });
    return span.empty() ? 0 : seconds / trace_.Seconds(span);
  }

  // A process that floods the network runs the DPCs of its own packets. Without a calm to compare
  // with, that is known only of the kernel's own routines.
  std::optional<LeadingParty> InterruptedClient() const {
    std::optional<LeadingParty> leading = context_.parties.Leading(interrupted_);
    if (!leading || leading->share < kMostOfIt ||
        context_.parties.IsKernelWorker(*leading->processes.begin())) {
      return std::nullopt;
    }
    if (repeats_.when.is_steady() && routine_ && routine_.module->role != ModuleRole::kCore) {
      return std::nullopt;
    }
    const TickSpan first = repeats_.when.spans().front();
    const TickSpan calm = repeats_.when.is_steady()
                              ? TickSpan()
                              : context_.Before(first.begin, 1).Within(context_.classified.span());
    const double rise =
        KernelCpusOf(leading->processes, first) - KernelCpusOf(leading->processes, calm);
    return rise >= kLeastInterruptedRiseCpus ? leading : std::nullopt;
  }

  const Context& context_;
  const Trace& trace_;
  const DpcOrIsr& kind_;
  const TickSpan complete_;
  const Repeats& repeats_;
  Tally<std::uint16_t> cpus_;
  Tally<std::uint64_t> routines_;
  Place routine_;

  double count_ = 0;
  etl::Ticks longest_ = 0;
  std::vector<WeightedSample> inside_;
  Tally<ThreadIndex> interrupted_;
};

// A storm overwrites its own events, or has them shed, and the samples then stand in.
void AddStandIns(const ClassifiedTrace& classified, const DpcOrIsr& kind, const TickSpan& complete,
                 Series& series) {
  classified.ForEachSample(classified.span(), [&](const Sample& sample, SampleIndex index) {
    if (classified.ActivityOf(index) == kind.activity && !complete.Contains(sample.time)) {
      series.Add(sample.time, classified.SecondsOf(sample));
    }
  });
}

}  // namespace

void FindDpcIsrLoads(const Context& context, Troubles& troubles) {
  const ClassifiedTrace& classified = context.classified;
  for (const DpcOrIsr& kind : DpcsAndIsrs(context.trace)) {
    const TickSpan complete = kind.events.empty()
                                  ? TickSpan()
                                  : TickSpan{context.trace.CompleteFrom(kind.flag),
                                             context.trace.CompleteUntil(kind.flag)};
    const Estimates& estimates = context.trace.EstimatesOf(kind.flag);
    const EpisodeSearch search{.least_level = context.threshold_scale * kLeastDpcIsrCpus,
                               .estimates = &estimates};
    const std::vector<Runs> modules = RunsByModule(context, kind, complete);
    for (const Runs& runs : modules) {
      Series series(classified);
      for (const DpcIsr* const run : runs) series.Spread(estimates.Of(run->time), run->duration);
      if (&runs == modules.data()) AddStandIns(classified, kind, complete, series);
      for (const Repeats& repeats : FindRepeats(context.trace, series, search,
                                                context.threshold_scale * kLeastDpcIsrSeconds)) {
        if (auto trouble = DpcIsrLoad(context, kind, complete, runs, repeats).Judge()) {
          troubles.push_back(std::move(*trouble));
        }
      }
    }
  }
}

}  // namespace perfrec::diagnosis
