#pragma once

#include <cstdint>

#include "trace/analysis/query.h"

namespace perfrec {

// The functions that a command may show. Symbols are fetched for no others.
enum class Naming : std::uint8_t { kNothing, kRunningCode, kStacksToo };

Naming NamingFor(const TableType& type, const Query& query);

// A query that names no frame of a stack needs no stacks.
inline TraceParts PartsFor(TraceParts parts, Naming naming) {
  return naming == Naming::kStacksToo ? parts : parts | part::kWithoutStacks;
}

}  // namespace perfrec
