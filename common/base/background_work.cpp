#include "common/base/background_work.h"

#include <algorithm>
#include <utility>

#include "common/base/sleep.h"

namespace perfrec {
namespace {

constexpr Duration kPaceTick = std::chrono::milliseconds(20);

}  // namespace

ThreadPriority Pace::After(Duration elapsed, Duration used) {
  using enum ThreadPriority::Cpu;
  // A wait for the disk looks like a lack of CPU, so it must not earn a long run.
  owed_ = std::clamp(owed_ + elapsed / 4 - used, -kPaceTick, kPaceTick);
  const bool is_patient = (age_ += elapsed) < kPatience;
  return {owed_ <= Duration() ? kLowest : is_patient ? kUsual : kRaised, is_patient};
}

// A thread's part in the work.
class BackgroundWork::Member {
 public:
  static inline thread_local Member* current = nullptr;

  explicit Member(BackgroundWork& work) : work_(work) {
    const std::scoped_lock lock(work_.mutex_);
    paced_ = work_.threads_.emplace(work_.threads_.end());
    outer_ = std::exchange(current, this);
  }
  Member(const Member&) = delete;

  ~Member() {
    // A starved thread that held the lock would keep the pacer from raising it.
    Exempt();
    const std::scoped_lock lock(work_.mutex_);
    work_.threads_.erase(paced_);
    current = outer_;
  }

  BackgroundWork& work() const { return work_; }

  Paced& Exempt() const {
    ++paced_->exemptions;
    paced_->thread.Set({});
    return *paced_;
  }

 private:
  BackgroundWork& work_;
  std::list<Paced>::iterator paced_;
  Member* outer_ = nullptr;
};

BackgroundWork::Exemption::Exemption() {
  if (HasThisThread()) paced_ = &Member::current->Exempt();
}

BackgroundWork::Exemption::~Exemption() {
  if (paced_ != nullptr) --paced_->exemptions;
}

BackgroundWork::BackgroundWork()
    : owner_(std::make_unique<Member>(*this)),
      pacer_([this](const std::stop_token& stop) { KeepPace(stop); }) {}

// The pacer goes last, as this thread may need it until it has its usual priority back.
BackgroundWork::~BackgroundWork() { owner_.reset(); }

bool BackgroundWork::HasThisThread() { return Member::current != nullptr; }

std::jthread BackgroundWork::StartHelper(std::function<void()> work) {
  if (!HasThisThread()) return std::jthread(std::move(work));
  const Exemption exemption;
  return std::jthread([&shared = Member::current->work(), work = std::move(work)] {
    const Member member(shared);
    work();
  });
}

void BackgroundWork::KeepPace(const std::stop_token& stop) {
  if (!RaiseThreadPriority(Urgency::kSnapshot)) return;
  Pace pace;
  SteadyTime last = SteadyNow();
  do {
    const std::scoped_lock lock(mutex_);
    Duration used{};
    for (auto& [thread, counted, exemptions] : threads_) {
      const Duration before = std::exchange(counted, thread.CpuTime());
      used += counted - before;
    }
    const SteadyTime before = std::exchange(last, SteadyNow());
    const ThreadPriority priority = pace.After(last - before, used);
    for (const Paced& each : threads_) {
      if (each.exemptions == 0) each.thread.Set(priority);
      // It may have exempted itself just before that took effect.
      if (each.exemptions > 0) each.thread.Set({});
    }
  } while (SleepUntil(stop, last + kPaceTick));
}

}  // namespace perfrec
