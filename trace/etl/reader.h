#pragma once

#include <string>
#include <vector>

#include "common/base/pages_read.h"
#include "trace/etl/damage.h"
#include "trace/etl/log_header.h"
#include "trace/etl/record.h"

namespace perfrec::etl {

// Walks the records of an ETL file in file order, which is not time order. It skips what is damaged
// or cut off and says so in Warnings(). Of a mapped file, it gives back the pages that it has read.
class Reader {
 public:
  // Throws unless `file` begins with a log header. The bytes must outlive the reader.
  explicit Reader(Bytes file) : Reader(file, file.size()) {}

  // Reads a file in pieces. `front` is the first piece, and Revisit() takes the others.
  Reader(Bytes front, std::uint64_t file_size);

  const LogHeader& header() const { return header_; }

  // Returns the next record, beginning with the log header, or null at the end.
  const Record* Next();

  // The buffer that holds the latest record, as it is stored.
  Bytes buffer() const { return buffer_; }

  // Makes Next() read only that buffer. Records at its front that have no time get `time`.
  void Revisit(Bytes buffer, Ticks time);

  // The same for some of the records of a buffer that is not compressed.
  void RevisitRecords(Bytes records, Ticks time);

  // These two let other threads do the reading. The first passes over the next buffers, which have
  // about `size` bytes of records, and has `part` revisit them; it returns false if none is left.
  // The second takes in what `part` has found, and may run at the same time as the first.
  bool HandOn(std::size_t size, Reader& part, Ticks time);
  void TakeBack(Reader& part);
  Bytes handed() const { return handed_; }  // The buffers of a part, as they are stored.

  // Both are complete once Next() has returned null.
  Damage damage() const;
  std::vector<std::string> Warnings() const;

 private:
  bool NextBuffer();
  Bytes TakeStored();
  void CountExpansion(std::uint64_t bytes);
  Bytes Expand(Bytes compressed, std::size_t size);

  Bytes unread_;
  Bytes buffer_;
  Bytes records_;  // What is left of the current buffer.
  Record record_;
  LogHeader header_;
  std::vector<std::byte> expanded_;
  PagesRead pages_;
  Bytes visited_;  // These bytes are being read, and their pages are given back afterwards.
  Bytes handed_;
  std::uint64_t expansion_limit_;
  std::uint64_t expansion_ = 0;
  std::uint64_t buffers_ = 0;
  std::uint64_t damaged_buffers_ = 0;
  bool cut_off_ = false;
};

}  // namespace perfrec::etl
