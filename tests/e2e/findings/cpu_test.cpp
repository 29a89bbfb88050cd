// Findings on real work for the CPUs, and on a machine that has none.

#include "tests/e2e/findings/live_findings.h"

namespace perfrec {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

double SecondsOf(const Json& finding) {
  return finding.at("to_s").get<double>() - finding.at("from_s").get<double>();
}

TEST_F(LiveFindings, AnIdleMachineHasNone) {
  Json capture;
  for (int attempt = 0; attempt < kAttempts && capture["verdict"]["kind"] != "calm"; ++attempt) {
    if (service) Stop();
    Start();
    const double before = BusySeconds();
    std::this_thread::sleep_for(2s);
    if (BusySeconds() - before > 0.2) GTEST_SKIP() << "the machine is not idle";
    Flush();
    capture = LatestOnceJudged();
  }
  EXPECT_EQ(capture["findings"], Json::array());
  EXPECT_EQ(capture["verdict"]["kind"], "calm") << capture["verdict"];
  EXPECT_EQ(capture["quality"]["grade"], "good") << capture["quality"];
  EXPECT_EQ(Ask({"analyze", "latest"})["verdict"], capture["verdict"]);
}

TEST_F(LiveFindings, ARunawayLeadsAndTheBlipAfterItCanBeFoundToo) {
  const Wanted wanted = {
      .first = {{"/cause", "cpu"}, {"/culprit/process", "dd"}, {"/period_s", "null"}},
      .also = {{{"/cause", "cpu"}, {"/culprit/process", "md5sum"}}},
      .capture = {{"/verdict/kind", "kernel_cpu"},
                  {"/verdict/process", "dd"},
                  {"/verdict/sustained", "false"}}};
  const auto trouble = [&] {
    RunFor("3", KernelHog());
    std::this_thread::sleep_for(700ms);
    RunFor("1", {"md5sum", "/dev/zero"});
    Flush();
  };
  const Json capture = Expect(wanted, trouble, [&] { LaunchSteadyLoad(); });
  const Json& runaway = capture.at("findings").at(0);
  EXPECT_NEAR(SecondsOf(runaway), 3, 0.5) << runaway;
  EXPECT_THAT(runaway.dump(), testing::ContainsRegex("chacha|random|crng"));
  EXPECT_EQ(Ask({"analyze", "latest"})["findings"], capture["findings"]);
  EXPECT_EQ(Ask({"diff", "latest", "--by", "process"})["rows"][0]["process"], "dd");
  EXPECT_THAT(Ctl({"list"}).out, HasSubstr("dd"));
  EXPECT_EQ(Ask({"list", "--search", "md5sum"})["captures"].size(), 1U);
}

TEST_F(LiveFindings, CapturesAreFoundAndGroupedByTheirFindings) {
  // On Intel's virtual machines, a start is mostly user time: glibc's many CPUIDs each trap.
  const Json storm =
      ExpectOf({"sh", "-c", "while :; do /bin/true; done"},
               {.first = {{"/cause", "process_churn"}, {"/culprit/process", "(ba|da)?sh"}},
                .capture = {{"/verdict/kind", "kernel_cpu|user_cpu"}},
                .innocent = "true"});
  EXPECT_THAT(storm.at("findings").at(0).at("summary").dump(), HasSubstr("true"));
  const Json flood = ExpectOf({Built("perfrec_load"), "flood", "5s"},
                              {.also = {{{"/cause", "dpc"}}},
                               .capture = {{"/verdict/kind", "dpc"},
                                           {"/verdict/process", "perfrec_load"},
                                           {"/verdict/function", "net_rx_action"}}});
  Flush();  // The ring still holds the flood.
  const Json again = LatestOnceJudged();

  const auto find = [&](const std::string& words) {
    const Json found = Ask({"list", "--search", words});
    std::vector<Json> ids;
    for (const Json& capture : found["captures"]) ids.push_back(capture["id"]);
    return ids;
  };
  EXPECT_THAT(find("net_rx perfrec_load"), ElementsAre(again["id"], flood["id"]));
  EXPECT_THAT(find(storm["verdict"]["kind"]), ElementsAre(storm["id"]));
  EXPECT_THAT(find("process_churn"), Contains(storm["id"]));
  EXPECT_EQ(Ask({"list", "--group", "culprit"})["groups"].size(), 2U);

  const Json groups = Ask({"list", "--group", "signature"})["groups"];
  std::map<Json, Json> counts;
  for (const Json& group : groups) counts[group.at("signature")] = group.at("count");
  EXPECT_EQ(counts[flood.at("findings").at(0).at("signature")], 2) << groups;
  EXPECT_EQ(counts[storm.at("findings").at(0).at("signature")], 1) << groups;
}

TEST_F(LiveFindings, TwoCpusContendForALockInTheKernel) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "spinning takes two CPUs";
  const Words rivals = Load("rivals", {"contend", "1800ms"});
  Expect({.first = {{"/cause", "lock_contention"}, {"/culprit/process", "rivals"}}}, [&] {
    Run(Urgently(rivals));
    Flush();
  });
}

TEST_F(LiveFindings, ARecurringBurstIsOneFindingWithItsPeriod) {
  const Words poller = Load("poller", {"bursts", "4", "300ms", "1s"});
  const Wanted wanted = {.first = {{"/cause", "cpu"},
                                   {"/culprit/process", "poller"},
                                   {"/period_s", R"(0\.9[0-9]*|1|1\.0[0-9]*)"}},
                         .capture = {{"/verdict/kind", "user_cpu"}}};
  const auto trouble = [&] {
    Run(Urgently(poller));
    Flush();
  };
  const Json findings = Expect(wanted, trouble, [&] { LaunchSteadyLoad(); })["findings"];
  const auto is_poller = [](const Json& each) { return each["culprit"]["process"] == "poller"; };
  EXPECT_EQ(std::count_if(findings.begin(), findings.end(), is_poller), 1) << findings;
}

TEST_F(LiveFindings, AHogFromBeforeTheServiceIsSustained) {
  config += "[rule.hog]\nmetric = kernel_cpu\nabove = 40%\nfor = 2s\nafter = 0s\ncooldown = 1s";
  const ChildProcess hog(Urgently(KernelHog()));
  std::this_thread::sleep_for(300ms);
  const std::string pid = std::to_string(hog.pid());
  Expect(
      {.first = {{"/cause", "cpu"}, {"/culprit/pid", pid}},
       .capture = {{"/verdict/kind", "kernel_cpu"},
                   {"/verdict/pid", pid},
                   {"/verdict/sustained", "true"}}},
      [&] { AwaitCapture(); }, [&] { LaunchSteadyLoad(); });
}

}  // namespace
}  // namespace perfrec
