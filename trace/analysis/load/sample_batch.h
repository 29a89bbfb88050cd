#pragma once

#include <cstdint>
#include <vector>

#include "trace/analysis/load/stack_owners.h"
#include "trace/analysis/stacks.h"
#include "trace/etl/kernel_events.h"

namespace perfrec {

// A stack that did not come right after its sample, or came as a key.
struct StackPart {
  etl::Ticks time;
  etl::Ticks owner_time;
  std::uint64_t key_or_halves;
  std::uint32_t tid;
  std::uint16_t cpu;
  bool by_key;
};

struct StackDefinition {
  std::uint64_t key;
  etl::Ticks time;
  StackHalves halves;
};

// The samples and stacks of a few buffers, in file order. Their StackIds are of this batch's pool.
class SampleBatch {
 public:
  void AddStack(const etl::StackEvent& event, const etl::Record& record);

  // Makes the StackIds those of `pool`.
  void MoveStacksTo(StackPool& pool);
  void Clear();

  std::vector<Sample> samples;
  std::vector<StackPart> parts;
  std::vector<StackDefinition> definitions;

 private:
  StackHalves Split(const etl::StackEvent& event, const etl::Record& record);

  StackPool stacks_;
  std::vector<std::uint64_t> frames_;
};

}  // namespace perfrec
