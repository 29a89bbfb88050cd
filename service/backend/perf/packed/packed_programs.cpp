#include "service/backend/perf/packed/packed_programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/mman.h>

#include <string_view>

#include "common/base/error.h"

namespace perfrec {
namespace {

alignas(8) constexpr unsigned char kObjectFile[] = {
#include "packed_programs.o.inc"
};

void Check(bool succeeded, std::string_view action) {
  if (!succeeded) Fail("the kernel refused to {} ({})", action, LastError().message());
}

// A program's section is named "raw_tp/" and then its tracepoint.
const char* TracepointOf(const bpf_program* program) {
  return bpf_program__section_name(program) + std::string_view("raw_tp/").size();
}

KernelFlags FlagOf(const bpf_program* program) {
  const std::string_view tracepoint = TracepointOf(program);
  if (tracepoint == "sched_switch") return flag::kCSwitch;
  return tracepoint.starts_with("softirq") ? flag::kDpc : flag::kInterrupt;
}

}  // namespace

PackedPrograms::PackedPrograms(KernelFlags flags, std::uint32_t cpus, std::uint32_t blocks) {
  libbpf_set_print(nullptr);
  object_.reset(bpf_object__open_mem(kObjectFile, sizeof kObjectFile, nullptr), bpf_object__close);
  if (!object_) Fail("libbpf cannot read the programs ({})", LastError().message());
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, object_.get()) {
    const bool is_wanted = HasAll(flags, FlagOf(program));
    bpf_program__set_autoload(program, is_wanted);
    if (is_wanted) programs_.push_back(program);
    if (is_wanted && FlagOf(program) == flag::kCSwitch) on_switch_ = program;
  }
  bpf_map* const cpu_map = bpf_object__find_map_by_name(object_.get(), "perfrec_cpus");
  bpf_map* const block_map = bpf_object__find_map_by_name(object_.get(), "perfrec_blocks");
  bpf_map__set_max_entries(cpu_map, cpus);
  bpf_map__set_max_entries(block_map, blocks);
  Check(bpf_object__load(object_.get()) == 0, "load eBPF programs");
  const std::size_t size = cpus * sizeof(PackedCpu);
  void* const shared =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(cpu_map), 0);
  Check(shared != MAP_FAILED, "share an eBPF map");
  const auto unmap = [size](void* address) { munmap(address, size); };
  shared_ = {flags, {static_cast<PackedCpu*>(shared), unmap}, cpus};
  blocks_ = bpf_map__fd(block_map);
  // Only attaching shows whether the kernel's tracepoints suit the programs. No CPU has a ring yet,
  // so nothing is recorded.
  Attach();
  Detach();
}

void PackedPrograms::Attach() {
  std::vector<Descriptor> links;
  for (const bpf_program* const program : programs_) {
    const int link = bpf_raw_tracepoint_open(TracepointOf(program), bpf_program__fd(program));
    Check(link >= 0, "attach an eBPF program");
    links.emplace_back(link);
  }
  links_ = std::move(links);
}

void PackedPrograms::NameRunningTask(int cpu) const {
  if (on_switch_ == nullptr || links_.empty()) return;
  const std::array<std::uint64_t, 4> arguments{};
  bpf_test_run_opts options{.sz = sizeof options,
                            .ctx_in = arguments.data(),
                            .ctx_size_in = sizeof arguments,
                            .flags = BPF_F_TEST_RUN_ON_CPU,
                            .cpu = static_cast<std::uint32_t>(cpu)};
  // It fails for a CPU that has gone offline, which runs nothing.
  bpf_prog_test_run_opts(bpf_program__fd(on_switch_), &options);
}

void PackedPrograms::ReadBlock(std::uint32_t index, PackedBlock& block) const {
  Check(bpf_map_lookup_elem(blocks_, &index, block.data()) == 0, "read an eBPF map");
}

void PackedPrograms::WriteBlock(std::uint32_t index, const PackedBlock& block) {
  Check(bpf_map_update_elem(blocks_, &index, block.data(), BPF_ANY) == 0, "write an eBPF map");
}

}  // namespace perfrec
