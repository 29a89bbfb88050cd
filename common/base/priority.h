#pragma once

#include <cstdint>
#include <memory>

#include "common/base/time.h"

namespace perfrec {

enum class Urgency : std::uint8_t {
  kSnapshot,  // Runs ahead of ordinary work.
  kWatcher,   // Runs ahead of everything, so it is only for a thread that nearly always sleeps.
};

// Raises the calling thread. Returns false if the system refuses.
bool RaiseThreadPriority(Urgency urgency);

struct ThreadPriority {
  enum class Cpu : std::uint8_t { kLowest, kUsual, kRaised };
  Cpu cpu = Cpu::kUsual;
  bool yields_disk = false;

  bool operator==(const ThreadPriority&) const = default;
};

// Lets any thread set the priority of the thread that made this, for as long as that one runs.
class ThreadHandle {
 public:
  ThreadHandle();
  ~ThreadHandle();

  Duration CpuTime() const;
  void Set(ThreadPriority priority) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfrec
