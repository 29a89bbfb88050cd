#pragma once

#include "service/backend/perf/convert/conversion.h"

namespace perfrec {

// Converts a CPU's softirqs into DPCs, and its interrupt handlers into ISRs.
PieceConverter InterruptConverter(Conversion& conversion, std::uint16_t cpu);

}  // namespace perfrec
