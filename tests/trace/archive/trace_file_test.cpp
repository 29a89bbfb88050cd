#include "trace/archive/trace_file.h"

#include <random>

#include "common/base/units.h"
#include "tests/support/corpus.h"
#include "tests/support/matchers.h"
#include "tests/support/temporary_folder.h"
#include "tests/trace/archive/made_archives.h"
#include "trace/archive/companions.h"
#include "trace/etl/kernel_events.h"
#include "trace/etl/reader.h"
#include "trace/etl/tracelogging.h"
#include "trace/etl/writer.h"

namespace perfrec::etl {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct MadeSession {
  int samples = 0;
  int user_events = 0;
  int start_s = 0;
  int boot_s = 0;
};

class Archives : public testing::Test {
 protected:
  // The clock has 1,000 ticks a second, and each tick has one event.
  std::string TraceOf(const MadeSession& session) const {
    constexpr FileTime kSecond = 10'000'000;
    const FileTime boot = ToFileTime(WallTime()) + session.boot_s * kSecond;
    const Ticks start = Ticks{1000} * session.start_s;
    EventList events;
    for (int i = 0; i < session.samples; ++i) Encode(SampleEvent{start + i, 0x1000, 7}, events);
    for (int i = 0; i < session.user_events; ++i) {
      EncodeTraceLogging(start + i, {"shop", MakeGuid(1, 2, 3, 4)}, "Order", 1, {}, events);
    }
    File file(folder / "made.etl", File::Mode::kReplace);
    Writer writer(file,
                  {.buffer_size = 8192,
                   .cpus = 1,
                   .ticks_per_second = 1000,
                   .boot_time = boot,
                   .start_time = boot + session.start_s * kSecond,
                   .start_ticks = start},
                  0);
    writer.Add(0, events);
    writer.Finish();
    return ReadFile(file.path(), kGiB);
  }

  // The file's name says nothing of its kind.
  TraceFile Open(const std::string& archive, const std::string& choice = "") {
    return TraceFile(folder.Write(fmt::format("case{}", ++files), archive)
                         .concat(PathFromUtf8(choice).native()));
  }

  auto Opening(const std::string& archive, const std::string& choice = "") {
    return [=, this] { Open(archive, choice); };
  }

  static std::pair<int, int> SamplesAndUserEvents(const TraceFile& file) {
    std::pair<int, int> counts;
    for (Reader reader(file.bytes()); const Record* const record = reader.Next();) {
      counts.first += record->hook == hook::kSample ? 1 : 0;
      counts.second += record->provider == MakeGuid(1, 2, 3, 4) ? 1 : 0;
    }
    return counts;
  }

  static std::vector<std::string> EachKindOf(const NamedFiles& members) {
    return {MadeZip(members), Made7z(members), MadeCab(members), MadeTar(members),
            MadeGzip(MadeTar(members))};
  }

  TemporaryFolder folder;
  int files = 0;
  const std::string kernel = TraceOf({.samples = 3000});
};

TEST_F(Archives, EachKindGivesItsTraceByteForByteWhateverTheNames) {
  std::vector<std::string> archives =
      EachKindOf({{"readme.txt", "hello"}, {"logs/trace.bin", kernel}, {"z.txt", "bye"}});
  archives.push_back(MadeGzip(kernel));
  archives.push_back(MadeGzip(kernel.substr(0, 999)) + MadeGzip(kernel.substr(999)) + "\0\0"s);
  archives.push_back(MadeCab({{"a.7z", Made7z({{"b.etl.zip", MadeZip({{"b.etl", kernel}})}})}}));
  for (const std::string& archive : archives) {
    const TraceFile file = Open(archive);
    EXPECT_TRUE(AsText(file.bytes()) == kernel) << files;
    EXPECT_THAT(file.warnings(), IsEmpty());
  }
}

TEST_F(Archives, TheKernelsTraceIsTakenWithItsCompanionsAndNotTheLargest) {
  const std::string user = TraceOf({.user_events = 4000});
  for (const std::string& archive :
       EachKindOf({{"user.etl", user},
                   {"another-boot.etl", TraceOf({.user_events = 5, .boot_s = 60})},
                   {"kernel.etl", kernel},
                   {"an-hour-later.etl", TraceOf({.user_events = 7, .start_s = 3600})},
                   {"rundown.etl", TraceOf({.user_events = 20, .start_s = 10})}})) {
    const TraceFile file = Open(archive);
    EXPECT_EQ(SamplesAndUserEvents(file), std::pair(3000, 4020)) << files;
    EXPECT_THAT(file.warnings(),
                testing::Contains(
                    HasSubstr("the kernel's, kernel.etl, merged with user.etl, rundown.etl.")));
    EXPECT_TRUE(AsText(Open(archive, "#KERNEL.etl").bytes()) == kernel);
    EXPECT_TRUE(AsText(Open(archive, "#user.etl").bytes()) == user);
  }
}

TEST_F(Archives, TwoRecordingsStayApart) {
  const std::string archive = Made7z({{"1/ядро.etl", TraceOf({.samples = 50, .start_s = 30})},
                                      {"1/user.etl", TraceOf({.user_events = 9, .start_s = 30})},
                                      {"2/ядро.etl", kernel},
                                      {"2/user.etl", TraceOf({.user_events = 4})}});
  const TraceFile file = Open(archive);
  EXPECT_EQ(SamplesAndUserEvents(file), std::pair(3000, 4));
  EXPECT_THAT(file.warnings().back(),
              AllOf(HasSubstr("the largest of the kernel's"), HasSubstr("#1/ядро.etl, #1/user")));
  EXPECT_EQ(SamplesAndUserEvents(Open(archive, "#1\\Ядро.etl")), std::pair(50, 0));
  EXPECT_THAT(Opening(archive, "#user.etl"), IsRefusedWith("several such traces"));
  EXPECT_THAT(Opening(archive, "#x.etl"), FailsWith("it has #1/", ErrorKind::kNotFound));
  EXPECT_THAT(Opening(kernel, "#x.etl"), IsRefusedWith("is not an archive"));
}

TEST_F(Archives, AMergePastItsLimitIsRefused) {
  const std::string archive =
      MadeTar({{"kernel.etl", kernel}, {"user.etl", TraceOf({.user_events = 4000})}});
  PackedTraces found = FindPackedTraces(AsBytes(archive), "case", "");
  const std::vector<PackedTrace*> both = KernelTraceAndCompanions(found.traces);
  UnpackTraces(both, archive.size());
  std::vector<std::string> warnings;
  const std::string merged = MergeCompanions(both, kGiB, warnings);
  EXPECT_TRUE(MergeCompanions(both, merged.size(), warnings) == merged);
  for (const std::size_t limit : {std::size_t{0}, merged.size() / 2, merged.size() - 1}) {
    EXPECT_THAT([&] { MergeCompanions(both, limit, warnings); }, FailsWith("the limit is"));
  }
}

TEST_F(Archives, AnUnrelatedArchiveKeepsNobodyFromTheTrace) {
  // The first member claims to have nearly 2 GiB, so unpacking it fails.
  const auto with_huge_first = [](const NamedFiles& members) {
    std::string zip = MadeZip(members);
    zip[22 + 3] = zip[zip.find("PK\1\2") + 24 + 3] = 0x70;
    return zip;
  };
  const auto expect_left_out = [&](const std::string& archive, const std::string& warning) {
    const TraceFile file = Open(archive);
    EXPECT_TRUE(AsText(file.bytes()) == kernel) << warning;
    EXPECT_THAT(file.warnings(), ElementsAre(HasSubstr("left out " + warning)));
    EXPECT_TRUE(AsText(Open(archive, "#a.etl").bytes()) == kernel) << warning;
  };
  const std::string dump = MadeTar({{"MEMORY.DMP", std::string(9000, 'x')}});
  const std::string inner = MadeGzip(MadeTar({{"a.etl", kernel}}));
  expect_left_out(with_huge_first({{"dump", dump}, {"a.etl", kernel}}), "dump: an archive beside");
  expect_left_out(with_huge_first({{"dump", dump}, {"in", inner}}), "dump: the archive unpacks to");
  expect_left_out(
      with_huge_first({{"dump", "Rar!\x1A\x07" + std::string(9000, 'x')}, {"in", inner}}),
      "dump: it is packed as RAR");
  expect_left_out(Made7z({{"in", inner}, {"a.etl", kernel}}), "in: an archive beside");
  const std::string beside = MadeZip({{"in", inner}, {"b.etl", TraceOf({.samples = 5})}});
  EXPECT_TRUE(AsText(Open(beside, "#a.etl").bytes()) == kernel);
}

TEST_F(Archives, WhatCannotBeReadHasItsCauseNamed) {
  // Each field is in the member's header, and two bytes further in its entry of the directory.
  const auto with_field = [](std::string zip, std::size_t offset, char value) {
    zip[offset] = zip[zip.find("PK\1\2") + offset + 2] = value;
    return zip;
  };
  const NamedFiles one = {{"big.etl", kernel}};
  EXPECT_THAT(Opening(with_field(MadeZip(one), 8, 9)), FailsWith("(Deflate64"));
  EXPECT_THAT(Opening(with_field(MadeZip(one), 6, 1)),
              FailsWith("big.etl: it is protected by a password"));
  EXPECT_THAT(Opening(Made7z(one, "\x04\x01\x09")), FailsWith("(Deflate64); unpack it first"));
  EXPECT_THAT(Opening(Made7z(one, "\x06\xF1\x07\x01")), FailsWith("password"));
  EXPECT_THAT(Opening("Rar!\x1A\x07\x01"), FailsWith("packed as RAR"));
  EXPECT_THAT(Opening(MadeTar({{"a.etl", "text"}})), FailsWith("a.etl: this is not an ETL trace"));
  EXPECT_THAT(Opening(MadeGzip("text")), FailsWith("holds no .etl"));
  EXPECT_THAT(
      Open(with_field(MadeZip({{"big.etl", kernel}, {"small.etl", kernel}}), 8, 9)).warnings(),
      ElementsAre(AllOf(HasSubstr("left out big.etl"), HasSubstr("Deflate64"))));
}

TEST_F(Archives, DamageNeverGivesOtherBytes) {
  const NamedFiles one = {{"a.etl", kernel}};
  std::mt19937 random(1);
  for (const std::string& whole :
       {MadeZip(one), Made7z(one), MadeGzip(kernel), MadeGzip(MadeTar(one))}) {
    EXPECT_THAT(Opening(whole.substr(0, whole.size() / 2)), FailsWith("get it again"));
    for (int i = 0; i < 20; ++i) {
      std::string damaged = whole;
      damaged[8 + random() % (damaged.size() - 8)] ^= 0x10;
      try {
        EXPECT_TRUE(AsText(Open(damaged).bytes()) == kernel);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr("case"));
      }
    }
  }
}

TEST_F(Archives, BombsAndDeepNestingAreRefused) {
  const std::string zeros = MadeGzip(std::string(kMiB, '\0'));
  std::string bomb = MadeGzip(kernel.substr(0, 8192));
  for (int i = 0; i < 500; ++i) bomb += zeros;
  EXPECT_THAT(Opening(MadeGzip(MadeGzip(bomb))), FailsWith("unpacks to over"));

  std::string claims = MadeZip({{"a.etl", kernel}});
  claims[22 + 3] = claims[claims.find("PK\1\2") + 24 + 3] = 0x70;
  EXPECT_THAT(Opening(claims), FailsWith("unpacks to over"));

  EXPECT_THAT(Opening(MadeGzip(MadeGzip(MadeGzip(MadeGzip(kernel))))),
              FailsWith("nested over 3 deep"));
  EXPECT_THAT(Opening(MadeTar(NamedFiles(1001, {"a.etl", kernel.substr(0, 512)}))),
              FailsWith("over 1000 traces"));
}

TEST(ArchiveCorpus, VisualStudiosSessionIsItsKernelTraceWithTheOtherThree) {
  SKIP_WITHOUT_CORPUS();
  const TraceFile file(CorpusFolder() / "more" / "diaghub-session.zip");
  EXPECT_THAT(file.warnings(),
              ElementsAre(HasSubstr("/diaghub.kernel.1.etl, merged with diaghub.etl, "
                                    "diaghub.user_injected.1.etl, diaghub.user_paged.1.etl.")));
}

}  // namespace
}  // namespace perfrec::etl
