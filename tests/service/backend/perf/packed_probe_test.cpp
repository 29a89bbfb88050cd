#include "service/backend/perf/packed/packed_probe.h"

#include <gtest/gtest.h>

#include <thread>

#include "common/base/files.h"
#include "common/base/units.h"
#include "service/backend/perf/machine.h"
#include "service/backend/perf/packed/longest_handlers.h"
#include "service/backend/perf/packed/packed_lane.h"

namespace perfrec {
namespace {

constexpr double kAnHourInMs = 3600e3;

void PretendTheRingSawASoftirqOfAnHour() {
  const LongestHandlers recorded = HandlersOffer::For(flag::kDpc).value_or(LongestHandlers{});
  ASSERT_NE(recorded.cpus, nullptr);
  recorded.cpus->longest_handler[0] = 3'600'000'000'000;
}

int ProgramsOnSoftirqExit() {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fdinfo")) {
    count += ReadFile(entry.path(), kMiB).contains("softirq_exit") ? 1 : 0;
  }
  return count;
}

TEST(PackedProbe, UsesTheRingsProgramsWhileTheyRunAndItsOwnOtherwise) {
  if (geteuid() != 0) GTEST_SKIP() << "loading eBPF needs privileges";
  const auto lane = OpenPackedLane({Lane::kInterrupts, OnlineCpus(), 64 * kKiB, {}, flag::kDpc});
  lane->SetRunning(true);
  PretendTheRingSawASoftirqOfAnHour();
  const auto probe = MakePackedDpcIsrProbe({{Metric::kDpcDuration}});
  const auto longest = [&] { return probe->Read().at(0).at(0); };
  EXPECT_LT(longest(), kAnHourInMs) << "that was before the probe began";
  EXPECT_EQ(ProgramsOnSoftirqExit(), 1);

  PretendTheRingSawASoftirqOfAnHour();
  lane->SetRunning(false);
  EXPECT_EQ(longest(), kAnHourInMs);
  EXPECT_EQ(ProgramsOnSoftirqExit(), 1);
  // Timers run in softirqs, on any machine and many times a second.
  double own = 0;
  for (int i = 0; i < 1000 && own == 0; ++i, own = longest()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_GT(own, 0);

  lane->SetRunning(true);
  EXPECT_LT(longest(), kAnHourInMs);
  EXPECT_EQ(ProgramsOnSoftirqExit(), 1);
  PretendTheRingSawASoftirqOfAnHour();
  EXPECT_EQ(longest(), kAnHourInMs);
}

}  // namespace
}  // namespace perfrec
