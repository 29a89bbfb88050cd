#include "common/base/units.h"
#include "tests/e2e/transfer/planted_captures.h"
#include "trace/etl/writer.h"

namespace perfrec {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ImportedCaptures : public PlantedCaptures {
 protected:
  ImportedCaptures() { Start("[rules]\ndefaults = false\n[recorder]\nring_size = 1MiB"); }

  // It has samples for 3 s, from 0.4 s after `start`.
  std::string TraceFrom(WallTime start, const std::string& name) const {
    etl::EventList events;
    Encode(etl::CpuConfigEvent{.host = "ganymede"}, events);
    Encode(etl::ImageEvent{.pid = 7, .size = 4096, .path = "/home/zelda/tool"}, events);
    for (int time = 400; time <= 3400; ++time) Encode(etl::SampleEvent{time, 0x100, 8}, events);
    File file(folder / name, File::Mode::kReplace);
    etl::Writer writer(file,
                       {.buffer_size = 65'536,
                        .cpus = 1,
                        .ticks_per_second = 1000,
                        .start_time = etl::ToFileTime(start)},
                       0);
    writer.Add(0, events);
    writer.Finish();
    return file.path();
  }

  void Admit(const std::string& name, Words grant) const {
    grant.insert(grant.begin(), {"access", "grant", name, "-o", folder / "grant.pem"});
    Ask(grant);
    Ask({"context", "add", name, folder / "grant.pem"});
  }

  std::vector<int> IdsAt(const std::string& time, Words more = {}) const {
    more.insert(more.begin(), {"list", "--at", time});
    std::vector<int> ids;
    for (const Json list = Ask(more); const Json& capture : list["captures"]) {
      ids.push_back(capture["id"]);
    }
    return ids;
  }
};

TEST_F(ImportedCaptures, OnlyAnAdminImportsAndARedactedOnlyCallerSeesNoName) {
  const std::string trace = TraceFrom(ParseTime("2011-08-29T03:12:05Z"), "old.etl");
  Admit("boss", {"--role", "admin"});
  Admit("vendor", {"--role", "operator", "--redacted-only"});
  EXPECT_EQ(Ctl({"import", trace, "--context", "vendor"}).exit_code, 4);
  ASSERT_EQ(RunToEnd({"gzip", "-k", trace}).exit_code, 0);
  const Json capture = Ask(
      {"import", trace + ".gz", "--context", "boss", "--note", "Zelda saw it", "--tag", "zelda-1"});
  EXPECT_EQ(capture["trigger"]["kind"], "imported");
  EXPECT_EQ(capture["host"], "ganymede");
  EXPECT_EQ(capture["notes"][0]["author"], "boss");
  EXPECT_EQ(capture["span"].dump(),
            R"({"from":"2011-08-29T03:12:05.400Z","to":"2011-08-29T03:12:08.400Z"})");
  EXPECT_TRUE(capture["findings"].is_array());
  EXPECT_THAT(Ctl({"import", trace}).err, HasSubstr("imported before, as capture 1"));
  EXPECT_THAT(Ctl({"audit", "--action", "import", "--caller", "boss"}).out,
              HasSubstr("capture 1, a note, +zelda-1, from old.etl.gz"));
  EXPECT_THAT(Ctl({"show", "1"}).out,
              HasSubstr("2011-08-29T03:12:05.400Z to 2011-08-29T03:12:08.400Z"));

  Ask({"pull", "1", "-o", folder / "whole.etl"});
  EXPECT_EQ(Sha256OfFile(folder / "whole.etl"), Sha256OfFile(trace));
  EXPECT_EQ(Ask({"pull", "1", "--context", "vendor", "-o", folder / "redacted.etl"})["redacted"],
            true);
  EXPECT_TRUE(NamesAnyone(ReadFile(folder / "whole.etl", kMiB)));
  EXPECT_FALSE(NamesAnyone(ReadFile(folder / "redacted.etl", kMiB) +
                           ReadFile(folder / "redacted.json", kMiB)));
  EXPECT_THAT(ReadFile(folder / "redacted.json", kMiB), HasSubstr(" saw it"));
  const Json annotated = Ask({"annotate", "1", "my own words", "--context", "vendor"});
  EXPECT_EQ(annotated["notes"][1]["text"], "my own words");
  EXPECT_FALSE(NamesAnyone(annotated.dump() + Ask({"list", "--context", "vendor"}).dump() +
                           Ask({"show", "1", "--context", "vendor"}).dump()));
  for (const auto& [flag, guess] : {std::pair("--search", "zelda"), {"--tag", "zelda-1"}}) {
    EXPECT_EQ(Ask({"list", flag, guess})["captures"].size(), 1U);
    EXPECT_EQ(Ask({"list", flag, guess, "--context", "vendor"})["captures"].size(), 0U);
  }
  EXPECT_EQ(
      Ask({"analyze", folder / "redacted.etl", "samples", "--by", "cpu"})["rows"][0]["samples"],
      3001);
  EXPECT_THAT(IdsAt("2011-08-29T03:12:05Z", {"--all-contexts"}), ElementsAre(1, 1));
}

TEST_F(ImportedCaptures, ListAtTakesATimeAsPreciselyAsItIsTyped) {
  using namespace std::chrono_literals;
  const WallTime last_night = ThisSecond() - 20h;
  Ask({"import", TraceFrom(ParseTime("2011-08-29T03:12:05Z"), "old.etl")});
  Ask({"import", TraceFrom(last_night, "new.etl")});
  for (const char* time : {"2011-08-29T03:12:05", "2011-08-29 05:12:08+02:00", "2011-08-29T03:12",
                           "2011-08-28T22:12-05:00", "2011-08-29", "2011-08-29T03:12:08.4"}) {
    EXPECT_THAT(IdsAt(time, {"--limit", "1"}), ElementsAre(1)) << time;
  }
  for (const char* time : {"2011-08-29T03:12:04", "2011-08-29T03:12:05.000", "2011-08-29T03:13"}) {
    EXPECT_THAT(IdsAt(time), ElementsAre()) << time;
  }
  EXPECT_THAT(IdsAt(FormatTime(last_night + 1s).substr(11, 8)), ElementsAre(2));
  const std::string covered = "2011-08-29T03:12:06Z";
  EXPECT_THAT(Ctl({"list", "--since", covered, "--until", covered}).err, HasSubstr("--at TIME"));
  EXPECT_THAT(Ctl({"list", "--at", "25:00"}).err, HasSubstr("UTC"));

  // In this zone it is between 10:00 and 11:00.
  const int ahead = 10 - std::stoi(FormatTime(WallNow()).substr(11, 2));
  const std::string zone = fmt::format("{:+03}:00", ahead);
  const std::string today = FormatTime(WallNow() + ahead * 1h).substr(0, 10);
  for (const auto& [since, until] :
       {std::pair<std::string, std::string>("09:00", "23:00"), {today + "T00:00", "14:00"}}) {
    EXPECT_EQ(Ask({"list", "--since", since + zone, "--until", until + zone})["captures"].size(),
              2U);
  }
  EXPECT_THAT(Ctl({"list", "--since", "09:00" + zone, "--until", "08:00" + zone}).err,
              HasSubstr("swap them"));
}

TEST_F(ImportedCaptures, AFlushCoversTheMomentBeforeItAndAloneIsWatched) {
  SKIP_WITHOUT_PRIVILEGE();
  Ask({"import", TraceFrom(ThisSecond() - std::chrono::hours(1), "new.etl")});
  const WallTime before = WallNow();
  const Json span = Ask({"flush"})["span"];
  EXPECT_LT(span["from"].get<WallTime>(), before);
  EXPECT_LT(span["to"].get<WallTime>(), WallNow());
  EXPECT_THAT(IdsAt(span["to"]), ElementsAre(2));
  EXPECT_EQ(Ask({"watch", "--since", "2h", "--limit", "1"})["capture"]["id"], 2);
}

}  // namespace
}  // namespace perfrec
