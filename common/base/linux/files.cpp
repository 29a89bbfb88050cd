#include "common/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "common/base/error.h"
#include "common/base/linux/descriptor.h"

namespace perfrec {
namespace {

int OpenFlags(File::Mode mode) {
  // O_NONBLOCK keeps a named pipe from blocking the open; it means nothing to a file.
  if (mode == File::Mode::kRead) return O_RDONLY | O_NONBLOCK;
  return O_RDWR | O_CREAT | O_NOFOLLOW | (mode == File::Mode::kReplace ? O_TRUNC : 0);
}

void SyncFolderOf(const Path& path) {
  const Path folder = Absolute(path).parent_path();
  const Descriptor fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd || fsync(fd.get()) != 0) FailOnFile("sync", folder, LastError());
}

}  // namespace

bool MeansFullDisk(std::error_code error) {
  return error.value() == ENOSPC || error.value() == EDQUOT;
}

struct File::Handle {
  Descriptor fd;
};

File::File(const Path& path, Mode mode) : path_(path), handle_(std::make_unique<Handle>()) {
  handle_->fd = Descriptor(open(path.c_str(), OpenFlags(mode) | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!handle_->fd) FailOnFile(mode == Mode::kRead ? "open" : "create", path, LastError());
}

File::File(File&&) noexcept = default;
File& File::operator=(File&&) noexcept = default;
File::~File() = default;

std::uint64_t File::Size() const {
  struct stat status{};
  if (fstat(handle_->fd.get(), &status) != 0) FailOnFile("examine", path_, LastError());
  if (!S_ISREG(status.st_mode)) Fail("{} is not a regular file", path_);
  return status.st_size;
}

std::size_t File::ReadAt(std::uint64_t offset, std::span<std::byte> buffer) const {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t got = TEMP_FAILURE_RETRY(pread(
        handle_->fd.get(), &buffer[done], buffer.size() - done, static_cast<off_t>(offset + done)));
    if (got < 0) FailOnFile("read", path_, LastError());
    if (got == 0) break;
    done += got;
  }
  return done;
}

void File::Write(std::uint64_t offset, Bytes bytes) {
  // A larger write gets huge pages in the cache, which a virtual machine may have to get back from
  // its host first. That can take ten times as long as the write.
  constexpr std::size_t kLargestWrite = 256 << 10;
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(pwrite(handle_->fd.get(), bytes.data(),
                                                  std::min(bytes.size(), kLargestWrite),
                                                  static_cast<off_t>(offset)));
    if (put < 0) FailOnFile("write", path_, LastError());
    bytes = bytes.subspan(put);
    offset += put;
  }
}

void File::StartSync() { sync_file_range(handle_->fd.get(), 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::SyncBehind(std::uint64_t offset, std::size_t size) {
  constexpr std::uint64_t kStep = 4 << 20;
  const auto sync = [&](std::uint64_t from, unsigned flags) {
    // A wait takes the disk's error, which Sync would then no longer see.
    if (sync_file_range(handle_->fd.get(), static_cast<off_t>(from), kStep, flags) != 0 &&
        errno != ENOSYS) {
      FailOnFile("sync", path_, LastError());
    }
  };
  for (std::uint64_t step = offset - offset % kStep; step + kStep <= offset + size; step += kStep) {
    sync(step, SYNC_FILE_RANGE_WRITE);
    if (step >= kLongestBacklog) sync(step - kLongestBacklog, SYNC_FILE_RANGE_WAIT_BEFORE);
  }
}

void File::Sync() {
  if (fsync(handle_->fd.get()) != 0) FailOnFile("sync", path_, LastError());
}

bool File::TryLock() {
  if (flock(handle_->fd.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) FailOnFile("lock", path_, LastError());
    return false;
  }
  // The last holder may have renamed or removed it since it was opened. Its lock then guards
  // nothing.
  struct stat opened{};
  struct stat named{};
  if (fstat(handle_->fd.get(), &opened) != 0 || stat(path_.c_str(), &named) != 0) {
    if (errno != ENOENT && errno != ESTALE) FailOnFile("lock", path_, LastError());
    return false;
  }
  return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

const std::byte* MappedFile::Map(const File& file, std::size_t size) {
  void* const address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.handle_->fd.get(), 0);
  if (address == MAP_FAILED) FailOnFile("map", file.path(), LastError());
  return static_cast<std::byte*>(address);
}

void MappedFile::Unmap(Bytes whole) { munmap(const_cast<std::byte*>(whole.data()), whole.size()); }

void MappedFile::Release(Bytes pages) {
  madvise(const_cast<std::byte*>(pages.data()), pages.size(), MADV_DONTNEED);
}

void RenameDurably(const Path& from, const Path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) FailOnFile("create", to, LastError());
  SyncFolderOf(to);
}

void Remove(const Path& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error) FailOnFile("remove", path, error);
}

void EnsurePrivateFolder(const Path& path) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (mkdir(path.c_str(), S_IRWXU) == 0) {
    SyncFolderOf(path);
    return;
  }
  struct stat status{};
  if (errno != EEXIST || stat(path.c_str(), &status) != 0) {
    FailOnFile("create the folder", path, error ? error : LastError());
  }
  if (!S_ISDIR(status.st_mode)) Fail("{} is not a folder", path);
  if (status.st_uid != geteuid()) {
    Fail("{} belongs to another user; run as that user, or choose another folder", path);
  }
  // Nothing can have been planted in an empty folder, so its mode may be repaired.
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 &&
      ((status.st_mode & S_ISVTX) != 0 || !ListFolder(path).empty() ||
       chmod(path.c_str(), S_IRWXU) != 0)) {
    Fail("other users can write to {0}; choose a new folder, or check it and run: chmod 700 {0}",
         path);
  }
}

}  // namespace perfrec
