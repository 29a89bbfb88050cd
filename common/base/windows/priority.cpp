#include "common/base/priority.h"

#include <windows.h>

#include <bit>

#include "common/base/windows/find_export.h"
#include "common/base/windows/handle.h"

namespace perfrec {

bool RaiseThreadPriority(Urgency urgency) {
  const int priority =
      urgency == Urgency::kWatcher ? THREAD_PRIORITY_TIME_CRITICAL : THREAD_PRIORITY_HIGHEST;
  return SetThreadPriority(GetCurrentThread(), priority) != FALSE;
}

struct ThreadHandle::State {
  using SetInformation = LONG NTAPI(HANDLE, int, void*, ULONG);

  Handle thread{
      OpenThread(THREAD_SET_INFORMATION | THREAD_QUERY_INFORMATION, FALSE, GetCurrentThreadId())};
  int usual = GetThreadPriority(GetCurrentThread());
  SetInformation* set_information =
      FindExport<SetInformation>(L"ntdll.dll", "NtSetInformationThread");
};

ThreadHandle::ThreadHandle() : state_(std::make_unique<State>()) {}

ThreadHandle::~ThreadHandle() = default;

Duration ThreadHandle::CpuTime() const {
  FILETIME unused{};
  FILETIME kernel{};
  FILETIME user{};
  GetThreadTimes(state_->thread.get(), &unused, &unused, &kernel, &user);
  return Duration(100 * (std::bit_cast<std::int64_t>(kernel) + std::bit_cast<std::int64_t>(user)));
}

// The background modes won't do. Only a thread itself can leave its own, which a starved one never
// gets to do, and that of a process also caps its working set.
void ThreadHandle::Set(ThreadPriority priority) const {
  using enum ThreadPriority::Cpu;
  constexpr int kThreadIoPriority = 22;
  constexpr ULONG kIoPriorityVeryLow = 0;
  constexpr ULONG kIoPriorityNormal = 2;
  SetThreadPriority(state_->thread.get(), priority.cpu == kLowest   ? THREAD_PRIORITY_LOWEST
                                          : priority.cpu == kRaised ? THREAD_PRIORITY_HIGHEST
                                                                    : state_->usual);
  ULONG hint = priority.yields_disk ? kIoPriorityVeryLow : kIoPriorityNormal;
  if (state_->set_information == nullptr) return;
  state_->set_information(state_->thread.get(), kThreadIoPriority, &hint, sizeof hint);
}

}  // namespace perfrec
