#include <gtest/gtest.h>

#include "service/backend/perf/bpf_functions.h"
#include "service/backend/perf/kallsyms_copy.h"
#include "service/backend/perf/packed/packed_programs.h"

namespace perfrec {
namespace {

TEST(KallsymsCopy, IsKeptUntilAProgramIsLoaded) {
  if (geteuid() != 0) GTEST_SKIP() << "loading eBPF needs privileges";
  KallsymsCopy copy;
  const std::vector<BpfFunction> earlier = LoadedBpfFunctions(0);
  const std::string before = copy.Text(earlier);
  const PackedPrograms programs(flag::kCSwitch, 1, 1);
  EXPECT_TRUE(copy.Text(earlier) == before);
  const std::string after = copy.Text(LoadedBpfFunctions(0));
  if (!after.contains("[bpf]")) GTEST_SKIP() << "this kernel lists no eBPF programs";
  EXPECT_TRUE(after != before);
}

}  // namespace
}  // namespace perfrec
