#include <gtest/gtest.h>

#include <array>

#include "common/base/background_work.h"

namespace perfrec {
namespace {

using namespace std::chrono_literals;
using Cpu = ThreadPriority::Cpu;

// Returns how long work of that much CPU time takes, if each priority gets that share of a CPU.
Duration TimeToFinish(Duration work, std::array<double, 3> shares) {
  constexpr Duration kTick = 20ms;
  Pace pace;
  Duration elapsed{};
  for (ThreadPriority priority = pace.After({}, {}); work > 0s; elapsed += kTick) {
    const Duration used =
        FromSeconds(ToSeconds(kTick) * shares.at(static_cast<std::size_t>(priority.cpu)));
    work -= used;
    priority = pace.After(kTick, used);
  }
  return elapsed;
}

TEST(Pace, WorkThatGetsAnIdleCpuIsNeverRaised) { EXPECT_EQ(TimeToFinish(60s, {1, 0, 0}), 60s); }

TEST(Pace, OnASaturatedMachineWorkGetsAQuarterOfACpuAndNoMore) {
  EXPECT_NEAR(ToSeconds(TimeToFinish(2s, {0, 0.5, 0})), 8, 0.1);
  EXPECT_NEAR(ToSeconds(TimeToFinish(2s, {0, 1, 0})), 8, 0.1);
}

TEST(Pace, BehindWorkOfAHigherPriorityItEndsAfterItsPatience) {
  EXPECT_NEAR(ToSeconds(TimeToFinish(2s, {0, 0, 1}) - Pace::kPatience), 8, 0.2);
}

TEST(Pace, ALongWaitForTheDiskEarnsOnlyAMoment) {
  Pace pace;
  EXPECT_EQ(pace.After(10s, 0s), (ThreadPriority{Cpu::kUsual, true}));
  pace.After(20ms, 20ms);
  EXPECT_EQ(pace.After(20ms, 20ms), (ThreadPriority{Cpu::kLowest, true}));
  EXPECT_EQ(pace.After(10s, 10s), (ThreadPriority{Cpu::kLowest, false}));
}

}  // namespace
}  // namespace perfrec
