#pragma once

#include <optional>

#include "common/model/capture.h"
#include "trace/analysis/trace.h"
#include "trace/knowledge/knowledge.h"

namespace perfrec {

class WaitList;

inline constexpr TraceParts kDiagnosisParts =
    part::kSamples | part::kDpcIsr | part::kDisk | part::kFaults | part::kFileIo | part::kSwitches |
    part::kReadyThreads | part::kWaitStacks | part::kLatestSwitchesOnly;

struct TraceDiagnosis : Diagnosis {
  std::optional<TimeRange> spike;  // The first finding's longest episode.
  std::optional<TimeRange> calm;   // The time before it, unless it began before the trace.
};

// Finds the troubles within `range`, and says how far the trace can be trusted.
TraceDiagnosis Diagnose(const Trace& trace, const TimeRange& range = {},
                        const Knowledge& knowledge = Knowledge::BuiltIn());

// This is for a caller that has the trace's waits already, by the same knowledge.
TraceDiagnosis Diagnose(const Trace& trace, const TimeRange& range, const Knowledge& knowledge,
                        const WaitList& waits);

}  // namespace perfrec
