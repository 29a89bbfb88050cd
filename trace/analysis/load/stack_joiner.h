#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "trace/analysis/identities.h"
#include "trace/analysis/load/sample_batch.h"
#include "trace/etl/log_header.h"

namespace perfrec {

// Collects a trace's samples and stack records, and gives each sample, switch and wake-up its
// kernel and user halves.
class StackJoiner {
 public:
  StackJoiner(StackPool& pool, std::deque<Sample>& samples) : pool_(pool), samples_(samples) {}

  void Add(SampleBatch& batch);

  // Also puts the samples in time order, and resolves their threads. Without `wait_owners`, only
  // the samples get stacks.
  void Finish(const etl::LogHeader& header, Identities& identities, WaitStackOwners* wait_owners);

 private:
  StackHalves Resolve(const StackPart& part) const;
  StackOwner FindSample(const StackPart& part, std::size_t hint);
  void JoinAll(WaitStackOwners* wait_owners);
  void Join(const StackPart& part, std::size_t hint, WaitStackOwners* wait_owners);
  void ShareUserHalf(StackHalves halves, const StackOwner& owner, const StackOrigin& origin);

  StackPool& pool_;
  std::deque<Sample>& samples_;
  std::deque<StackPart> parts_;
  std::vector<StackDefinition> definitions_;
  etl::Ticks longest_deferral_ = 0;
  std::unordered_map<std::uint32_t, std::vector<StackOwner>> awaiting_user_half_;
};

}  // namespace perfrec
