#include "service/capture/limited_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <ctime>
#include <utility>

#include "common/base/error.h"
#include "common/base/linux/descriptor.h"
#include "common/base/owned.h"

namespace perfrec {
namespace {

// A sanitizer's terabytes of shadow memory would count against a limit.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kCanLimitMemory = false;
#else
constexpr bool kCanLimitMemory = true;
#endif

// The reading end comes first.
std::pair<Descriptor, Descriptor> MakePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) Fail("cannot make a pipe: {}", LastError().message());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor PipeThatHolds(std::string_view text) {
  auto [reading, writing] = MakePipe();
  if (fcntl(writing.get(), F_SETFL, O_NONBLOCK) != 0 ||
      write(writing.get(), text.data(), text.size()) != std::ssize(text)) {
    Fail("cannot put {} bytes into a pipe", text.size());
  }
  return std::move(reading);
}

}  // namespace

struct LimitedProcess::State {
  Descriptor output;
  pid_t pid = 0;  // Zero once it has been waited for.
};

Path OwnProgram() { return "/proc/self/exe"; }

LimitedProcess::LimitedProcess(const Path& program, const std::vector<std::string>& arguments,
                               std::string_view input, std::uint64_t memory_bytes)
    : state_(std::make_unique<State>()) {
  const Descriptor childs_input = PipeThatHolds(input);
  auto [reading, childs_output] = MakePipe();
  state_->output = std::move(reading);

  posix_spawn_file_actions_t storage;
  posix_spawn_file_actions_init(&storage);
  const Owned<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> actions(&storage);
  posix_spawn_file_actions_adddup2(actions.get(), childs_input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(actions.get(), childs_output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(actions.get(), childs_output.get(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(actions.get(), STDERR_FILENO + 1);
  std::vector<char*> argv = {program_invocation_name};
  for (const std::string& word : arguments) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  const int error =
      posix_spawn(&state_->pid, program.c_str(), actions.get(), nullptr, argv.data(), environ);
  if (error != 0) FailOnFile("start", program, {error, std::generic_category()});
  // This limit leaves out the files that it maps.
  const rlimit memory{memory_bytes, memory_bytes};
  if (kCanLimitMemory) prlimit(state_->pid, RLIMIT_DATA, &memory, nullptr);
}

LimitedProcess::~LimitedProcess() {
  if (state_->pid == 0) return;
  kill(state_->pid, SIGKILL);
  // Its threads have to run in order to end, which at the lowest priority could take minutes.
  std::error_code gone;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", state_->pid), gone);
       !gone && task != std::filesystem::directory_iterator(); task.increment(gone)) {
    const sched_param none{};
    const std::string name = task->path().filename();
    pid_t tid = state_->pid;
    std::from_chars(name.data(), name.data() + name.size(), tid);
    sched_setscheduler(tid, SCHED_OTHER, &none);
  }
  waitpid(state_->pid, nullptr, 0);
}

std::optional<int> LimitedProcess::WaitFor(Duration patience) {
  pollfd readable{.fd = state_->output.get(), .events = POLLIN};
  if (poll(&readable, 1, static_cast<int>(ToSeconds(patience) * 1000)) <= 0) return std::nullopt;
  std::string part(1 << 16, '\0');
  // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): After the poll, it doesn't block.
  const ssize_t size = read(readable.fd, part.data(), part.size());
  if (size > 0) AddOutput({part.data(), static_cast<std::size_t>(size)});
  if (size != 0) return std::nullopt;  // The pipe ends when the child does.
  int status = 0;
  waitpid(std::exchange(state_->pid, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Duration LimitedProcess::CpuTime() const {
  clockid_t clock{};
  timespec used{};
  if (state_->pid != 0 && clock_getcpuclockid(state_->pid, &clock) == 0)
    clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

}  // namespace perfrec
