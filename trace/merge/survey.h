#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "trace/etl/damage.h"
#include "trace/etl/event_schema.h"
#include "trace/etl/log_header.h"
#include "trace/etl/writer.h"
#include "trace/merge/merge.h"
#include "trace/merge/missing_schemas.h"
#include "trace/merge/rundown_stacks.h"
#include "trace/merge/trimming.h"

// The first pass of a merge: where each CPU's events lie, and all records that name things.
namespace perfrec::etl {

// Some consecutive records of one buffer, or a whole buffer if it is compressed.
struct InputPiece {
  Bytes bytes;
  Ticks first_time = 0;
  Ticks earliest = kAfterTrace;
  // These two are its buffer's.
  Ticks buffer_time = 0;
  std::uint64_t sequence = 0;
  bool is_compressed = false;
  bool is_in_first_buffer = false;
};

struct SurveyedInput : MergeInput {
  LogHeader header;
  TickRange records;
  std::map<std::uint16_t, std::vector<InputPiece>> pieces;  // Each CPU's are in time order.
};

struct HeldRecord {
  Bytes whole;
  Ticks time = 0;
  std::uint64_t sequence = 0;  // This is its buffer's sequence number.
  const SurveyedInput* input = nullptr;
  std::uint16_t cpu = 0;
  Role role = Role::kEvent;
};

struct Survey {
  Survey(std::span<const MergeInput> files, Ticks keep_from);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  std::vector<SurveyedInput> inputs;
  // They are in time order. At equal times, each CPU's are in the order of logging.
  std::vector<HeldRecord> held;
  EventList held_bytes;
  RundownStacks rundown_stacks;
  Trimming trimming;
  MissingSchemas missing_schemas;
  std::size_t largest_record = 0;
  std::vector<std::string> warnings;
  Damage damage;  // It covers all inputs.

  // These leave out what is trimmed, and the inputs that give only their rundown.
  TickRange events;
  GroupMasks masks{};
  std::map<std::uint16_t, Ticks> first_samples;  // The key is the CPU.
};

// Returns the name that messages use for an input.
std::string InputName(std::size_t index, std::size_t count);

}  // namespace perfrec::etl
