#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "service/backend/perf/convert/time_span.h"
#include "service/backend/perf/snapshot_files.h"
#include "trace/etl/perfrec_events.h"
#include "trace/symbols/linux/kernel_symbols.h"

namespace perfrec {

// One executable part of a file, however many processes map it.
struct UserCode {
  etl::ImageKey key;  // Its path is empty for generated code.
  std::uint64_t inode = 0;
  std::uint64_t file_offset = 0;
  std::uint32_t seen_in_pid = 0;
  // The addresses that events refer to, as offsets into the mapping.
  std::unordered_set<std::uint64_t> hits;
};

// Notes which addresses a capture refers to, and then writes their images and function names.
class CodeCatalog {
 public:
  explicit CodeCatalog(const RawSnapshot& raw);

  const KernelSymbols& kernel() const { return kernel_; }

  UserCode& Intern(const CodeMapping& mapping, std::uint32_t pid);

  void HitKernel(std::uint64_t address) {
    // Most addresses repeat, and this spares them the set.
    std::uint64_t& recent = recent_[(address ^ address >> 12) % recent_.size()];
    if (std::exchange(recent, address) != address) kernel_hits_.insert(address);
  }

  // The tracepoints give a number or a name where ETW has an address.
  std::uint64_t SoftirqRoutine(std::uint32_t vector) {
    if (vector >= softirq_routines_.size()) return FindSoftirqRoutine(vector);
    std::uint64_t& routine = softirq_routines_[vector];
    return routine != 0 ? routine : routine = FindSoftirqRoutine(vector);
  }
  std::uint64_t InterruptRoutine(std::string_view name) { return interrupts_.Routine(name); }
  std::uint64_t SystemCallRoutine(std::int64_t number, bool is_32_bit);

  void WriteKernelImages(const TimeSpan& span, etl::EventList& out) const;
  void WriteFunctions(etl::Ticks time, etl::EventList& out) const;

 private:
  // An image for routines that have no real address. No CPU can map its addresses.
  struct MadeUpImage {
    std::string name;
    std::uint64_t base;
    std::map<std::string, std::uint64_t, std::less<>> routines;

    std::uint64_t Routine(std::string_view routine);
  };

  std::uint64_t FindSoftirqRoutine(std::uint32_t vector);
  void WriteUserFunctions(const UserCode& code, etl::Ticks time, etl::EventList& out) const;

  KernelSymbols kernel_;
  std::string kernel_build_id_;
  std::array<std::uint64_t, 4096> recent_{};
  std::unordered_set<std::uint64_t> kernel_hits_;
  std::array<std::uint64_t, 10> softirq_routines_{};  // The kernel has this many.
  std::unordered_map<std::int64_t, std::uint64_t> system_call_routines_;
  MadeUpImage interrupts_{"[irq]", 0xF000'0000'0000'0000};
  MadeUpImage system_calls_{"[syscall]", 0xF100'0000'0000'0000};
  std::map<std::tuple<std::string, std::uint64_t, std::uint64_t>, UserCode> user_code_;
};

}  // namespace perfrec
