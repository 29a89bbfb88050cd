#include "common/base/pipeline.h"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "common/base/background_work.h"
#include "common/base/error.h"

namespace perfrec {
namespace {

// Squares the numbers below `count`. Taking one number fails, and making another.
struct Squares {
  int count = 1000;
  int fails_to_take = -1;
  int fails_to_make = -1;
  std::vector<int> used;

  void Run(unsigned threads) {
    std::array<int, 5> slots{};
    int next = 0;
    const auto take = [&](std::size_t slot) {
      if (next == fails_to_take) Fail("take {}", next);
      return (slots[slot] = next++) < count;
    };
    const auto make = [&](std::size_t slot) {
      if (slots[slot] == fails_to_make) Fail("make {}", slots[slot]);
      if (slots[slot] % 7 == 0) std::this_thread::yield();
      slots[slot] *= slots[slot];
    };
    Pipeline{take, make, [&](std::size_t slot) { used.push_back(slots[slot]); }}.Run(slots.size(),
                                                                                     threads);
  }

  std::string FailureOn(unsigned threads) {
    try {
      Run(threads);
    } catch (const Error& error) {
      return fmt::format("{} after {}", error.what(), used.size());
    }
    return "none";
  }
};

TEST(Pipeline, UsesEachItemOnceAndInOrderOnAnyNumberOfThreads) {
  for (const int count : {0, 1, 1000}) {
    std::vector<int> squares(count);
    for (int i = 0; i < count; ++i) squares[i] = i * i;
    for (const unsigned threads : {1, 2, 9}) {
      Squares work{count};
      work.Run(threads);
      EXPECT_EQ(work.used, squares) << threads;
    }
  }
}

TEST(Pipeline, ThrowsTheFailureOfTheEarliestItemAfterUsingThoseBefore) {
  for (const unsigned threads : {1, 2, 9}) {
    EXPECT_EQ((Squares{.fails_to_take = 52, .fails_to_make = 50}.FailureOn(threads)),
              "make 50 after 50");
    EXPECT_EQ((Squares{.fails_to_take = 52}.FailureOn(threads)), "take 52 after 52");
    EXPECT_EQ((Squares{.fails_to_take = 0}.FailureOn(threads)), "take 0 after 0");
  }
}

TEST(Pipeline, InTheBackgroundItsHelpersAreThereToo) {
  const BackgroundWork background;
  EXPECT_LE(ThreadsFor(std::uint64_t{1} << 40), 2);
  std::atomic<bool> is_in_background = false;
  BackgroundWork::StartHelper([&] { is_in_background = BackgroundWork::HasThisThread(); }).join();
  EXPECT_TRUE(is_in_background);
  Squares work;
  work.Run(2);
  EXPECT_EQ(work.used.size(), 1000);
}

}  // namespace
}  // namespace perfrec
