#pragma once

#include <array>
#include <memory>
#include <vector>

#include "common/base/linux/descriptor.h"
#include "service/backend/perf/packed/longest_handlers.h"

struct bpf_object;
struct bpf_program;

namespace perfrec {

using PackedBlock = std::array<std::byte, kPackedBlockBytes>;

// The eBPF programs for some kernel flags, loaded with maps of their own. Failures throw an Error.
class PackedPrograms {
 public:
  PackedPrograms(KernelFlags flags, std::uint32_t cpus, std::uint32_t blocks);

  void Attach();
  void Detach() { links_.clear(); }

  // Has that CPU write a switch in which nothing changes, and so name the task that it runs.
  void NameRunningTask(int cpu) const;

  // The programs change this while they are attached.
  PackedCpu& Cpu(std::uint32_t cpu) const { return shared_.cpus.get()[cpu]; }
  const LongestHandlers& longest_handlers() const { return shared_; }

  void ReadBlock(std::uint32_t index, PackedBlock& block) const;
  void WriteBlock(std::uint32_t index, const PackedBlock& block);

 private:
  std::shared_ptr<bpf_object> object_;
  std::vector<const bpf_program*> programs_;
  const bpf_program* on_switch_ = nullptr;
  LongestHandlers shared_;
  int blocks_ = -1;  // The object owns this map.
  std::vector<Descriptor> links_;
};

}  // namespace perfrec
