#pragma once

#include <cstdint>

#include "common/base/files.h"

namespace perfrec {

// Writes a trace that plays the events of another one that many times in a row.
void WriteEnlarged(Bytes trace, std::uint64_t times, File& output);

}  // namespace perfrec
