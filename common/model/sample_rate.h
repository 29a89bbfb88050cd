#pragma once

#include <cstdint>

namespace perfrec {

// In samples per second. ETW samples no faster.
inline constexpr std::uint32_t kHighestSampleRate = 8190;

}  // namespace perfrec
