#include "trace/diagnosis/diagnose.h"

#include "trace/diagnosis/quality.h"
#include "trace/diagnosis/ranking.h"
#include "trace/diagnosis/side_effects.h"
#include "trace/diagnosis/telling.h"

namespace perfrec {
namespace {

using namespace diagnosis;

constexpr std::size_t kMostFindings = 10;

// A rule's threshold may lie below the least load that counts here.
constexpr double kThresholdScaleAfterTrip = 0.2;

// The calm is no longer than this, since older changes would blur the comparison.
constexpr double kLongestCalmSeconds = 10;
constexpr double kShortestCalmSeconds = 0.2;

void FindLoads(const Context& context, Troubles& troubles) {
  for (const auto find : {FindCpuWork, FindDpcIsrLoads, FindBusyDisks, FindPaging}) {
    find(context, troubles);
  }
}

Troubles FindTroubles(Context& context) {
  Troubles troubles;
  for (const auto find : {FindLoads, FindLongDpcsAndIsrs, FindLeaks, FindMemoryPressure,
                          FindWaitChains, FindThreadsWithoutCpu, FindSlowedCpus, FindStalls}) {
    find(context, troubles);
  }
  const std::vector<Trip> trips = TripsOf(context.classified);
  if (!trips.empty() && FindTripped(trips, troubles) == nullptr) {
    context.threshold_scale = kThresholdScaleAfterTrip;
    Troubles slight;
    FindLoads(context, slight);
    FindLeaks(context, slight);
    if (const Trouble* const tripped = FindTripped(trips, slight)) troubles.push_back(*tripped);
  }
  FoldSideEffects(context, troubles);
  Rank(context, troubles);
  troubles.resize(std::min(troubles.size(), kMostFindings));
  return troubles;
}

TimeRange SecondsOf(const Trace& trace, const TickSpan& span) {
  return {trace.header.SecondsOf(span.begin), trace.header.SecondsOf(span.end)};
}

// An earlier change would show as part of this one, unless the calm begins after it.
TickSpan CalmBefore(const Context& context, const TickSpan& spike, const Troubles& troubles) {
  TickSpan calm =
      context.Before(spike.begin, kLongestCalmSeconds).Within(context.classified.span());
  const etl::Ticks latest = context.Before(spike.begin, kShortestCalmSeconds).begin;
  for (const Trouble& trouble : troubles) {
    for (const TickSpan& span : trouble.when.spans()) {
      for (const etl::Ticks change : {span.begin, span.end}) {
        if (change < latest) calm.begin = std::max(calm.begin, change);
      }
    }
  }
  return calm;
}

}  // namespace

TraceDiagnosis Diagnose(const Trace& trace, const TimeRange& range, const Knowledge& knowledge) {
  return Diagnose(trace, range, knowledge, WaitList(trace, knowledge));
}

TraceDiagnosis Diagnose(const Trace& trace, const TimeRange& range, const Knowledge& knowledge,
                        const WaitList& waits) {
  Context context(trace, TicksOf(trace, range), knowledge, waits);
  const Troubles troubles = FindTroubles(context);
  TraceDiagnosis diagnosis;
  for (const Trouble& trouble : troubles) diagnosis.findings.push_back(FindingOf(context, trouble));
  if (troubles.empty()) {
    diagnosis.verdict = VerdictOfNothing(context);
  } else {
    const Occurrences& when = troubles.front().when;
    diagnosis.verdict = VerdictOf(context, troubles.front(), diagnosis.findings.front());
    const TickSpan spike = std::ranges::max(when.spans(), {}, &TickSpan::size);
    const TickSpan calm = CalmBefore(context, spike, troubles);
    diagnosis.spike = SecondsOf(trace, spike);
    if (!when.is_steady() && !calm.empty()) diagnosis.calm = SecondsOf(trace, calm);
  }
  std::ranges::move(DescribeThinning(trace), std::back_inserter(diagnosis.verdict.evidence));
  diagnosis.quality = GradeQuality(context.classified, diagnosis.verdict);
  return diagnosis;
}

}  // namespace perfrec
