#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "service/backend/perf/convert/code_catalog.h"
#include "service/backend/perf/convert/lane_records.h"
#include "trace/symbols/address_map.h"

namespace perfrec {

// What a process and a thread have in common.
struct TaskLife {
  etl::Ticks begin = etl::kBeforeTrace;
  etl::Ticks end = etl::kAfterTrace;
  std::uint32_t pid = 0;
  std::string comm;
  bool in_last_rundown = false;
  bool mentioned = false;  // An event of the capture refers to this task.
};

struct ThreadLife : TaskLife {
  std::uint32_t tid = 0;
};

// A process from its fork or exec to its next exec or its exit.
struct ProcessLife : TaskLife {
  std::uint32_t parent_pid = 0;
  etl::Ticks last_seen = etl::kBeforeTrace;
  std::string program;
  std::string command_line;
  bool awaits_program = false;  // The first mapping after an exec is the program.
  bool is_32_bit = false;
  const ProcessLife* forked_from = nullptr;
  etl::Ticks last_mapped = etl::kBeforeTrace;  // Its code stays the same from then on.
  AddressMap<UserCode*> code;  // Its own mappings, and those of its parent's that were hit.
};

// Works out from the rundowns and the rings' records which tasks existed when, and what code they
// had mapped.
class ProcessHistory {
 public:
  // Stands for all the tasks outside the service's pid namespace. No real pid is this high.
  static constexpr TaskId kOutsider = {0x7FFF'FFFE, 0x7FFF'FFFE};

  // Nothing real forks this deep without an exec.
  static constexpr int kDeepestForkChain = 64;

  ProcessHistory(const RawSnapshot& raw, const SnapshotRecords& records, CodeCatalog& catalog);

  // Returns the task that a record on that CPU refers to, and makes sure that the capture describes
  // it. An exiting task has released its ids, so it is found by that CPU's latest exit.
  TaskId Mention(TaskId task, std::uint16_t cpu, etl::Ticks time);

  // Notes the address for naming. Returns false if it is in none of the process's executable
  // mappings.
  bool HitUserCode(std::uint32_t pid, std::uint64_t address, etl::Ticks time);

  // A 32-bit process has other system call numbers than the service.
  bool Is32Bit(std::uint32_t pid, etl::Ticks time);

  const std::deque<ProcessLife>& processes() const { return processes_; }
  const std::deque<ThreadLife>& threads() const { return threads_; }

 private:
  template <typename Life>
  struct Link {
    etl::Ticks begin;
    Life* life;
  };
  template <typename Life>
  using Links = std::unordered_map<std::uint32_t, std::vector<Link<Life>>>;
  struct Exit {
    etl::Ticks begin;
    TaskId task;
  };

  struct Mentioned {
    ThreadLife* thread = nullptr;
    ProcessLife* process = nullptr;
  };

  // A result of HitUserCode, and the time for which it holds.
  struct UserHit {
    std::uint64_t address = 0;
    etl::Ticks from = etl::kAfterTrace;
    etl::Ticks until = etl::kBeforeTrace;
    std::uint32_t pid = 0;
    bool is_code = false;
  };

  static bool FindAndHit(ProcessLife& process, std::uint64_t address, etl::Ticks time);
  void Replay(const PerfRecord& record, std::uint16_t cpu);
  void Observe(const RundownProcess& seen, bool is_last);
  void OnFork(TaskId child, TaskId parent, etl::Ticks time);
  void OnExec(std::uint32_t pid, etl::Ticks time);
  void OnMapping(ByteCursor in, etl::Ticks time);
  ProcessLife& ProcessAt(std::uint32_t pid, etl::Ticks time);
  ThreadLife& ThreadAt(TaskId task, etl::Ticks time);
  ProcessLife& BeginProcess(std::uint32_t pid, etl::Ticks begin);
  ThreadLife& BeginThread(TaskId task, etl::Ticks begin);

  CodeCatalog& catalog_;
  const TracepointReader exit_tracepoint_;
  const etl::Ticks names_complete_from_;
  const etl::Ticks images_complete_from_;
  std::deque<ProcessLife> processes_;
  std::deque<ThreadLife> threads_;
  Links<ProcessLife> by_pid_;
  Links<ThreadLife> by_tid_;
  std::vector<std::vector<Exit>> exits_by_cpu_;
  // This caches tasks, as a storm of switches names the same few again and again.
  std::array<Mentioned, 64> recent_{};
  std::vector<UserHit> recent_hits_ = std::vector<UserHit>(4096);
};

}  // namespace perfrec
