#include "common/base/priority.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace perfrec {
namespace {

constexpr int kHighestOrdinary = -20;

// These are from <linux/ioprio.h>, which some kernels' headers spell in a way that C++ refuses.
constexpr int kIoprioWhoProcess = 1;
constexpr int kIoprioClassShift = 13;
constexpr long kLowestBestEffort = 2 << kIoprioClassShift | 7;

// Before Linux 5.15, a thread without a class is given a level, which it then can't be set to.
long OwnDiskPriority() {
  const long priority = syscall(SYS_ioprio_get, kIoprioWhoProcess, 0);
  return priority >> kIoprioClassShift > 0 ? priority : 0;
}

}  // namespace

bool RaiseThreadPriority(Urgency urgency) {
  constexpr sched_param kRealTime{.sched_priority = 10};
  // Containers often refuse real-time scheduling, but allow a lower nice value.
  return (urgency == Urgency::kWatcher &&
          pthread_setschedparam(pthread_self(), SCHED_FIFO, &kRealTime) == 0) ||
         setpriority(PRIO_PROCESS, gettid(), kHighestOrdinary) == 0;
}

// An admin may have started the program with priorities of their own, which stay its usual ones.
struct ThreadHandle::State {
  pid_t tid = gettid();
  int usual_policy = sched_getscheduler(0);
  int usual_nice = getpriority(PRIO_PROCESS, tid);
  long usual_disk = OwnDiskPriority();
  clockid_t clock{};
};

ThreadHandle::ThreadHandle() : state_(std::make_unique<State>()) {
  pthread_getcpuclockid(pthread_self(), &state_->clock);
}

ThreadHandle::~ThreadHandle() = default;

Duration ThreadHandle::CpuTime() const {
  timespec used{};
  clock_gettime(state_->clock, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

void ThreadHandle::Set(ThreadPriority priority) const {
  using enum ThreadPriority::Cpu;
  const auto& [tid, usual_policy, usual_nice, usual_disk, clock] = *state_;
  // Unlike the highest nice value, SCHED_IDLE gives way at once to a thread that wakes.
  const sched_param none{};
  if (usual_policy == SCHED_OTHER || usual_policy == SCHED_BATCH) {
    sched_setscheduler(tid, priority.cpu == kLowest ? SCHED_IDLE : usual_policy, &none);
  }
  setpriority(PRIO_PROCESS, tid, priority.cpu == kRaised ? kHighestOrdinary : usual_nice);
  // In the idle class, a write could hold up the file system's journal, and with it everybody.
  syscall(SYS_ioprio_set, kIoprioWhoProcess, tid,
          priority.yields_disk ? kLowestBestEffort : usual_disk);
}

}  // namespace perfrec
