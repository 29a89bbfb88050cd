#include <gtest/gtest.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "common/base/background_work.h"
#include "common/base/pages_read.h"
#include "common/base/units.h"
#include "tests/support/temporary_folder.h"

namespace perfrec {
namespace {

TEST(BackgroundWork, LowersItsThreadAndThenGivesItsPriorityBack) {
  bool may_raise = false;
  std::jthread([&] { may_raise = RaiseThreadPriority(Urgency::kSnapshot); }).join();
  const int nice = getpriority(PRIO_PROCESS, gettid());
  bool was_lowered = false;
  {
    const BackgroundWork background;
    const SteadyTime end = SteadyNow() + std::chrono::seconds(may_raise ? 30 : 1);
    while (!was_lowered && SteadyNow() < end) was_lowered = sched_getscheduler(0) == SCHED_IDLE;
  }
  EXPECT_EQ(was_lowered, may_raise);
  EXPECT_EQ(sched_getscheduler(0), SCHED_OTHER);
  EXPECT_EQ(getpriority(PRIO_PROCESS, gettid()), nice);
}

std::uint64_t ResidentBytesOf(Bytes mapping) {
  std::ifstream maps("/proc/self/smaps");
  const std::string start = fmt::format("{:x}-", reinterpret_cast<std::uintptr_t>(mapping.data()));
  std::string word;
  while (maps >> word && !word.starts_with(start)) {
  }
  while (maps >> word && word != "Rss:") {
  }
  std::uint64_t kib = UINT32_MAX;
  maps >> kib;
  return kib * kKiB;
}

// Returns how many pages begin with an x.
std::size_t ReadEachPage(Bytes bytes) {
  PagesRead pages(bytes);
  std::size_t count = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 4 * kKiB) {
    count += bytes[at] == std::byte{'x'} ? 1 : 0;
    pages.Add(bytes.subspan(at, 4 * kKiB));
  }
  return count;
}

TEST(PagesRead, GivesBackThePagesOfAMappedFileAndLeavesOtherMemoryAlone) {
  const std::string text(60 * kMiB, 'x');
  const TemporaryFolder folder;
  File(folder / "file", File::Mode::kReplace).WriteAt(0, AsBytes(text));
  const MappedFile mapped(folder / "file");
  for (const Bytes bytes : {mapped.bytes(), mapped.bytes(), AsBytes(text), AsBytes(text)}) {
    EXPECT_EQ(ReadEachPage(bytes), text.size() / (4 * kKiB));
  }
  EXPECT_LE(ResidentBytesOf(mapped.bytes()), 12 * kMiB);
}

}  // namespace
}  // namespace perfrec
