#pragma once

#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/model/capture.h"

namespace perfrec {

// Reads a whole trace once, which is also the check that it can be read. It gives `capture` its
// size, SHA-256, duration, span and lost events, and if it has no host, the one that the trace
// names. Returns warnings of damage.
std::vector<std::string> ReadBack(Bytes trace, Capture& capture);

}  // namespace perfrec
