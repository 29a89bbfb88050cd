#include <algorithm>
#include <functional>
#include <map>
#include <mutex>

#include "common/base/files.h"

namespace perfrec {
namespace {

// Releasing any other memory would lose its contents, so readers of plain bytes have to ask here.
struct Mappings {
  std::mutex mutex;
  std::map<const std::byte*, std::size_t, std::greater<>> sizes;
};

// It is never destroyed, since a static object may hold a MappedFile.
Mappings& TheMappings() {
  static Mappings* const kMappings = new Mappings;
  return *kMappings;
}

}  // namespace

MappedFile::MappedFile(const Path& path) {
  const File file(path, File::Mode::kRead);
  size_ = file.Size();
  if (size_ == 0) return;
  data_.reset(Map(file, size_), [size = size_](const std::byte* data) {
    std::unique_lock lock(TheMappings().mutex);
    TheMappings().sizes.erase(data);
    lock.unlock();
    Unmap({data, size});
  });
  const std::scoped_lock lock(TheMappings().mutex);
  TheMappings().sizes[data_.get()] = size_;
}

void MappedFile::ReleasePages(Bytes part) {
  // One fault may bring in the pages around it, up to this many bytes.
  constexpr std::size_t kLargestPage = 2 << 20;
  std::unique_lock lock(TheMappings().mutex);
  const auto mapping = TheMappings().sizes.lower_bound(part.data());
  if (mapping == TheMappings().sizes.end()) return;
  const auto [data, size] = *mapping;
  lock.unlock();
  if (!std::less()(part.data(), data + size)) return;
  const std::size_t offset = part.data() - data;
  const std::size_t first = offset - offset % kLargestPage;
  Release({data + first, std::min(offset + part.size(), size) - first});
}

}  // namespace perfrec
