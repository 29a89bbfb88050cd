#include "service/backend/perf/convert/code_catalog.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "service/backend/perf/system_calls.h"
#include "trace/etl/kernel_events.h"
#include "trace/symbols/linux/elf_file.h"

namespace perfrec {
namespace {

constexpr std::uint64_t kRoutineSize = 16;

// The handlers are listed by vector. Where kernels differ, the newer name comes first.
constexpr auto kSoftirqHandlers = std::to_array<std::string_view>(
    {"tasklet_hi_action", "run_timer_softirq", "net_tx_action", "net_rx_action", "blk_done_softirq",
     "irq_poll_softirq", "tasklet_action", "sched_balance_softirq run_rebalance_domains",
     "hrtimer_run_softirq", "rcu_core_si rcu_process_callbacks"});

// The path may name another file by now, or be one inside a container.
Descriptor OpenIfSameFile(const UserCode& code) {
  if (!code.key.path.starts_with('/')) return Descriptor();
  for (const std::string& root : {std::string(), fmt::format("/proc/{}/root", code.seen_in_pid)}) {
    // O_PATH opens nothing, so a device that was put in the file's place sees no open.
    const Descriptor place(open((root + code.key.path).c_str(), O_PATH | O_CLOEXEC));
    struct stat status{};
    if (place && fstat(place.get(), &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_ino == code.inode) {
      return Descriptor(open(fmt::format("/proc/self/fd/{}", place.get()).c_str(),
                             O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    }
  }
  return Descriptor();
}

// It only has to tell apart the images that share a path.
std::uint32_t ChecksumOf(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::uint32_t>((a * 0x9E37'79B9'7F4A'7C15 + b * 0xC2B2'AE3D'27D4'EB4F) >> 32);
}

etl::ImageKey KeyOf(const KernelSymbols::Image& image) {
  return {image.name, ChecksumOf(image.base, image.size)};
}

}  // namespace

CodeCatalog::CodeCatalog(const RawSnapshot& raw)
    : kernel_(raw.kallsyms, raw.machine.bpf_functions),
      kernel_build_id_(raw.machine.kernel_build_id) {}

UserCode& CodeCatalog::Intern(const CodeMapping& mapping, std::uint32_t pid) {
  UserCode& code = user_code_[{mapping.path, mapping.inode, mapping.file_offset}];
  code.key = {mapping.path, ChecksumOf(mapping.inode, mapping.file_offset)};
  code.inode = mapping.inode;
  code.file_offset = mapping.file_offset;
  code.seen_in_pid = pid;
  return code;
}

std::uint64_t CodeCatalog::FindSoftirqRoutine(std::uint32_t vector) {
  if (vector >= kSoftirqHandlers.size()) return InterruptRoutine(fmt::format("softirq {}", vector));
  const std::vector<std::string> names = Split(kSoftirqHandlers[vector], ' ');
  for (const std::string& name : names) {
    if (const std::optional<Function> handler = kernel_.FunctionNamed(name)) {
      HitKernel(handler->start);
      return handler->start;
    }
  }
  return InterruptRoutine(names.front());
}

std::uint64_t CodeCatalog::SystemCallRoutine(std::int64_t number, bool is_32_bit) {
  if (is_32_bit) return system_calls_.Routine(fmt::format("32-bit syscall {}", number));
  std::uint64_t& routine = system_call_routines_[number];
  if (routine == 0) routine = system_calls_.Routine(SystemCallName(number));
  return routine;
}

std::uint64_t CodeCatalog::MadeUpImage::Routine(std::string_view routine) {
  if (const auto known = routines.find(routine); known != routines.end()) return known->second;
  return routines.emplace(routine, base + kRoutineSize * routines.size()).first->second;
}

void CodeCatalog::WriteKernelImages(const TimeSpan& span, etl::EventList& out) const {
  const auto write = [&](const etl::ImageKey& key, std::uint64_t base, std::uint64_t size,
                         etl::Ticks loaded) {
    if (loaded > span.end) return;
    etl::ImageEvent image{std::max(loaded, span.start),
                          loaded > span.start ? etl::Phase::kStart : etl::Phase::kStartRundown,
                          0,
                          base,
                          size,
                          key.checksum,
                          0,
                          key.path};
    Encode(image, out);
    image.time = span.end;
    image.phase = etl::Phase::kEndRundown;
    Encode(image, out);
  };
  for (const KernelSymbols::Image& image : kernel_.images()) {
    write(KeyOf(image), image.base, image.size, image.loaded_ns.value_or(span.start));
  }
  for (const MadeUpImage* image : {&interrupts_, &system_calls_}) {
    if (image->routines.empty()) continue;
    write({image->name}, image->base, kRoutineSize * image->routines.size(), span.start);
  }
}

void CodeCatalog::WriteFunctions(etl::Ticks time, etl::EventList& out) const {
  std::set<std::uint64_t> written;
  for (const std::uint64_t address : std::set(kernel_hits_.begin(), kernel_hits_.end())) {
    const std::optional<Function> function = kernel_.FunctionAt(address);
    if (!function || !written.insert(function->start).second) continue;
    const KernelSymbols::Image& image = *kernel_.ImageAt(address);
    Encode(time,
           etl::FunctionEvent{KeyOf(image), function->start - image.base, function->size,
                              function->name},
           out);
  }
  for (const KernelSymbols::Image& image : kernel_.images()) {
    if (image.name == "vmlinux") {
      Encode(time, etl::ElfImageEvent{KeyOf(image), kernel_build_id_, 0}, out);
    }
  }
  for (const MadeUpImage* image : {&interrupts_, &system_calls_}) {
    for (const auto& [name, routine] : image->routines) {
      Encode(time, etl::FunctionEvent{{image->name}, routine - image->base, kRoutineSize, name},
             out);
    }
  }
  for (const auto& [identity, code] : user_code_) {
    if (!code.hits.empty()) WriteUserFunctions(code, time, out);
  }
}

void CodeCatalog::WriteUserFunctions(const UserCode& code, etl::Ticks time,
                                     etl::EventList& out) const {
  const Descriptor file = OpenIfSameFile(code);
  if (!file) return;
  std::vector<std::uint64_t> offsets;
  for (const std::uint64_t hit : code.hits) offsets.push_back(code.file_offset + hit);
  std::ranges::sort(offsets);
  const ElfDetails details = ReadElfDetails(file, offsets);
  Encode(time, etl::ElfImageEvent{code.key, details.build_id, code.file_offset}, out);
  for (const Function& function : details.functions) {
    if (function.start < code.file_offset) continue;
    Encode(time,
           etl::FunctionEvent{code.key, function.start - code.file_offset, function.size,
                              function.name},
           out);
  }
}

}  // namespace perfrec
