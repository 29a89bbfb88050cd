// Real trouble for the live tests and the benchmarks. Each load stops by itself.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>

#include "common/base/system.h"
#include "tests/support/linux/load/loads.h"

namespace perfrec {
namespace {

void WithoutBpf(const Arguments& arguments) {
  auto steps =
      std::to_array<sock_filter>({BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bpf, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)});
  const sock_fprog filter{steps.size(), steps.data()};
  Check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
  std::vector<char*> words;
  for (const std::string& word : arguments.operands)
    words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  Check(execv(words[0], words.data()) == 0);
}

std::vector<Command> AllCommands() {
  std::vector<Command> all;
  for (const auto loads :
       {CpuLoads, NetworkLoads, MemoryLoads, DiskLoads, WaitLoads, ResponseLoads}) {
    for (Command& command : loads()) all.push_back(std::move(command));
  }
  all.push_back({.name = "without-bpf",
                 .operands = "PROGRAM..",
                 .summary = "Run a program to which the kernel refuses eBPF",
                 .examples = {"without-bpf -- /usr/bin/perfrecd run"},
                 .run = WithoutBpf});
  return all;
}

}  // namespace
}  // namespace perfrec

int main(int argc, char** argv) {
  using namespace perfrec;
  return RunProgram({"perfrec_load",
                     "Makes trouble for the recorder to see.",
                     {{"cpu", "N", "the CPU for flood and switch (default: 0)"}},
                     AllCommands()},
                    StartProgram(argc, argv));
}
