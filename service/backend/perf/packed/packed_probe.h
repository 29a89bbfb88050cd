#pragma once

#include <memory>
#include <vector>

#include "service/backend/probe.h"

namespace perfrec {

// Measures dpc_duration and isr_duration with eBPF, which keeps only each CPU's longest run, and so
// misses none at any rate. Throws if the kernel refuses.
std::unique_ptr<Probe> MakePackedDpcIsrProbe(const std::vector<Signal>& signals);

}  // namespace perfrec
