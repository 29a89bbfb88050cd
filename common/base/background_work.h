#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "common/base/priority.h"

namespace perfrec {

// Chooses the lowest priority that still gives some work a quarter of one CPU.
class Pace {
 public:
  // For this long the work yields the disk too, and never runs ahead of anything.
  static constexpr std::chrono::seconds kPatience{20};

  // Takes the time since the last call, and the CPU time that the work has had in it.
  ThreadPriority After(Duration elapsed, Duration used);

 private:
  Duration age_{};
  Duration owed_{};
};

// While this lives, the thread that made it runs at a Pace: it gives way to the machine's real
// work, and yet ends on a machine that is saturated.
// A program that may not raise priorities could not undo a lowered one, so there it does nothing.
class BackgroundWork {
  struct Paced;

 public:
  // While this lives, its thread has its usual priority. That is for taking a lock that others
  // wait for, and for starting a thread, which on Linux inherits the priority.
  class Exemption {
   public:
    Exemption();
    Exemption(const Exemption&) = delete;
    ~Exemption();

   private:
    Paced* paced_ = nullptr;
  };

  BackgroundWork();
  ~BackgroundWork();

  static bool HasThisThread();

  // Starts a thread that shares the calling thread's pace, if that has one. It must end first.
  static std::jthread StartHelper(std::function<void()> work);

 private:
  class Member;
  struct Paced {
    ThreadHandle thread;
    Duration counted = thread.CpuTime();
    std::atomic<int> exemptions = 0;
  };

  void KeepPace(const std::stop_token& stop);

  std::mutex mutex_;
  std::list<Paced> threads_;
  std::unique_ptr<Member> owner_;
  std::jthread pacer_;
};

}  // namespace perfrec
