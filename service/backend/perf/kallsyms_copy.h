#pragma once

#include <span>
#include <string>

#include "trace/symbols/linux/kernel_symbols.h"

namespace perfrec {

// Whether /proc/kallsyms gives this process real addresses.
bool KernelAddressesAreVisible();

// The text of /proc/kallsyms, which costs the kernel more to make than a snapshot's whole ring. So
// this keeps it, compressed, until a module or an eBPF program comes or goes.
class KallsymsCopy {
 public:
  std::string Text(std::span<const BpfFunction> bpf_functions);

 private:
  std::string code_loaded_;
  std::string compressed_;
  std::size_t size_ = 0;
};

}  // namespace perfrec
