// Writes context switches and interrupts into rings that overwrite themselves. It reads no kernel
// structure, and so needs neither BTF nor a build for each kernel.

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "service/backend/perf/packed/format.h"

// The service sets the sizes of both maps.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct PackedCpu));
  __uint(map_flags, BPF_F_MMAPABLE);
} perfrec_cpus SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, kPackedBlockBytes);
} perfrec_blocks SEC(".maps");

static __always_inline struct PackedCpu* ThisCpu(void) {
  const __u32 number = bpf_get_smp_processor_id();
  struct PackedCpu* cpu = bpf_map_lookup_elem(&perfrec_cpus, &number);
  return cpu && cpu->blocks ? cpu : 0;
}

static __always_inline char* BlockAt(const struct PackedCpu* cpu, __u64 position) {
  const __u32 index = cpu->first_block + position / kPackedBlockBytes % cpu->blocks;
  return bpf_map_lookup_elem(&perfrec_blocks, &index);
}

// Interrupts are off here, so no other program can write in between.
SEC("raw_tp/sched_switch")
int OnSwitch(const struct bpf_raw_tracepoint_args* event) {
  struct PackedCpu* cpu = ThisCpu();
  if (!cpu) return 0;
  const __u64 now = bpf_ktime_get_ns();
  const __u64 task = bpf_get_current_pid_tgid();
  __u64 position = cpu->written;
  char* block = BlockAt(cpu, position);
  __u64 at = position % kPackedBlockBytes;
  barrier_var(at);  // Without this the compiler checks a copy, and the verifier sees no bound.
  if (!block || at > kLastSwitchAt) return 0;

  __u32* words = (__u32*)(block + at);
  const __u64 was_interrupted = event->args[0];
  const __u64 state = event->args[3];  // 0 for a task that could go on.
  const __u32 preempted = (__u32)(was_interrupted || state == 0) << kSwitchPreemptedShift;
  const __u32 slot = task % kSwitchSlots;
  const __u64 slots_in_use = at == 0 ? 0 : cpu->slots_in_use;
  const __u64 elapsed = now - cpu->last_switch;
  // The kernel's TASK_DEAD is 0x80, and its TASK_NOLOAD is 0x400.
  const __u32 bits = (state & 0xF) | (state >> 3 & kTaskDead) | (state >> 5 & kTaskNoLoad);
  const __u64 named = task | bits << kSwitchStateShift;
  const __u64 ignored = preempted ? kSwitchStateMask : 0;
  if ((slots_in_use >> slot & 1) && ((cpu->tasks[slot] ^ named) & ~ignored) == 0 &&
      elapsed >> kSwitchSlotShift == 0) {
    words[0] = preempted | kSwitchIsShort | slot << kSwitchSlotShift | elapsed;
    position += sizeof *words;
  } else {
    words[0] = preempted | kSwitchIsLong | (__u32)named;
    words[1] = task >> 32;
    words[2] = now;
    words[3] = now >> 32;
    cpu->tasks[slot] = named;
    cpu->slots_in_use = slots_in_use | 1ULL << slot;
    position += kLongSwitchBytes;
  }
  if (position % kPackedBlockBytes > kLastSwitchAt) position += -position % kPackedBlockBytes;
  cpu->last_switch = now;
  barrier();
  cpu->written = position;
  return 0;
}

static __always_inline int EnterHandler(int is_hard) {
  struct PackedCpu* cpu = ThisCpu();
  if (cpu) cpu->handler_began[is_hard] = bpf_ktime_get_ns();
  return 0;
}

static __always_inline int ExitHandler(int is_hard, __u32 vector, int claimed) {
  struct PackedCpu* cpu = ThisCpu();
  if (!cpu || !cpu->handler_began[is_hard]) return 0;
  const __u64 now = bpf_ktime_get_ns();
  const __u64 took = now - cpu->handler_began[is_hard];
  const struct PackedInterrupt record = {now, took, vector, is_hard, claimed};
  if (took > cpu->longest_handler[is_hard]) cpu->longest_handler[is_hard] = took;
  cpu->handler_began[is_hard] = 0;
  // The addition is atomic, since an interrupt can come in the middle of a softirq's record.
  const __u64 position = __sync_fetch_and_add(&cpu->written, sizeof record);
  char* block = BlockAt(cpu, position);
  if (block)
    *(struct PackedInterrupt*)(block + (position & (kPackedBlockBytes - sizeof record))) = record;
  return 0;
}

SEC("raw_tp/softirq_entry")
int OnSoftirqEntry(void) { return EnterHandler(0); }

SEC("raw_tp/softirq_exit")
int OnSoftirqExit(const struct bpf_raw_tracepoint_args* event) {
  return ExitHandler(0, event->args[0], 1);
}

SEC("raw_tp/irq_handler_entry")
int OnIrqEntry(void) { return EnterHandler(1); }

SEC("raw_tp/irq_handler_exit")
int OnIrqExit(const struct bpf_raw_tracepoint_args* event) {
  return ExitHandler(1, event->args[0], (int)event->args[2] != 0);
}
