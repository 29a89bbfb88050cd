#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "common/base/bytes.h"

// File operations, whose Errors name the file. On Linux a new file is private, and on Windows it
// inherits its folder's ACL.
namespace perfrec {

using Path = std::filesystem::path;

Path PathFromUtf8(std::string_view text);
std::string ToUtf8(const Path& path);

[[noreturn]] void FailOnFile(std::string_view action, const Path& path, std::error_code error);

// A disk quota that is used up counts as a full disk too.
bool MeansFullDisk(std::error_code error);

// These stand in for the forms of std::filesystem that throw, which `catch (const Error&)` would
// miss. scripts/lint refuses those.
bool Exists(const Path& path);
std::uint64_t FileSize(const Path& path);
std::uint64_t FreeSpace(const Path& folder);
Path Absolute(const Path& path);
std::vector<Path> ListFolder(const Path& folder);  // Sorted, and empty if the folder is missing.

class File {
 public:
  enum class Mode : std::uint8_t {
    kRead,
    kReplace,  // Created, or emptied.
    kUpdate,   // Created, or kept as it is.
  };

  File(const Path& path, Mode mode);
  File(File&&) noexcept;
  File& operator=(File&&) noexcept;
  ~File();

  const Path& path() const { return path_; }
  std::uint64_t Size() const;

  // Fills `buffer` unless the file ends first, and returns the bytes read.
  std::size_t ReadAt(std::uint64_t offset, std::span<std::byte> buffer) const;
  void WriteAt(std::uint64_t offset, Bytes bytes);

  // Writes that end past the limit are left out, and count only towards size_wanted(). So a file
  // that doesn't fit can be measured without filling the disk.
  void LimitSize(std::uint64_t limit) { size_limit_ = limit; }
  std::uint64_t size_wanted() const { return size_wanted_; }

  // Lets the disk begin on what was written, so that Sync has less to wait for.
  void StartSync();
  // For a large file that is written in order: call it after each write, with that write's place.
  // It waits as needed to keep the disk's backlog short, as other programs' writes queue behind it.
  void SyncBehind(std::uint64_t offset, std::size_t size);
  void Sync();

  // Takes the lock unless another File holds it. The lock lasts until this File closes.
  bool TryLock();

 private:
  friend class MappedFile;
  struct Handle;
  static constexpr std::uint64_t kLongestBacklog = 32 << 20;
  void Write(std::uint64_t offset, Bytes bytes);

  Path path_;
  std::unique_ptr<Handle> handle_;
  std::optional<std::uint64_t> size_limit_;
  std::uint64_t size_wanted_ = 0;
};

class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  Bytes bytes() const { return {data_.get(), size_}; }

  // If `part` lies in a MappedFile, takes its pages out of the working set. They stay readable.
  static void ReleasePages(Bytes part);

 private:
  static const std::byte* Map(const File& file, std::size_t size);
  static void Unmap(Bytes whole);
  static void Release(Bytes pages);

  std::shared_ptr<const std::byte> data_;
  std::size_t size_ = 0;
};

// Refuses a file of more than `limit` bytes.
std::string ReadFile(const Path& path, std::uint64_t limit);

// After a crash the file is either the old one or the new one. A temporary file that the crash
// leaves behind ends in kTemporarySuffix.
inline constexpr std::string_view kTemporarySuffix = ".tmp";
void WriteFileAtomically(const Path& path, std::string_view content);

// Replaces `to`, and returns once the new name is on the disk.
void RenameDurably(const Path& from, const Path& to);

// Removes a file, or a folder with its contents. It is no error if there is nothing to remove.
void Remove(const Path& path);

// Creates the folder if it is missing. Refuses one that another user owns or can write to.
void EnsurePrivateFolder(const Path& path);

}  // namespace perfrec

template <>
struct fmt::formatter<perfrec::Path> : fmt::formatter<fmt::string_view> {
  auto format(const perfrec::Path& path, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(perfrec::ToUtf8(path), context);
  }
};
