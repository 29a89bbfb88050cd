#pragma once

#include <array>
#include <memory>
#include <optional>

#include "common/model/kernel_flags.h"
#include "service/backend/perf/packed/format.h"

namespace perfrec {

// Where some eBPF programs keep each CPU's longest softirq and interrupt handler. It may outlive
// them.
struct LongestHandlers {
  KernelFlags flags = 0;  // These are timed.
  std::shared_ptr<PackedCpu> cpus;
  std::uint32_t cpu_count = 0;

  // Returns the nanoseconds of the longest of each since the last call, the softirq first.
  std::array<__u64, 2> Take() const;
};

// The ring's programs time every handler anyway, and a second pair would double their cost. So
// they offer what they see to the probe, for as long as this lives.
class HandlersOffer {
 public:
  explicit HandlersOffer(LongestHandlers handlers);
  HandlersOffer(const HandlersOffer&) = delete;
  ~HandlersOffer();

  // Returns an offer that covers these flags, if there is one.
  static std::optional<LongestHandlers> For(KernelFlags flags);

 private:
  const LongestHandlers handlers_;
};

}  // namespace perfrec
