#pragma once

// What the eBPF programs write, in the C that they and the service both read.

#include <linux/types.h>

// A ring is a circle of blocks, and each block can be read without the ones before it.
enum { kPackedBlockBytes = 4096 };

// A switch names the task that goes out. Its long form is four words: kSwitchIsLong with the
// thread's id, the process's id, and the time. Its short form is one: kSwitchIsShort, the slot of a
// task that the block has named, and the nanoseconds since the switch before.
// The long form also has the state in which a task blocks. In the short form, a task that blocks
// has the state that its slot has.
enum {
  kSwitchIsShort = 1 << 30,
  kSwitchIsLong = 1 << 29,  // This bit has that meaning only if kSwitchIsShort is clear.
  kSwitchPreemptedShift = 31,
  kSwitchSlotShift = 24,
  kSwitchStateShift = 22,  // No thread's id has more bits.
  kSwitchStateMask = 0x3F << kSwitchStateShift,
  kSwitchSlots = 64,  // A task's slot is its thread's id, modulo this.
  kLongSwitchBytes = 16,
  kLastSwitchAt = kPackedBlockBytes - kLongSwitchBytes,
};

// The bits of a switch's state. The first four are those of the kernel's own.
enum {
  kTaskInterruptible = 1,
  kTaskUninterruptible = 2,
  kTaskStopped = 4,
  kTaskTraced = 8,
  kTaskDead = 16,
  kTaskNoLoad = 32,  // With kTaskUninterruptible, it marks a kernel thread that waits for work.
};

// A softirq or an interrupt handler that has returned.
struct PackedInterrupt {
  __u64 end;  // It is 0 in an unused record.
  __u64 nanoseconds : 40;
  __u64 vector : 22;
  __u64 is_hard : 1;
  __u64 claimed : 1;
};

struct PackedCpu {
  __u64 written;  // The number of bytes ever written.
  __u32 first_block;
  __u32 blocks;  // 0 for a CPU that has no ring.
  __u64 handler_began[2];
  __u64 longest_handler[2];  // In nanoseconds, since the service last took it.
  __u64 last_switch;
  __u64 slots_in_use;
  __u64 tasks[kSwitchSlots];
  __u8 apart_from_next_cpu[64];
};
