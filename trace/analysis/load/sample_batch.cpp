#include "trace/analysis/load/sample_batch.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace perfrec {

StackHalves SampleBatch::Split(const etl::StackEvent& event, const etl::Record& record) {
  const std::size_t count = event.frames.size() / (record.pointer_size == 8 ? 8 : 4);
  if (count == 0) return {};
  if (frames_.size() < count) frames_.resize(count);
  const std::span frames = std::span(frames_).first(count);
  if (record.pointer_size == 8) {
    std::memcpy(frames.data(), event.frames.data(), frames.size_bytes());
  } else {
    ByteCursor in(event.frames);
    for (std::uint64_t& frame : frames) frame = etl::ReadPointer(in, record);
  }
  const auto user = std::ranges::find_if_not(frames, [&](std::uint64_t frame) {
    return etl::IsKernelAddress(frame, record.pointer_size);
  });
  return {stacks_.Intern({frames.begin(), user}), stacks_.Intern({user, frames.end()})};
}

void SampleBatch::AddStack(const etl::StackEvent& event, const etl::Record& record) {
  if (event.hook == etl::hook::kStackKeyEvicted || event.hook == etl::hook::kStackKeyRundown) {
    definitions.push_back({event.key, event.time, Split(event, record)});
    return;
  }
  if (event.hook != etl::hook::kStack) {
    parts.push_back({event.time, event.owner_time, event.key, event.tid, record.cpu, true});
    return;
  }
  const StackHalves halves = Split(event, record);
  Sample* const last = samples.empty() ? nullptr : &samples.back();
  if (last != nullptr && last->time == event.owner_time && last->thread == event.tid &&
      last->cpu == record.cpu && last->kernel_stack == kNoStack && last->user_stack == kNoStack) {
    last->kernel_stack = halves.kernel;
    last->user_stack = halves.user;
  } else {
    parts.push_back({event.time, event.owner_time, std::bit_cast<std::uint64_t>(halves), event.tid,
                     record.cpu, false});
  }
}

void SampleBatch::MoveStacksTo(StackPool& pool) {
  if (stacks_.size() == 1) return;
  std::vector<StackId> ids(stacks_.size());
  for (StackId id = 1; id < ids.size(); ++id) ids[id] = pool.Intern(stacks_.Frames(id));
  stacks_.Clear();
  const auto moved = [&ids](StackHalves own) {
    return StackHalves{ids[own.kernel], ids[own.user]};
  };
  for (Sample& sample : samples) {
    sample.kernel_stack = ids[sample.kernel_stack];
    sample.user_stack = ids[sample.user_stack];
  }
  for (StackPart& part : parts) {
    if (part.by_key) continue;
    part.key_or_halves =
        std::bit_cast<std::uint64_t>(moved(std::bit_cast<StackHalves>(part.key_or_halves)));
  }
  for (StackDefinition& definition : definitions) definition.halves = moved(definition.halves);
}

void SampleBatch::Clear() {
  samples.clear();
  parts.clear();
  definitions.clear();
}

}  // namespace perfrec
