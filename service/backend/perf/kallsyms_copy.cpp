#include "service/backend/perf/kallsyms_copy.h"

#include <zstd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/base/units.h"

namespace perfrec {
namespace {

constexpr const char* kKallsyms = "/proc/kallsyms";

// A module's line has its name, size, count of users, users, state and address.
std::string DescribeLoadedCode(std::span<const BpfFunction> bpf_functions) {
  std::string code;
  // A time of loading is worked out from two clocks, so its last digits vary.
  for (const auto& [address, size, loaded_ns] : bpf_functions) {
    code += fmt::format("{} {} {}\n", address, size, loaded_ns / 100'000'000);
  }
  if (!Exists("/proc/modules")) return code;
  for (const std::string& line : Split(ReadFile("/proc/modules", kGiB), '\n')) {
    std::vector<std::string> words = Split(line, ' ');
    if (words.size() > 2) words.erase(words.begin() + 2);
    code += Join(words, " ");
  }
  return code;
}

}  // namespace

bool KernelAddressesAreVisible() {
  try {
    std::string start(64 * kKiB, '\0');
    start.resize(
        File(kKallsyms, File::Mode::kRead).ReadAt(0, std::as_writable_bytes(std::span(start))));
    return !KernelSymbols(start).images().empty();
  } catch (const Error&) {
    return false;
  }
}

std::string KallsymsCopy::Text(std::span<const BpfFunction> bpf_functions) {
  const std::string code_loaded =
      fmt::format("{} {}", KernelAddressesAreVisible(), DescribeLoadedCode(bpf_functions));
  if (code_loaded == code_loaded_) {
    std::string text(size_, '\0');
    if (ZSTD_decompress(text.data(), size_, compressed_.data(), compressed_.size()) == size_) {
      return text;
    }
  }
  std::string text = ReadFile(kKallsyms, kGiB);
  std::string compressed(ZSTD_compressBound(text.size()), '\0');
  const std::size_t size =
      ZSTD_compress(compressed.data(), compressed.size(), text.data(), text.size(), 1);
  if (ZSTD_isError(size) != 0) return text;
  compressed_ = compressed.substr(0, size);
  size_ = text.size();
  code_loaded_ = code_loaded;
  return text;
}

}  // namespace perfrec
