#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "trace/analysis/waits.h"
#include "trace/diagnosis/blame/sample_owners.h"
#include "trace/diagnosis/series.h"
#include "trace/diagnosis/words.h"

namespace perfrec::diagnosis {

// What every part of the diagnosis reads.
struct Context {
  Context(const Trace& its_trace, const TickSpan& asked, const Knowledge& its_knowledge,
          const WaitList& its_waits)
      : trace(its_trace),
        knowledge(its_knowledge),
        classified(trace, asked),
        modules(trace, knowledge),
        stacks(trace, knowledge, modules),
        parties(classified),
        owners(FindSampleOwners(classified, modules, stacks, parties)),
        waits(its_waits) {}
  Context(const Context&) = delete;

  ProcessIndex ProcessOf(ThreadIndex thread) const {
    return trace.identities.thread(thread).process;
  }

  // Gives the time of that length before `time`.
  TickSpan Before(etl::Ticks time, double seconds) const {
    return {time - classified.TicksIn(seconds), time};
  }

  // Gives the sentence for evidence that rests on wake-ups, if those cover only a part of the
  // trace.
  std::string WakerSpanSentence() const {
    return fmt::format(
        "Wake-ups were recorded for only {} of the trace, so this may have lasted longer.",
        Lasting(trace.Seconds(waits.waker_span())));
  }

  const Trace& trace;
  const Knowledge& knowledge;
  const ClassifiedTrace classified;
  const Modules modules;
  const StackReader stacks;
  const Parties parties;
  const std::vector<const ModuleInfo*> owners;  // By sample.
  const WaitList& waits;

  // The least loads that count are multiplied by this. It is lowered if a rule tripped on less.
  double threshold_scale = 1;
};

}  // namespace perfrec::diagnosis
