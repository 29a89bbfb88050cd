#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <span>
#include <thread>

#include "tests/support/linux/load/loads.h"

namespace perfrec {
namespace {

using namespace std::chrono_literals;

// Returns how long after it was due each step ended. One that overruns delays the next no further.
template <typename Step>
std::vector<Duration> TimeEach(Duration pause, const std::stop_token& stop, Step step) {
  std::vector<Duration> times;
  while (!stop.stop_requested()) {
    const SteadyTime due = SteadyNow() + pause;
    std::this_thread::sleep_until(due);
    step();
    times.push_back(SteadyNow() - due);
  }
  return times;
}

void WorkFor(Duration cpu_time) {
  const auto used = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
  };
  for (const Duration end = used() + cpu_time; used() < end;) ComputeUntil(SteadyNow() + 20us);
}

std::string SpreadOf(std::vector<Duration> times) {
  if (times.empty()) Fail("the program ended before the first response");
  std::ranges::sort(times);
  const auto ms = [&](std::size_t at) { return 1e3 * ToSeconds(times[at]); };
  return fmt::format(R"({{"p99": {}, "longest": {}}})", ms(times.size() * 99 / 100),
                     ms(times.size() - 1));
}

void RunProgramToItsEnd(std::span<const std::string> words) {
  std::vector<char*> argv;
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ) != 0 ||
      waitpid(child, &status, 0) != child || status != 0) {
    Fail("{} failed", words[0]);
  }
}

void Respond(const Arguments& arguments) {
  const Descriptor journal(
      open(arguments.operands[0].c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  Check(static_cast<bool>(journal));
  const std::string record(4 * kKiB, 'x');
  std::vector<std::vector<Duration>> requests(std::thread::hardware_concurrency());
  std::vector<Duration> commits;
  std::vector<std::jthread> threads;
  for (std::size_t cpu = 0; cpu < requests.size(); ++cpu) {
    threads.emplace_back([&requests, cpu](const std::stop_token& stop) {
      StayOnCpu(cpu);
      requests[cpu] = TimeEach(1ms, stop, [] { WorkFor(1ms); });
    });
  }
  threads.emplace_back([&](const std::stop_token& stop) {
    commits = TimeEach(5ms, stop, [&] {
      Check(write(journal.get(), record.data(), record.size()) > 0 && fsync(journal.get()) == 0);
    });
  });
  const SteadyTime start = SteadyNow();
  RunProgramToItsEnd(std::span(arguments.operands).subspan(1));
  const Duration took = SteadyNow() - start;
  threads.clear();
  std::vector<Duration> all;
  for (const std::vector<Duration>& times : requests)
    all.insert(all.end(), times.begin(), times.end());
  fmt::print(R"({{"seconds": {}, "request": {}, "commit": {}}})"
             "\n",
             ToSeconds(took), SpreadOf(all), SpreadOf(commits));
}

}  // namespace

std::vector<Command> ResponseLoads() {
  return {
      {.name = "respond",
       .operands = "JOURNAL PROGRAM..",
       .summary = "While a program runs, time requests of 1 ms on each CPU and commits of 4 KiB",
       .examples = {"respond journal -- sleep 3"},
       .run = Respond}};
}

}  // namespace perfrec
