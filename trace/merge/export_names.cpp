#include "trace/merge/export_names.h"

#include <algorithm>

#include "common/base/byte_cursor.h"
#include "common/base/error.h"
#include "trace/etl/io_events.h"
#include "trace/etl/record_edits.h"
#include "trace/symbols/pe_exports.h"

namespace perfrec::etl {
namespace {

std::vector<Function> ExportsIfUnchanged(const Path& path, const PeFile& expected,
                                         std::span<const std::uint64_t> offsets) {
  try {
    const File file(path, File::Mode::kRead);
    return ReadPeFile(file) == expected ? ExportsAt(file, offsets) : std::vector<Function>();
  } catch (const Error&) {
    return {};  // It has gone since it was identified.
  }
}

}  // namespace

void ExportNames::AddImage(const ImageEvent& image, const Path& path, const PeFile& file) {
  auto known = images_.find({image.path, image.checksum});
  if (known == images_.end()) {
    known = images_.emplace(ImageKey{image.path, image.checksum}, Image{path, file}).first;
  }
  known->second.bases.insert(image.base);
}

// Nearly all addresses are repeats, which this small cache catches faster than the set does.
void ExportNames::AddHit(std::uint64_t address) {
  std::uint64_t& recent = recent_hits_[(address ^ address >> 14) & (recent_hits_.size() - 1)];
  if (recent != address) hits_.insert(recent = address);
}

void ExportNames::AddHitsOf(const Record& record) {
  if (const auto sample = DecodeSample(record)) {
    AddHit(sample->address);
  } else if (const auto stack = DecodeStack(record)) {
    for (ByteCursor in(stack->frames); !in.rest().empty();) {
      // A return address counts for the call before it, and the first frame for itself.
      const std::uint64_t address = ReadPointer(in, record);
      AddHit(address - 1);
      AddHit(address);
    }
  } else if (const auto call = DecodeRoutine(record)) {
    AddHit(call->routine);
  } else if (const auto system_call = DecodeSystemCall(record)) {
    if (system_call->hook == hook::kSystemCallEnter) AddHit(system_call->routine);
  }
}

void ExportNames::Write(Ticks time, EventList& out) const {
  std::vector<std::uint64_t> hits(hits_.begin(), hits_.end());
  std::ranges::sort(hits);
  for (const auto& [key, image] : images_) {
    std::vector<std::uint64_t> offsets;
    for (const std::uint64_t base : image.bases) {
      for (auto hit = std::ranges::lower_bound(hits, base);
           hit != hits.end() && *hit - base < image.file.size_of_image; ++hit) {
        offsets.push_back(*hit - base);
      }
    }
    if (offsets.empty()) continue;
    std::ranges::sort(offsets);
    offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
    for (const Function& function : ExportsIfUnchanged(image.path, image.file, offsets)) {
      Encode(time,
             FunctionEvent{key, function.start, function.size, function.name, function.guessed},
             out);
    }
  }
}

}  // namespace perfrec::etl
