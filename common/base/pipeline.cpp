#include "common/base/pipeline.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "common/base/background_work.h"

namespace perfrec {
namespace {

class PipelineRun {
 public:
  PipelineRun(const Pipeline& steps, std::size_t slots) : steps_(steps), slots_(slots) {}

  ~PipelineRun() {
    const std::scoped_lock lock(mutex_);
    is_over_ = true;
    changed_.notify_all();
  }

  void AddHelper() {
    helpers_.push_back(BackgroundWork::StartHelper([this] {
      for (std::unique_lock lock(mutex_); !is_over_;) MakeOneOrWait(lock);
    }));
  }

  void UseAll() {
    for (std::unique_lock lock(mutex_); !is_over_ || used_ < taken_;) {
      const std::size_t index = used_ % slots_.size();
      if (!slots_[index].is_made) {
        MakeOneOrWait(lock);
        continue;
      }
      if (slots_[index].failure) std::rethrow_exception(slots_[index].failure);
      lock.unlock();
      steps_.use(index);
      lock.lock();
      slots_[index] = {};
      ++used_;
      changed_.notify_all();
    }
  }

 private:
  struct Slot {
    bool is_made = false;
    std::exception_ptr failure;
  };

  template <typename Step>
  static std::exception_ptr Unlocked(std::unique_lock<std::mutex>& lock, Step step) {
    std::exception_ptr failure;
    lock.unlock();
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    return failure;
  }

  void MakeOneOrWait(std::unique_lock<std::mutex>& lock) {
    if (is_over_ || is_taking_ || taken_ - used_ == slots_.size()) return changed_.wait(lock);
    const std::size_t index = taken_ % slots_.size();
    bool has_item = false;
    is_taking_ = true;
    std::exception_ptr failure = Unlocked(lock, [&] { has_item = steps_.take(index); });
    is_taking_ = false;
    is_over_ = is_over_ || !has_item;
    changed_.notify_all();
    if (!has_item && !failure) return;
    ++taken_;
    if (!failure) failure = Unlocked(lock, [&] { steps_.make(index); });
    slots_[index] = {true, std::move(failure)};
    changed_.notify_all();
  }

  const Pipeline& steps_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot> slots_;
  std::size_t taken_ = 0;
  std::size_t used_ = 0;
  bool is_taking_ = false;
  bool is_over_ = false;  // No further item is taken.
  std::vector<std::jthread> helpers_;
};

}  // namespace

void Pipeline::Run(std::size_t slots, unsigned threads) const {
  PipelineRun run(*this, slots);
  for (unsigned helper = 1; helper < threads; ++helper) run.AddHelper();
  run.UseAll();
}

unsigned ThreadsFor(std::uint64_t bytes) {
  constexpr std::uint64_t kBytesForAThread = 1 << 20;
  // Past this, the step that runs in order is what takes the time.
  constexpr unsigned kMostThreads = 16;
  const unsigned most = std::clamp(std::thread::hardware_concurrency(), 1U,
                                   BackgroundWork::HasThisThread() ? 2 : kMostThreads);
  return static_cast<unsigned>(std::min<std::uint64_t>(1 + bytes / kBytesForAThread, most));
}

}  // namespace perfrec
