#include "trace/analysis/waits.h"

#include "tests/support/corpus.h"
#include "tests/support/matchers.h"
#include "tests/trace/analysis/schedule.h"
#include "trace/analysis/code_hits.h"
#include "trace/etl/switch_batch.h"

namespace perfrec {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Waits : public testing::Test, protected Schedule {
 protected:
  // Each wait is "begin-readied-end kind reason", then its waker and whether it is open.
  std::vector<std::string> Of(std::uint32_t tid) {
    const Trace trace = Load();
    std::vector<std::string> lines;
    for (const Wait& wait : WaitsOfTid(trace, WaitList(trace, knowledge), tid)) {
      std::string& line =
          lines.emplace_back(fmt::format("{}-{}-{} {} {}", wait.begin, wait.readied, wait.end,
                                         NameOf(wait.kind), WaitReasonName(wait)));
      if (wait.waker != Identities::kUnknownThread) {
        line += fmt::format(" by {}", TidOf(trace, wait.waker));
      }
      line += std::string(wait.readied_by_dpc ? " by DPC" : "") + (wait.is_open ? " open" : "");
    }
    return lines;
  }

  static Frames FramesOf(const Trace& trace, const auto& event) {
    Frames frames;
    for (const StackId half : {event.kernel_stack, event.user_stack}) {
      std::ranges::copy(trace.stacks.Frames(half), std::back_inserter(frames));
    }
    return frames;
  }

  const Knowledge knowledge{
      ParseKnowledge("[stack.test-idle]\nframes = app.dll!GetWork\nshows = idle\n"
                     "[stack.test-lock]\nframes = nt!TakeLock\nshows = lock\n"
                     "[stack.test-own]\nframes = app.dll!Rest\nprocess = t2.exe\nshows = idle\n")};
};

TEST_F(Waits, HaveAKindByTheirReasonAndFollowAThreadAcrossCpus) {
  Give(0, 0, 1), Give(0, 3, 2);
  Block(10, 0, reason::kQueue), Wake(20, 3, 1), Give(22, 1, 1);
  Block(30, 1, reason::kPageIn), Wake(40, 3, 1, true), Give(40, 0, 1);
  Give(50, 0, 0), Give(55, 2, 1);
  Block(60, 2, reason::kRateControl), Wake(69, 3, 1), Give(70, 2, 1);
  Block(80, 2, reason::kResource), Sample(100, 3);
  EXPECT_THAT(Of(1), ElementsAre("10-20-22 idle WrQueue by 2", "30-40-40 io WrPageIn by DPC",
                                 "50-50-55 cpu preempted", "60-60-70 cpu WrCpuRateControl",
                                 "80-100-100 lock WrResource open"));
  EXPECT_THAT(Of(2), IsEmpty());
  EXPECT_THAT(Of(0), IsEmpty());
}

TEST_F(Waits, TheFirstWakeUpCountsAndOneOfARunningThreadDoesNot) {
  Give(0, 0, 1), Give(0, 1, 2), Give(0, 2, 3);
  Block(10, 0), Wake(20, 1, 1), Wake(25, 2, 1), Give(30, 0, 1);
  Wake(35, 1, 1), Block(40, 0), Sample(50, 1);
  EXPECT_THAT(Of(1),
              ElementsAre("10-20-30 other UserRequest by 2", "40-50-50 other UserRequest open"));
}

TEST_F(Waits, AMoveToAnotherCpuWithinOneTickIsNoWait) {
  Give(0, 1, 1), Give(10, 1, 0), Give(10, 0, 1), Give(20, 0, 0), Give(20, 1, 1), Sample(50, 1);
  Give(0, 3, 2), Give(10, 3, 0), Give(10, 2, 2);
  EXPECT_THAT(Of(1), IsEmpty());
  EXPECT_THAT(Of(2), IsEmpty());
}

TEST_F(Waits, OneFromBeforeTheCompleteSpanBeginsThereAndKeepsOnlyAnIdleReason) {
  Give(0, 0, 1), Give(0, 1, 2), Give(5, 0, 0), Block(6, 1, reason::kQueue);
  Give(60, 0, 1), Give(70, 1, 2), Give(80, 2, 3);
  Encode(80, etl::CoverageEvent{"CSWITCH", 50}, builder.cpu(0));
  EXPECT_THAT(Of(1), ElementsAre("50-60-60 other "));
  EXPECT_THAT(Of(2), ElementsAre("50-70-70 idle WrQueue"));
  EXPECT_THAT(Of(3), ElementsAre("50-80-80 other "));
}

TEST_F(Waits, AThreadWaitsNeitherBeforeItsStartNorAfterItsExit) {
  Give(0, 0, 1), Give(0, 1, 2), Give(0, 2, 3);
  builder.Add(etl::ThreadEvent{9, etl::Phase::kEnd, 101, 1});
  Block(10, 0), Block(10, 1, reason::kTerminated);
  builder.Add(etl::ThreadEvent{40, etl::Phase::kStart, 101, 1});
  Wake(41, 2, 1), Give(45, 0, 1), Sample(100, 2);
  builder.Add(etl::ThreadEvent{49, etl::Phase::kEnd, 101, 1});
  Block(50, 0);
  EXPECT_THAT(Of(1), ElementsAre("40-41-45 other  by 3"));
  EXPECT_THAT(Of(2), IsEmpty());
}

TEST_F(Waits, AThreadThatIsWokenAndNeverSeenIsReadyUnlessACpuWentIdle) {
  Give(0, 0, 1), Wake(10, 0, 2), Block(20, 0), Give(30, 0, 1), Wake(40, 0, 3), Sample(90, 0);
  EXPECT_THAT(Of(2), IsEmpty());
  EXPECT_THAT(Of(3), ElementsAre("0-40-90 other  by 1 open"));
}

TEST_F(Waits, APreemptedThreadWhoseNextTurnIsMissingIsNotStarved) {
  Give(0, 0, 1), Give(10, 0, 2), Give(20, 0, 3), Wake(2000, 0, 1), Give(2001, 0, 1), Block(3000, 0);
  EXPECT_THAT(Of(1), ElementsAre("10-2000-2001 other  by 3"));
  EXPECT_THAT(Of(2), ElementsAre("0-10-10 other "));
  EXPECT_THAT(Of(3), ElementsAre("0-20-20 other ", "2001-2001-3000 cpu preempted open"));
}

TEST_F(Waits, OfTheKernelsOwnThreadsSeemIdleUnlessTheReasonSaysOtherwise) {
  builder.Add(etl::ProcessEvent{0, etl::Phase::kStartRundown, 4, 0, "System"},
              etl::ThreadEvent{0, etl::Phase::kStartRundown, 4, 8});
  Give(0, 0, 8), Give(0, 1, 2);
  etl::Ticks time = 0;
  for (const std::uint8_t why :
       {reason::kUserRequest, etl::wait_reason::kWrFreePage, reason::kResource}) {
    Block(time += 10, 0, why), Wake(time + 5, 1, 8), Give(time + 5, 0, 8);
  }
  const Trace trace = Load();
  std::vector<bool> idle;
  for (const Wait& wait : WaitsOfTid(trace, WaitList(trace), 8)) idle.push_back(wait.seems_idle);
  EXPECT_THAT(idle, ElementsAre(true, true, false));
}

TEST_F(Waits, APauseIsNoWait) {
  Give(0, 0, 1), Give(10, 0, 0);
  builder.Add(etl::MarkEvent{20, "perfrec: paused"}, etl::MarkEvent{900, "perfrec: resumed"});
  Give(905, 0, 1);
  EXPECT_THAT(Of(1), ElementsAre("900-905-905 other "));
}

TEST_F(Waits, SleepIsNoWaitButGoingToSleepHasSome) {
  Give(0, 0, 1);
  builder.Add(etl::MarkEvent{5, "perfrec: going to sleep"}, etl::MarkEvent{950, "perfrec: awake"});
  Give(10, 0, 2), Give(15, 0, 1), Give(20, 0, 2), Give(900, 0, 3), Give(905, 0, 1);
  EXPECT_THAT(Of(1), ElementsAre("10-10-15 cpu preempted", "900-905-905 other "));
}

TEST_F(Waits, TheTimeInWhichSwitchesWereShedIsNoWait) {
  Give(0, 0, 1), Give(10, 0, 0), Sample(900, 0);
  Encode(900, etl::CaptureContext{.sheds = {{"CSWITCH", 20}}}, "", builder.cpu(0));
  EXPECT_THAT(Of(1), ElementsAre("10-10-20 cpu preempted open"));
}

TEST_F(Waits, AFilteredTraceHasOnlyThoseOfTheThreadsThatItKept) {
  builder.Add(etl::CSwitchEvent{10, 1, 2}, etl::CSwitchEvent{20, 3, 1, true},
              etl::CSwitchEvent{30, 1, 4}, etl::CSwitchEvent{90, 4, 1},
              etl::CSwitchEvent{95, 1, 2});
  EXPECT_THAT(Of(1), ElementsAre("20-20-30 cpu preempted", "90-95-95 other Executive"));
  EXPECT_THAT(Of(2), IsEmpty());
  EXPECT_THAT(Of(4), IsEmpty());  // It may have run on another CPU between its two switches.
}

TEST_F(Waits, ALostBufferIsNoWait) {
  Give(0, 0, 1), Give(10, 0, 0);
  for (etl::Ticks time = 0; time < 400; ++time) Give(time, 1, time % 2 == 0 ? 2 : 3);
  Encode(etl::CSwitchEvent{300, 0, 4}, builder.cpu(0));
  Give(399, 0, 1);
  EXPECT_THAT(Of(1), ElementsAre("300-399-399 other "));
}

TEST_F(Waits, AStackRefinesTheKindByItsCertainNamesAndALockWins) {
  const std::uint64_t get_work = Function(kProgramBase, "GetWork");
  const std::uint64_t guess = Function(kKernelBase, "TakeLock", true);
  const std::uint64_t lock = Function(kKernelBase, "TakeLock");
  const std::uint64_t rest = Function(kProgramBase, "Rest");
  Give(0, 0, 1), Give(0, 1, 2);
  etl::Ticks time = 0;
  for (const Frames& frames : {Frames{guess, get_work}, Frames{lock, get_work}, Frames{rest}}) {
    Block(time += 10, 0), Give(time + 5, 0, 1), AddStack(time + 5, 0, time + 5, 1, frames);
  }
  Block(10, 1), Give(15, 1, 2), AddStack(15, 1, 15, 2, {rest});
  EXPECT_THAT(Of(1), ElementsAre("10-15-15 idle UserRequest", "20-25-25 lock UserRequest",
                                 "30-35-35 other UserRequest"));
  EXPECT_THAT(Of(2), ElementsAre("10-15-15 idle UserRequest"));
}

TEST_F(Waits, StacksJoinTheirEventsWhetherSplitKeyedOrDeferred) {
  const Frames keyed = {kKernelBase + 3};
  Give(0, 0, 1), Give(0, 1, 2), Block(10, 0);
  Wake(20, 1, 1), AddStack(21, 1, 20, 2, {kKernelBase + 1}), AddStack(30, 1, 20, 2, {0x10002});
  Give(22, 0, 1), AddStack(23, 0, 22, 1, {kKernelBase + 2}), Block(24, 0), Give(40, 2, 1);
  Encode(etl::StackEvent{41, etl::hook::kKernelStackKey, 40, 101, 1, 77}, builder.cpu(2));
  AddStack(45, 3, 40, 1, {0x10001});
  builder.Add(etl::StackEvent{.time = 90,
                              .hook = etl::hook::kStackKeyRundown,
                              .key = 77,
                              .frames = std::as_bytes(std::span(keyed))});
  Trace trace = Load(part::kSwitches | part::kReadyThreads | part::kWaitStacks);
  const std::vector<Wait> waits = WaitsOfTid(trace, WaitList(trace), 1);
  ASSERT_EQ(waits.size(), 2U);
  EXPECT_THAT(FramesOf(trace, waits[0]), ElementsAre(kKernelBase + 2, 0x10001));
  EXPECT_THAT(FramesOf(trace, waits[1]), ElementsAre(kKernelBase + 3, 0x10001));
  EXPECT_THAT(FramesOf(trace, trace.ready_threads.at(waits[0].wake_up)),
              ElementsAre(kKernelBase + 1, 0x10002));
  const std::vector<CodeHits> hits = FindCodeHits(trace, true);
  ASSERT_EQ(hits.size(), 2U);
  EXPECT_THAT(hits[0].offsets, ElementsAre(1, 2));
  EXPECT_THAT(hits[1].offsets, ElementsAre(1, 2, 3));
}

TEST_F(Waits, AThreadThatNeverRanHasTheStackOfItsRundown) {
  const std::uint64_t lock = Function(kKernelBase, "TakeLock");
  Sample(0, 0), Give(10, 0, 2), Sample(100, 0);
  Encode(etl::SampleEvent{50, kProgramBase, 3}, builder.cpu(1));
  for (const std::uint32_t tid : {1, 3, 4}) {
    builder.Add(etl::ThreadEvent{120, etl::Phase::kEndRundown, 100 + tid, tid});
    if (tid != 4) AddStack(121, 0, 120, tid, {lock});
  }
  EXPECT_THAT(Of(1), ElementsAre("0-100-100 lock  open"));
  EXPECT_THAT(Of(3), IsEmpty());  // It held a CPU throughout.
  EXPECT_THAT(Of(4), IsEmpty());
}

TEST_F(Waits, OfVeryManySwitchesOnlyTheLatestAreLoadedOnRequest) {
  constexpr etl::Ticks kEnd = 400'000;
  Sample(0, 0), Give(1, 0, 3);
  etl::SwitchBatcher batcher(0);
  for (etl::Ticks time = 0; time < kEnd; ++time) {
    const auto tid = static_cast<std::uint32_t>(1 + time % 2);
    batcher.Add({.time = time, .old_tid = tid, .old_is_ready = true}, builder.cpu(1));
    if (time % 4 == 0) Give(time, 2, time % 8 == 0 ? 4 : 0);
  }
  batcher.Flush(builder.cpu(1));
  const Trace trace = Load(part::kAll | part::kLatestSwitchesOnly);
  const etl::Ticks from = trace.CompleteFrom("CSWITCH");
  EXPECT_NEAR(static_cast<double>(trace.switches.size()), 100'000, 2000);
  EXPECT_NEAR(static_cast<double>(from), kEnd - 80'000, 2000);
  EXPECT_EQ(
      std::ranges::count_if(
          trace.switches, [&](const CSwitch& each) { return each.cpu == 1 && each.time >= from; }),
      kEnd - from);
  EXPECT_EQ(TidOf(trace, trace.RunningOn(0, from)), 3U);
  const WaitList waits(trace);
  EXPECT_EQ(std::ranges::min(waits.all(), {}, &Wait::begin).begin, from);
}

TEST(WaitsOfTheCorpus, ACompressedTraceOfFewSwitchesKeepsThemAll) {
  SKIP_WITHOUT_CORPUS();
  const auto waits = [](TraceParts parts) {
    const Trace trace = LoadTrace(CorpusFolder() / "files" / "win11-filtrace-cswitch.etl", {parts});
    return RowsOf(trace, "waits", {{"tid", "reason"}});
  };
  EXPECT_THAT(waits(part::kAll), testing::Not(IsEmpty()));
  EXPECT_EQ(waits(part::kAll | part::kLatestSwitchesOnly), waits(part::kAll));
}

}  // namespace
}  // namespace perfrec
