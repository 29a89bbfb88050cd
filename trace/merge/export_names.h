#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <unordered_set>
#include <vector>

#include "trace/etl/kernel_events.h"
#include "trace/etl/perfrec_events.h"
#include "trace/symbols/pe_file.h"

namespace perfrec::etl {

// Names the code that a trace hit after its images' exports, for readers who have no PDB.
class ExportNames {
 public:
  // `file`, which was read from `path`, must be the very file that the image was loaded from.
  void AddImage(const ImageEvent& image, const Path& path, const PeFile& file);

  // Takes the addresses in a sample, stack, DPC, interrupt or system call. The images come first.
  void AddHits(const Record& record) {
    if (!images_.empty()) AddHitsOf(record);
  }

  void Write(Ticks time, EventList& out) const;

 private:
  struct Image {
    Path path;
    PeFile file;
    std::set<std::uint64_t> bases;
  };

  void AddHitsOf(const Record& record);
  void AddHit(std::uint64_t address);

  std::map<ImageKey, Image> images_;
  // The addresses of all processes are mixed. If another process has a different image at one of
  // them, that only adds a name that nobody needs.
  std::unordered_set<std::uint64_t> hits_;
  std::vector<std::uint64_t> recent_hits_ = std::vector<std::uint64_t>(1 << 14);
};

}  // namespace perfrec::etl
