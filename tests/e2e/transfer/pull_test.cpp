#include "tests/e2e/transfer/planted_captures.h"
#include "tests/e2e/transfer/relay.h"
#include "tests/e2e/transfer/unzipped.h"

namespace perfrec {
namespace {

namespace fs = std::filesystem;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class Pulling : public PlantedCaptures {
 protected:
  void SetUp() override { fs::create_directory(out); }

  // Saves a context of that name, which goes through the link.
  void Grant(const std::string& name, Words flags = {}) {
    const std::string address = ReadFile(DataFolder(data).address(), kKiB);
    if (!link) link.emplace(ParseCount(address.substr(address.rfind(':') + 1)));
    const std::string file = folder / (name + ".pem");
    flags.insert(flags.begin(), {"access", "grant", name, "--role", "reader", "-o", file});
    Ask(flags);
    const Outcome added =
        RunToEnd(Perfctl({"context", "add", name, file, "--address", link->address()}));
    ASSERT_EQ(added.exit_code, 0) << added.err;
  }

  // Without --data-dir.
  Words Perfctl(Words arguments) const {
    arguments.insert(arguments.begin(), {"env", "PERFCTL_HOME=" + ToUtf8(folder / "home"),
                                         Built("perfctl"), "--json"});
    return arguments;
  }

  Words PullAs(const std::string& context, const Words& flags = {}) const {
    Words command = Perfctl({"--context", context, "pull", "1", "-o", target});
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
  }

  static Json ResultOf(const Outcome& outcome) {
    if (outcome.exit_code != 0) Fail("perfctl failed: {}", outcome.err);
    return Json::parse(outcome.out);
  }

  // Waits until some bytes have been written.
  void AwaitPartial() const {
    ASSERT_TRUE(Eventually([&] {
      const std::vector<std::string> names = FileNamesIn(out);
      std::error_code renamed;  // The pull is then complete, which will do.
      return !names.empty() && fs::file_size(out / names[0], renamed) > 0;
    }));
  }

  Path out = folder / "out";
  Path target = out / "a.etl";
  std::optional<Relay> link;
};

TEST_F(Pulling, OverALinkThatKeepsBreakingSendsAlmostNothingTwice) {
  const Capture capture = Plant(1, 600'000);
  Start();
  Grant("ann");
  ResultOf(RunToEnd(PullAs("ann")));
  const std::uint64_t uncut = link->bytes.exchange(0);
  EXPECT_LT(uncut, capture.size_bytes / 3);

  fs::remove(target);
  link->cut_each_connection_after = uncut / 4;
  ResultOf(RunToEnd(PullAs("ann")));
  EXPECT_EQ(Sha256OfFile(target), capture.sha256);
  EXPECT_GE(link->cuts, 4);
  EXPECT_LT(link->bytes, uncut + link->cuts * 128 * kKiB);
  EXPECT_EQ(FromStoredJson(ReadFile(out / "a.json", kMiB)), capture);
}

TEST_F(Pulling, GoesOnAfterTheClientWasKilled) {
  Plant(1, 200'000);
  Start();
  Grant("ann");
  for (const Words& flags : {Words{"--retry-for", "1m"}, Words{"--redact"}}) {
    Words slowly = PullAs("ann", flags);
    slowly.insert(slowly.end(), {"--limit-rate", "8KiB/s"});
    ChildProcess first(slowly);
    AwaitPartial();
    first.Stop(SIGKILL);
    EXPECT_FALSE(fs::exists(target));

    const Json result = ResultOf(RunToEnd(PullAs("ann", flags)));
    EXPECT_GT(result["resumed_from"], 0);
    EXPECT_EQ(result["sha256"], Sha256OfFile(target));
    EXPECT_THAT(FileNamesIn(out), testing::ElementsAre("a.etl", "a.json"));
    for (const std::string& name : FileNamesIn(out)) fs::remove(out / name);
  }
}

TEST_F(Pulling, OutlivesItsCaptureAndThenItsLink) {
  const Capture capture = Plant(1, 200'000);
  Start();
  Grant("ann");
  ChildProcess pull(PullAs("ann", {"--limit-rate", "500KiB"}));
  AwaitPartial();
  kill(pull.pid(), SIGSTOP);
  link->is_down = true;
  Ask({"delete", "1"});
  link->is_down = false;
  kill(pull.pid(), SIGCONT);
  ResultOf(pull.Wait());
  EXPECT_EQ(Sha256OfFile(target), capture.sha256);
}

TEST_F(Pulling, GivesUpOnADeadLinkAndKeepsWhatItHas) {
  Plant(1, 200'000);
  Start();
  Grant("ann");
  ChildProcess pull(PullAs("ann", {"--limit-rate", "8KiB", "--retry-for", "0s"}));
  AwaitPartial();
  link->is_down = true;
  EXPECT_EQ(pull.Wait().exit_code, 3);
  EXPECT_THAT(FileNamesIn(out), testing::ElementsAre(EndsWith(".partial")));
}

TEST_F(Pulling, NeverGoesFasterThanItsLimit) {
  Plant(1, 30'000);
  Start();
  Grant("ann");
  const SteadyTime start = SteadyNow();
  ResultOf(RunToEnd(PullAs("ann", {"--limit-rate", "200KiB"})));
  EXPECT_LT(link->bytes, 200 * kKiB * (ToSeconds(SteadyNow() - start) + 0.1));
}

TEST_F(Pulling, ARedactedOnlyGrantGetsNothingElse) {
  const Capture capture = Plant(1, 5000);
  Start();
  Grant("vendor", {"--redacted-only"});
  const Json result = ResultOf(RunToEnd(PullAs("vendor")));
  EXPECT_EQ(result["redacted"], true);
  EXPECT_TRUE(NamesAnyone(ReadFile(FileOf(capture), kMiB)));
  EXPECT_FALSE(NamesAnyone(ReadFile(target, kMiB) + ReadFile(out / "a.json", kMiB)));

  Stop();
  Start();
  const Json again = Ask({"pull", "1", "--redact", "-o", out});
  EXPECT_EQ(again["sha256"], result["sha256"]);
  EXPECT_FALSE(NamesAnyone(again["path"]));
  const Json offline = Ask(
      {"redact", FileOf(capture), "-o", out / "b.etl", "--key", DataFolder(data).redaction_key()});
  EXPECT_EQ(offline["sha256"], result["sha256"]);
  EXPECT_NE(Ask({"redact", FileOf(capture), "-o", out / "b.etl"})["sha256"], result["sha256"]);
}

TEST_F(Pulling, ADamagedFileIsReportedAndNotDelivered) {
  Damage(Plant(1, 5000));
  fs::resize_file(FileOf(Plant(2, 5000)), 1000);
  Start();
  for (const Words& command : std::vector<Words>{{"pull", "1", "-o", out},
                                                 {"pull", "1", "-o", out, "--redact"},
                                                 {"pull", "1", "-o", "-"},
                                                 {"pull", "2", "-o", out},
                                                 {"bundle", "1", "-o", out / "a.zip"}}) {
    const Outcome outcome = Ctl(command);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr("is damaged"));
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(FileNamesIn(out), IsEmpty());
  }
  EXPECT_EQ(Ctl({"pull", "2", "--redact", "-o", out}).exit_code, 1);
  EXPECT_EQ(Ask({"pull", "2", "--salvage", "-o", out})["size_bytes"], 1000);
}

TEST_F(Pulling, ManySkipsWhatIsThereAndGoesOnPastAFailure) {
  Damage(Plant(1, 5000));
  const Capture tagged = Plant(2, 10, {"case"});
  Plant(3, 10);
  Start();
  EXPECT_EQ(Ask({"pull", "--tag", "case", "-o", out / "new"})["captures"].size(), 1U);
  Ask({"annotate", "2", "a later note"});

  const Outcome all = Ctl({"pull", "--all", "-o", out / "new", "--json"});
  const Json result = Json::parse(all.out);
  EXPECT_EQ(all.exit_code, 1);
  EXPECT_EQ(result["errors"][0]["id"], 1);
  EXPECT_EQ(result["captures"][0]["skipped"], true);
  EXPECT_EQ(result["captures"][1]["skipped"], false);
  EXPECT_THAT(ReadFile(result["captures"][0]["json_path"].get<std::string>(), kMiB),
              HasSubstr("a later note"));

  const Path copy = out / "new" / CaptureFileName(tagged);
  File(copy, File::Mode::kUpdate).WriteAt(1000, AsBytes("damage"));
  Ask({"pull", "--tag", "case", "--since", "1h", "-o", out / "new"});
  EXPECT_EQ(Sha256OfFile(copy), tagged.sha256);
  EXPECT_EQ(Ctl({"pull"}).exit_code, 2);
  EXPECT_EQ(Ctl({"pull", "1", "--all"}).exit_code, 2);
}

TEST_F(Pulling, EachHostGetsAFolderAndOneThatFailsStopsNoOther) {
  const Capture capture = Plant(1, 10);
  Start();
  for (const char* name : {"a", "b", "c"}) Grant(name);
  Ask({"access", "revoke", "b"});
  const Outcome outcome = RunToEnd(Perfctl({"pull", "latest", "--all-contexts", "-o", out}));
  EXPECT_EQ(outcome.exit_code, 4);
  EXPECT_EQ(Json::parse(outcome.out)["errors"][0]["context"], "b");
  for (const char* name : {"a", "c"}) {
    EXPECT_EQ(Sha256OfFile(out / name / CaptureFileName(capture)), capture.sha256);
  }
}

TEST_F(Pulling, AQueryTakesTheCapturesOfEachHostThatAnswers) {
  Plant(1, 10);
  Start();
  for (const char* name : {"a", "b", "c"}) Grant(name);
  Ask({"access", "revoke", "b"});
  const Outcome outcome =
      RunToEnd(Perfctl({"query", "--since", "1d", "--all-contexts", "--sql",
                        "SELECT trace, count(*) AS n FROM samples GROUP BY 1"}));
  EXPECT_EQ(outcome.exit_code, 4);
  EXPECT_EQ(Json::parse(outcome.out)["rows"].dump(),
            R"([{"trace":"a/1","n":10},{"trace":"c/1","n":10}])");
}

TEST_F(Pulling, WritesThroughALinkOrToAPipeAndSparesOtherFiles) {
  const Capture capture = Plant(1, 10);
  Start();
  fs::create_symlink("../real.etl", target);
  folder.Write("out/a.json", "mine");
  for (int round = 0; round < 2; ++round) {  // The link dangles at first.
    Ask({"pull", "1", "-o", target});
    EXPECT_TRUE(fs::is_symlink(target));
    EXPECT_EQ(Sha256OfFile(folder / "real.etl"), capture.sha256);
  }
  EXPECT_EQ(ReadFile(out / "a.json", kKiB), "mine");
  EXPECT_EQ(FromStoredJson(ReadFile(out / "a.etl.json", kMiB)), capture);

  fs::create_symlink("loop", out / "loop");
  EXPECT_THAT(Ctl({"pull", "1", "-o", out / "loop"}).err, HasSubstr("symbolic links"));
  EXPECT_EQ(Sha256Of(AsBytes(Ctl({"pull", "latest", "-o", "-"}).out)), capture.sha256);
  EXPECT_EQ(Ctl({"pull", "1", "-o", "-", "--json"}).exit_code, 2);
}

using Bundling = Pulling;

TEST_F(Bundling, HoldsEveryPartAndCanBeAnalysed) {
  const Capture capture = Plant(1, 30);
  Plant(2, 5000);
  Start();
  const Path zip = out / "case.zip";
  EXPECT_THAT(Ask({"bundle", "1", "latest", "2", "-o", zip})["missing"], IsEmpty());
  EXPECT_THAT(FileNamesIn(out), testing::ElementsAre("case.zip"));
  EXPECT_EQ(fs::status(zip).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  const auto files = Unzipped(zip);
  EXPECT_EQ(Sha256Of(AsBytes(files.at("captures/" + CaptureFileName(capture)))), capture.sha256);
  const Path page = Path("captures/" + CaptureFileName(capture)).replace_extension(".html");
  EXPECT_THAT(files.at(page), StartsWith("<!doctype html>"));
  EXPECT_EQ(Json::parse(files.at("status.json"))["storage"]["captures"], 2);
  EXPECT_THAT(files.at("config/in-force.ini"), HasSubstr("defaults = false"));
  EXPECT_THAT(files.at("logs/perfrecd.log"), HasSubstr("is listening"));

  const auto samples = [&](const std::string& choice) {
    return Ask({"analyze", ToUtf8(zip) + choice, "samples", "--by", "cpu"})["rows"][0]["samples"];
  };
  EXPECT_EQ(samples("#1"), 30);
  EXPECT_EQ(samples(""), 5000);
  EXPECT_THAT(Ctl({"analyze", ToUtf8(zip) + "#3", "stats"}).err, HasSubstr("it has #1, #2"));
}

TEST_F(Bundling, HoldsNoLoginOfASymbolServer) {
  const std::string config =
      "[symbols]\r\n; path = https://old:hunter/1@a.invalid\r\n"
      "path = http://127.0.0.1:9;srv*http://ann:hunter2@127.0.0.1:9/x\r\n; Ask ann@example.com\r\n";
  Start(config);
  std::string wide = "\xFF\xFE";
  for (const char letter : config) wide += {letter, '\0'};
  for (const std::string& bytes : {config, wide, config + "; M\xFCller"}) {
    Ask({"bundle", "--config", folder.Write("my.ini", bytes), "-o", out / "case.zip"});
    const auto files = Unzipped(out / "case.zip");
    for (const auto& [name, text] : files) EXPECT_FALSE(text.contains("hunter")) << name;
    EXPECT_THAT(files.at("config/perfrec.ini"),
                HasSubstr("http://127.0.0.1:9;srv*http://LOGIN@127.0.0.1:9/x\r\n; Ask ann@"));
  }
}

TEST_F(Bundling, RedactsEveryPartWhileTheServiceIsDown) {
  Plant(1, 30);
  Start("[access]\nreaders = zelda\n[rule.ganymede-hot]\nmetric = cpu\nabove = 99.5%\nfor = 1h");
  const Json pulled = Ask({"pull", "1", "--redact", "-o", out});
  Stop();
  folder.Write("data/logs/perfrecd.1.log", "cannot read /home/zelda/x on GANYMEDE\n");
  const Path config = folder.Write("my.ini", "; by Zelda\r\n[log]\r\nlevel = info ; ganymede\r\n");
  const Json result = Ask({"bundle", "1", "--redact", "--config", config, "-o", out / "case.zip"});
  EXPECT_THAT(result["missing"][0].get<std::string>(), StartsWith("status.json"));

  const auto files = Unzipped(out / "case.zip");
  for (const auto& [name, text] : files) EXPECT_FALSE(NamesAnyone(name + text)) << name;
  EXPECT_THAT(files.at("config/in-force.ini"), HasSubstr("above = 99.5%"));
  EXPECT_EQ(files.at("config/perfrec.ini"), "[log]\nlevel = info\n");
  EXPECT_THAT(files.at("logs/perfrecd.1.log"), StartsWith("cannot read /home/user-"));
  const std::string name = Path(pulled["path"].get<std::string>()).filename();
  EXPECT_EQ(pulled["sha256"], Sha256Of(AsBytes(files.at("captures/" + name))));
}

}  // namespace
}  // namespace perfrec
