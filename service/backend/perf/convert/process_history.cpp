#include "service/backend/perf/convert/process_history.h"

#include <algorithm>

namespace perfrec {
namespace {

constexpr std::uint32_t kReleasedId = 0xFFFF'FFFF;

// The layout of PERF_RECORD_FORK and PERF_RECORD_EXIT.
struct TaskRecord {
  std::uint32_t pid;
  std::uint32_t parent_pid;
  std::uint32_t tid;
  std::uint32_t parent_tid;
};

// The kernel maps the vDSO into every process, near the top of its address space.
bool Shows32Bits(const CodeMapping& mapping) {
  return mapping.path == "[vdso]" && mapping.start <= UINT32_MAX;
}

// Starts a life in its place in time, and ends the one before it.
template <typename Life, typename Links>
Life& Begin(std::deque<Life>& lives, Links& links, std::uint32_t pid, etl::Ticks begin) {
  Life& life = lives.emplace_back();
  life.pid = pid;
  life.begin = begin;
  const auto place = links.insert(
      std::ranges::upper_bound(links, begin, {}, &Links::value_type::begin), {begin, &life});
  if (place != links.begin() && begin != etl::kBeforeTrace) {
    etl::Ticks& earlier_end = std::prev(place)->life->end;
    earlier_end = std::min(earlier_end, begin - 1);
  }
  if (std::next(place) != links.end()) life.end = std::next(place)->begin - 1;
  return life;
}

}  // namespace

ProcessHistory::ProcessHistory(const RawSnapshot& raw, const SnapshotRecords& records,
                               CodeCatalog& catalog)
    : catalog_(catalog),
      exit_tracepoint_(raw.machine, tracepoint::kProcessExit),
      names_complete_from_(records.CompleteFrom(Lane::kNames)),
      images_complete_from_(records.CompleteFrom(Lane::kImages)),
      exits_by_cpu_(records.cpus()) {
  ProcessAt(0, 0).comm = "Idle";
  ProcessAt(kOutsider.pid, 0).comm = "(other pid namespace)";
  const auto merged = records.Merged({Lane::kNames, Lane::kImages});
  auto next = merged.begin();
  const auto replay_until = [&](etl::Ticks time) {
    for (; next != merged.end() && next->first.time < time; ++next) {
      Replay(next->first, next->second);
    }
  };
  for (const auto* rundown : {&raw.earlier_rundown, &raw.rundown}) {
    for (const RundownProcess& seen : *rundown) {
      replay_until(seen.time);
      Observe(seen, rundown == &raw.rundown);
    }
  }
  replay_until(etl::kAfterTrace);
}

ProcessLife& ProcessHistory::BeginProcess(std::uint32_t pid, etl::Ticks begin) {
  ProcessLife& process = Begin(processes_, by_pid_[pid], pid, begin);
  process.last_seen = begin;
  return process;
}

ThreadLife& ProcessHistory::BeginThread(TaskId task, etl::Ticks begin) {
  ThreadLife& thread = Begin(threads_, by_tid_[task.tid], task.pid, begin);
  thread.tid = task.tid;
  return thread;
}

ProcessLife& ProcessHistory::ProcessAt(std::uint32_t pid, etl::Ticks time) {
  const auto* const link = LatestAt(by_pid_[pid], time);
  return link != nullptr ? *link->life : BeginProcess(pid, etl::kBeforeTrace);
}

ThreadLife& ProcessHistory::ThreadAt(TaskId task, etl::Ticks time) {
  const auto* const link = LatestAt(by_tid_[task.tid], time);
  if (link == nullptr) return BeginThread(task, etl::kBeforeTrace);
  return link->life->pid == task.pid ? *link->life : BeginThread(task, time);
}

void ProcessHistory::Replay(const PerfRecord& record, std::uint16_t cpu) {
  const etl::Ticks time = record.time;
  ByteCursor in(record.body);
  // Pid 0 is any task outside the namespace, and -1 an exiting task that has released its pid.
  const auto pid =
      record.type == PERF_RECORD_SAMPLE ? record.task.pid : LoadAt<std::uint32_t>(record.body, 0);
  if (pid == 0 || pid == kReleasedId) return;

  if (record.type == PERF_RECORD_FORK) {
    const auto fork = in.Read<TaskRecord>();
    OnFork({fork.pid, fork.tid}, {fork.parent_pid, fork.parent_tid}, time);
  } else if (record.type == PERF_RECORD_EXIT) {
    const TaskId task{pid, in.Read<TaskRecord>().tid};
    ThreadAt(task, time).end = time;
    if (task.tid == pid) ProcessAt(pid, time).end = time;
    exits_by_cpu_[cpu].push_back({time, task});
  } else if (record.type == PERF_RECORD_COMM) {
    const auto task = in.Read<TaskId>();
    if ((record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) OnExec(pid, time);
    const std::string& comm = ThreadAt(task, time).comm = AsText(in.TakeTerminated<char>());
    if (task.tid == pid) ProcessAt(pid, time).comm = comm;
  } else if (record.type == PERF_RECORD_MMAP2) {
    OnMapping(in, time);
  } else if (exit_tracepoint_.Matches(record) && record.task.tid == pid) {
    ProcessAt(pid, time).comm =
        TracepointReader::FixedText(record, exit_tracepoint_.OffsetOf("comm"));
  }
}

void ProcessHistory::OnFork(TaskId child, TaskId parent, etl::Ticks time) {
  // Where the child's exec may have been overwritten, its parent's name could be a false
  // accusation.
  const bool inherits = parent.pid != 0 && time >= names_complete_from_;
  ThreadLife& thread = BeginThread(child, time);
  if (inherits) thread.comm = ThreadAt(parent, time).comm;
  if (child.pid != child.tid) return;
  ProcessLife& process = BeginProcess(child.pid, time);
  process.parent_pid = parent.pid;
  process.comm = thread.comm;
  if (inherits) process.forked_from = &ProcessAt(parent.pid, time);
}

void ProcessHistory::OnExec(std::uint32_t pid, etl::Ticks time) {
  const std::uint32_t parent_pid = ProcessAt(pid, time).parent_pid;
  ProcessLife& process = BeginProcess(pid, time);
  process.parent_pid = parent_pid;
  process.awaits_program = time >= images_complete_from_;
  BeginThread({pid, pid}, time);
}

void ProcessHistory::OnMapping(ByteCursor in, etl::Ticks time) {
  const std::uint32_t pid = in.Read<TaskId>().pid;
  CodeMapping mapping;
  mapping.start = in.Read<std::uint64_t>();
  mapping.size = in.Read<std::uint64_t>();
  const auto file_offset = in.Read<std::uint64_t>();
  in.Skip(8);  // Device.
  mapping.inode = in.Read<std::uint64_t>();
  in.Skip(16);  // Generation, protection, flags.
  mapping.path = CodePath(AsText(in.TakeTerminated<char>()));
  if (mapping.inode != 0) mapping.file_offset = file_offset;

  ProcessLife& process = ProcessAt(pid, time);
  process.code.Add({mapping.start, mapping.size, time, &catalog_.Intern(mapping, pid)});
  process.last_mapped = std::max(process.last_mapped, time);
  process.is_32_bit |= Shows32Bits(mapping);
  if (mapping.inode != 0 && std::exchange(process.awaits_program, false)) {
    process.program = mapping.path;
  }
}

void ProcessHistory::Observe(const RundownProcess& seen, bool is_last) {
  ProcessLife* process = &ProcessAt(seen.pid, seen.time);
  if (seen.is_stuck) {
    if (process->comm.empty()) process->comm = seen.comm;
    process->in_last_rundown = is_last;
    return;
  }
  // Records are exact, and a rundown is not. It overrules them only where some may have been lost.
  const bool differs =
      process->end < seen.time || (!process->program.empty() && process->program != seen.program);
  if (differs && process->last_seen < names_complete_from_) {
    const etl::Ticks known_until = process->end < seen.time ? process->end : process->last_seen;
    process = &BeginProcess(seen.pid, known_until + 1);
  }
  process->last_seen = seen.time;
  process->in_last_rundown = is_last;
  process->parent_pid = seen.parent_pid;
  process->comm = seen.comm;
  process->command_line = seen.command_line;
  if (process->program.empty()) process->program = seen.program;

  std::vector<AddressMap<UserCode*>::Entry> missing;
  for (const CodeMapping& mapping : seen.mappings) {
    process->is_32_bit |= Shows32Bits(mapping);
    UserCode& code = catalog_.Intern(mapping, seen.pid);
    const auto* const known = process->code.Find(mapping.start, seen.time);
    if (known == nullptr || known->value != &code) {
      missing.push_back({mapping.start, mapping.size,
                         known == nullptr ? process->begin : known->begin + 1, &code});
    }
  }
  for (const auto& entry : missing) {
    process->code.Add(entry);
    process->last_mapped = std::max(process->last_mapped, entry.begin);
  }
  for (const auto& [tid, comm] : seen.threads) {
    ThreadLife& thread = ThreadAt({seen.pid, tid}, seen.time);
    thread.comm = comm;
    thread.in_last_rundown = is_last;
  }
}

TaskId ProcessHistory::Mention(TaskId task, std::uint16_t cpu, etl::Ticks time) {
  if (task.tid == kReleasedId || task.pid == kReleasedId) {
    const Exit* const exit = LatestAt(exits_by_cpu_[cpu], time);
    if (exit == nullptr) return {kReleasedId, kReleasedId};
    task = exit->task;
  }
  if (task.tid == 0) return task;
  Mentioned& recent = recent_[task.tid % recent_.size()];
  const auto covers = [time](const TaskLife* life) {
    return life->begin <= time && time <= life->end;
  };
  if (recent.thread == nullptr || recent.thread->tid != task.tid ||
      recent.thread->pid != task.pid || !covers(recent.thread) || !covers(recent.process)) {
    recent = {&ThreadAt(task, time), &ProcessAt(task.pid, time)};
    recent.thread->mentioned = recent.process->mentioned = true;
  }
  return task;
}

bool ProcessHistory::Is32Bit(std::uint32_t pid, etl::Ticks time) {
  const ProcessLife* process = &ProcessAt(pid, time);
  for (int depth = 0; process != nullptr && depth < kDeepestForkChain; ++depth) {
    if (process->is_32_bit) return true;
    process = process->forked_from;
  }
  return false;
}

bool ProcessHistory::HitUserCode(std::uint32_t pid, std::uint64_t address, etl::Ticks time) {
  UserHit& hit = recent_hits_[(address ^ address >> 12 ^ pid) % recent_hits_.size()];
  if (hit.address != address || hit.pid != pid || time < hit.from || time > hit.until) {
    ProcessLife& process = ProcessAt(pid, time);
    const bool is_settled = time >= process.last_mapped && time <= process.end;
    hit = {address, is_settled ? std::max(process.begin, process.last_mapped) : time,
           is_settled ? process.end : time, pid, FindAndHit(process, address, time)};
  }
  return hit.is_code;
}

bool ProcessHistory::FindAndHit(ProcessLife& process, std::uint64_t address, etl::Ticks time) {
  const ProcessLife* owner = &process;
  for (int depth = 0; owner != nullptr && depth < kDeepestForkChain; ++depth) {
    if (const auto* const entry = owner->code.Find(address, time)) {
      if (!entry->value->key.path.empty()) entry->value->hits.insert(address - entry->base);
      if (owner != &process) {
        process.code.Add({entry->base, entry->size, process.begin, entry->value});
      }
      return true;
    }
    time = owner->begin;  // A child has what its parent had at the fork.
    owner = owner->forked_from;
  }
  return false;
}

}  // namespace perfrec
