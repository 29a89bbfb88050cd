#pragma once

#include <algorithm>
#include <cstddef>

#include "common/base/files.h"

namespace perfrec {

// Gives back the pages of a mapped file as they are read, so that a pass over it holds only a few.
// It does nothing to other memory.
class PagesRead {
 public:
  explicit PagesRead(Bytes file = {}) : file_(file) {}

  // Call it once `part` has been read. One that lies outside the file doesn't count.
  void Add(Bytes part) {
    if (std::less()(part.data(), file_.data()) ||
        !std::less()(part.data(), file_.data() + file_.size())) {
      return;
    }
    const std::size_t offset = part.data() - file_.data();
    first_ = std::min(first_, offset);
    end_ = std::max(end_, offset + part.size());
    if ((held_ += part.size()) >= kMostHeld) Release();
  }

  void Release() {
    if (held_ > 0) MappedFile::ReleasePages(file_.subspan(first_, end_ - first_));
    *this = PagesRead(file_);
  }

 private:
  static constexpr std::size_t kMostHeld = 8 << 20;

  Bytes file_;
  std::size_t first_ = file_.size();
  std::size_t end_ = 0;
  std::size_t held_ = 0;
};

}  // namespace perfrec
