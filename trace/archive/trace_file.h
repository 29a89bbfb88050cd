#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/base/files.h"

namespace perfrec::etl {

// Returns the path without the "#7" that may follow the name of an archive.
Path FileIn(const Path& path);

// The bytes of an ETL file, which is mapped, or else unpacked from an archive. Of several traces it
// takes the kernel's, merged with those that were recorded beside it, and says so in warnings().
// "case.zip#7" chooses capture 7 of a bundle, and "case.7z#a.etl" chooses that file alone.
class TraceFile {
 public:
  explicit TraceFile(const Path& path);

  Bytes bytes() const { return bytes_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  MappedFile mapped_;
  std::shared_ptr<const std::string> unpacked_;
  Bytes bytes_;
  std::vector<std::string> warnings_;
};

}  // namespace perfrec::etl
