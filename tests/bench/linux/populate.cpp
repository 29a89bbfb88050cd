// Makes up what the benchmarks need: a data folder after a long life, a large machine or trace.

#include <algorithm>
#include <random>

#include "common/base/system.h"
#include "common/base/units.h"
#include "common/cli/command_line.h"
#include "common/model/capture_json.h"
#include "common/model/data_folder.h"
#include "service/backend/cpu_readings.h"
#include "service/backend/perf/convert/convert.h"
#include "service/detect/history/counter_history.h"
#include "service/detect/rules/detector.h"
#include "storage/file_names.h"
#include "tests/bench/linux/enlarge.h"
#include "tests/support/linux/made_machine.h"

namespace perfrec {
namespace {

using namespace std::chrono_literals;

// Their traces are empty: listing reads none.
void AddCaptures(const Arguments& arguments) {
  const DataFolder folder(PathFromUtf8(arguments.operands[0]));
  const std::uint64_t count = ParseCount(arguments.operands[1]);
  EnsurePrivateFolder(folder.root());
  EnsurePrivateFolder(folder.captures());
  for (CaptureId id = 1; id <= count; ++id) {
    const WallTime time = ThisSecond() - std::chrono::minutes(count - id);
    const Capture capture{
        .id = id,
        .created = time,
        .host = "host",
        .trigger = {TriggerKind::kRule, {{"kernel-core", "kernel_cpu", 97, 80, time}}},
        .sha256 = std::string(64, '0'),
        .tags = {fmt::format("case-{}", id % 100)},
        .notes = {{fmt::format("Seen again during backup job{}x", id), "admin", time}},
        .verdict =
            Verdict{.kind = VerdictKind::kDpc, .summary = "DPC time on CPU 2 rose from 1% to 64%"},
        .quality = Quality{Grade::kGood}};
    const File etl(folder.captures() / CaptureFileName(capture), File::Mode::kReplace);
    File(JsonBeside(etl.path()), File::Mode::kReplace).WriteAt(0, AsBytes(ToStoredJson(capture)));
  }
}

// Every second of every metric is drawn anew, which compresses worse than a real machine's.
void AddHistory(const Arguments& arguments) {
  const DataFolder folder(PathFromUtf8(arguments.operands[0]));
  EnsurePrivateFolder(folder.root());
  CounterHistory history(folder.history());
  std::mt19937 random(1);
  std::exponential_distribution<double> load(0.1);
  const WallTime end = ThisSecond();
  for (WallTime time = end - ToWall(ParseDuration(arguments.operands[1])); time < end; time += 1s) {
    std::vector<HistoryPoint> points;
    for (std::size_t metric = 0; metric < kCpuShareCount; ++metric) {
      Levels levels{};
      std::ranges::generate(levels, [&] { return std::min(100.0, load(random)); });
      std::ranges::sort(levels);
      std::reverse(levels.begin() + kHighestLevel, levels.end());
      points.push_back({{static_cast<Metric>(metric)}, {time, levels}});
    }
    history.Add(points);
  }
  history.Save();
}

void WriteLargeMachinesTrace(const Arguments& arguments) {
  const MadeMachine machine(static_cast<std::uint16_t>(ParseCount(arguments.operands[1])),
                            static_cast<std::uint32_t>(ParseCount(arguments.operands[2])), 1000,
                            10'000);
  File file(PathFromUtf8(arguments.operands[0]), File::Mode::kReplace);
  const SteadyTime start = SteadyNow();
  ConvertToEtl(machine.raw, {}, file);
  fmt::print("{:.0f}\n", 1e3 * ToSeconds(SteadyNow() - start));
}

void Enlarge(const Arguments& arguments) {
  File file(PathFromUtf8(arguments.operands[2]), File::Mode::kReplace);
  WriteEnlarged(MappedFile(PathFromUtf8(arguments.operands[0])).bytes(),
                ParseCount(arguments.operands[1]), file);
}

// An hour of the watcher's work, with the built-in rules.
void WatchLargeMachine(const Arguments& arguments) {
  Detector detector(BuiltInRules());
  CounterTotals totals{.cpus = std::vector<CpuTimes>(ParseCount(arguments.operands[0]))};
  Reading reading;
  const SteadyTime start = SteadyNow();
  for (int step = 0; step < 4 * 3600; ++step) {
    const CounterTotals before = totals;
    totals.time += 250ms;
    for (CpuTimes& cpu : totals.cpus) {
      const Duration busy = 10ms * ((step + (&cpu - totals.cpus.data())) % 25);
      cpu.kernel += busy;
      cpu.idle += 250ms - busy;
    }
    ComputeReading(before, totals, reading);
    for (std::size_t i = 0; i < kCpuShareCount; ++i) {
      detector.Observe({static_cast<Metric>(i)}, before.time, {reading.time}, reading.per_cpu[i]);
    }
    detector.TakeNews();
  }
  fmt::print("{:.0f}\n", 1e3 * ToSeconds(SteadyNow() - start));
}

}  // namespace
}  // namespace perfrec

int main(int argc, char** argv) {
  using namespace perfrec;
  return RunProgram(
      {"perfrec_populate",
       "Makes up data for the benchmarks.",
       {},
       {{.name = "captures",
         .operands = "DIR COUNT",
         .summary = "Captures with a tag, a note and a verdict",
         .examples = {"captures data 10000"},
         .run = AddCaptures},
        {.name = "history",
         .operands = "DIR DURATION",
         .summary = "Counters up to now",
         .examples = {"history data 7d"},
         .run = AddHistory},
        {.name = "trace",
         .operands = "FILE CPUS THREADS",
         .summary = "Ten seconds of a made-up machine; prints the conversion's milliseconds",
         .examples = {"trace large.etl 256 20000"},
         .run = WriteLargeMachinesTrace},
        {.name = "enlarge",
         .operands = "TRACE TIMES FILE",
         .summary = "A trace's events, that many times in a row",
         .examples = {"enlarge real.etl 20 large.etl"},
         .run = Enlarge},
        {.name = "watch",
         .operands = "CPUS",
         .summary = "An hour of its counters through the rules; prints the milliseconds",
         .examples = {"watch 256"},
         .run = WatchLargeMachine}}},
      StartProgram(argc, argv));
}
