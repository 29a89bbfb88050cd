#include "trace/analysis/load/stack_joiner.h"

#include <algorithm>
#include <bit>

#include "trace/analysis/load/sort_runs.h"

namespace perfrec {
namespace {

// ETW logs a stack's user half when the thread leaves the kernel, which in real traces took up to
// 0.4 s. A half that comes later than this limit more likely belongs to another system call, and a
// filter or a ring has dropped the sample's own.
constexpr std::uint64_t kLongestDeferralSeconds = 5;

}  // namespace

void StackJoiner::Add(SampleBatch& batch) {
  batch.MoveStacksTo(pool_);
  samples_.insert(samples_.end(), batch.samples.begin(), batch.samples.end());
  parts_.insert(parts_.end(), batch.parts.begin(), batch.parts.end());
  definitions_.insert(definitions_.end(), batch.definitions.begin(), batch.definitions.end());
}

StackHalves StackJoiner::Resolve(const StackPart& part) const {
  if (!part.by_key) return std::bit_cast<StackHalves>(part.key_or_halves);
  // A key is defined after its uses, and may then be used for another stack.
  const std::uint64_t key = part.key_or_halves;
  const auto definition =
      std::ranges::lower_bound(definitions_, std::pair(key, part.time), {},
                               [](const StackDefinition& d) { return std::pair(d.key, d.time); });
  return definition != definitions_.end() && definition->key == key ? definition->halves
                                                                    : StackHalves{};
}

StackOwner StackJoiner::FindSample(const StackPart& part, std::size_t hint) {
  // One moment has at most a sample for each CPU; the limit is for files that claim otherwise.
  constexpr std::ptrdiff_t kMostAtOnce = 2048;
  // The owner is nearly always one of the latest samples.
  std::size_t back = 16;
  while (back < hint && samples_[hint - back].time >= part.owner_time) back *= 16;
  const auto begin = samples_.begin();
  const auto end = part.owner_time <= part.time ? begin + std::ptrdiff_t(hint) : samples_.end();
  const auto first = std::ranges::lower_bound(begin + std::ptrdiff_t(hint - std::min(back, hint)),
                                              end, part.owner_time, {}, &Sample::time);
  const auto last = first + std::min(kMostAtOnce, samples_.end() - first);
  for (auto sample = first; sample != last && sample->time == part.owner_time; ++sample) {
    // Every CPU's idle thread is tid 0.
    if (sample->thread == part.tid && (part.tid != 0 || sample->cpu == part.cpu)) {
      return StackOwner::Of(*sample);
    }
  }
  return {};
}

// The events of one system call share a single user half, which names only one of them.
void StackJoiner::ShareUserHalf(StackHalves halves, const StackOwner& owner,
                                const StackOrigin& origin) {
  if (origin.tid == 0 || (halves.kernel == kNoStack && halves.user == kNoStack)) return;
  std::vector<StackOwner>& waiting = awaiting_user_half_[origin.tid];
  if (halves.user == kNoStack) {
    if (owner) waiting.push_back(owner);
    return;
  }
  for (const StackOwner& each : waiting) {
    if (*each.user == kNoStack &&
        (each.time == origin.owner_time || origin.time - each.time <= longest_deferral_)) {
      *each.user = halves.user;
    }
  }
  waiting.clear();
}

void StackJoiner::Join(const StackPart& part, std::size_t hint, WaitStackOwners* wait_owners) {
  const StackHalves halves = Resolve(part);
  const StackOrigin origin{part.time, part.owner_time, part.tid, part.cpu};
  StackOwner owner = FindSample(part, hint);
  // A sample, a switch and a wake-up may share one tick of the clock.
  if (wait_owners != nullptr && !(owner && owner.Lacks(halves))) {
    if (const StackOwner other = wait_owners->Find(origin, halves)) owner = other;
  }
  if (owner && halves.kernel != kNoStack) *owner.kernel = halves.kernel;
  if (owner && halves.user != kNoStack) *owner.user = halves.user;
  ShareUserHalf(halves, owner, origin);
}

void StackJoiner::Finish(const etl::LogHeader& header, Identities& identities,
                         WaitStackOwners* wait_owners) {
  longest_deferral_ = static_cast<etl::Ticks>(kLongestDeferralSeconds * header.ticks_per_second);
  SortRuns(samples_, &Sample::time);
  SortRuns(parts_, &StackPart::time);
  std::ranges::stable_sort(definitions_, {},
                           [](const StackDefinition& d) { return std::pair(d.key, d.time); });

  if (pool_.size() > 1 || !parts_.empty()) JoinAll(wait_owners);
  for (Sample& sample : samples_) sample.thread = identities.ThreadAt(sample.thread, sample.time);
}

void StackJoiner::JoinAll(WaitStackOwners* wait_owners) {
  std::size_t seen = 0;
  const auto join_parts_before = [&](etl::Ticks time) {
    for (; !parts_.empty() && parts_.front().time < time; parts_.pop_front()) {
      Join(parts_.front(), seen, wait_owners);
    }
  };
  for (Sample& sample : samples_) {
    join_parts_before(sample.time);
    ShareUserHalf({sample.kernel_stack, sample.user_stack}, StackOwner::Of(sample),
                  {sample.time, sample.time, sample.thread, sample.cpu});
    ++seen;
  }
  join_parts_before(etl::kAfterTrace);
}

}  // namespace perfrec
