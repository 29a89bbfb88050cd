#include "common/base/files.h"

#include <windows.h>

#include <algorithm>
#include <chrono>
#include <ranges>
#include <thread>
#include <vector>

#include "common/base/error.h"
#include "common/base/private_files.h"
#include "common/base/units.h"
#include "common/base/windows/handle.h"
#include "common/base/windows/permissions.h"
#include "common/base/windows/win32_error.h"

namespace perfrec {
namespace {

using namespace std::chrono_literals;

// Without FILE_SHARE_DELETE, nobody could rename or remove a file while we have it open.
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

// A byte-range lock bars others from reading that range, so ours is far beyond the end of any file.
constexpr std::uint64_t kLockedByte = std::uint64_t{1} << 62;

bool IsInUse(DWORD error) {
  return error == ERROR_SHARING_VIOLATION || error == ERROR_LOCK_VIOLATION;
}

// A removed file lingers until its last handle closes, and an open one can't be replaced.
bool MayBeInUse(DWORD error) {
  return IsInUse(error) || error == ERROR_ACCESS_DENIED || error == ERROR_DIR_NOT_EMPTY;
}

// Virus scanners and indexers open new files for a moment. Returns the last error, or 0.
template <typename Attempt>
DWORD Retry(bool (*may_pass)(DWORD), Attempt attempt) {
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  while (!attempt()) {
    const DWORD error = GetLastError();
    if (!may_pass(error) || std::chrono::steady_clock::now() > deadline) return error;
    std::this_thread::sleep_for(20ms);
  }
  return ERROR_SUCCESS;
}

OVERLAPPED At(std::uint64_t offset) {
  OVERLAPPED position{};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return position;
}

DWORD OnePiece(std::size_t size) {
  return static_cast<DWORD>(std::min<std::uint64_t>(size, 16 * kMiB));
}

DWORD Disposition(File::Mode mode) {
  if (mode == File::Mode::kRead) return OPEN_EXISTING;
  return mode == File::Mode::kReplace ? CREATE_ALWAYS : OPEN_ALWAYS;
}

// A junction counts as a file, so that what it leads to is left alone.
bool IsRealFolder(DWORD attributes) {
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 &&
         (attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0;
}

bool IsNameOf(const Path& path, HANDLE file) {
  const Handle named(CreateFileW(path.c_str(), FILE_READ_ATTRIBUTES, kShareAll, nullptr,
                                 OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
  if (!named) return false;
  BY_HANDLE_FILE_INFORMATION ours{};
  BY_HANDLE_FILE_INFORMATION theirs{};
  if (!GetFileInformationByHandle(file, &ours) ||
      !GetFileInformationByHandle(named.get(), &theirs)) {
    return true;  // Not every file system can tell.
  }
  return ours.nFileIndexHigh == theirs.nFileIndexHigh && ours.nFileIndexLow == theirs.nFileIndexLow;
}

void RemoveEntry(const Path& path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  const bool exists = attributes != INVALID_FILE_ATTRIBUTES;
  if (exists && (attributes & FILE_ATTRIBUTE_READONLY) != 0) {
    SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
  }
  const auto remove =
      exists && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? RemoveDirectoryW : DeleteFileW;
  const DWORD error = Retry(MayBeInUse, [&] { return remove(path.c_str()) != FALSE; });
  if (error != ERROR_SUCCESS && error != ERROR_FILE_NOT_FOUND && error != ERROR_PATH_NOT_FOUND) {
    FailOnFile("remove", path, error);
  }
}

}  // namespace

bool MeansFullDisk(std::error_code error) {
  constexpr int kDiskQuotaExceeded = 1295;  // The headers of MinGW-w64 10 lack its name.
  if (error.category() != std::system_category()) return error == std::errc::no_space_on_device;
  return error.value() == ERROR_DISK_FULL || error.value() == ERROR_HANDLE_DISK_FULL ||
         error.value() == kDiskQuotaExceeded;
}

struct File::Handle {
  perfrec::Handle file;
};

File::File(const Path& path, Mode mode) : path_(path), handle_(std::make_unique<Handle>()) {
  const bool reads = mode == Mode::kRead;
  const std::optional<PrivateTo> audience = reads ? std::nullopt : PrivateFiles::Current();
  const SecurityDescriptor descriptor = audience ? DescriptorFor(*audience) : nullptr;
  SECURITY_ATTRIBUTES attributes{sizeof attributes, descriptor.get(), FALSE};
  // A file that is only emptied keeps its permissions, and another user may have put it there.
  const bool must_be_new = audience && mode == Mode::kReplace;
  if (must_be_new && !IsRealFolder(GetFileAttributesW(path.c_str()))) RemoveEntry(path);
  HANDLE opened = INVALID_HANDLE_VALUE;
  const DWORD error = Retry(reads ? IsInUse : MayBeInUse, [&] {
    opened = CreateFileW(path.c_str(), reads ? GENERIC_READ : GENERIC_READ | GENERIC_WRITE,
                         kShareAll, &attributes, must_be_new ? CREATE_NEW : Disposition(mode),
                         FILE_ATTRIBUTE_NORMAL, nullptr);
    return opened != INVALID_HANDLE_VALUE;
  });
  handle_->file = perfrec::Handle(opened);
  if (error == ERROR_SUCCESS) return;
  if (IsRealFolder(GetFileAttributesW(path.c_str()))) Fail("{} is not a regular file", path);
  FailOnFile(reads ? "open" : "create", path, error);
}

File::File(File&&) noexcept = default;
File& File::operator=(File&&) noexcept = default;
File::~File() = default;

std::uint64_t File::Size() const {
  if (GetFileType(handle_->file.get()) != FILE_TYPE_DISK) Fail("{} is not a regular file", path_);
  LARGE_INTEGER size{};
  if (!GetFileSizeEx(handle_->file.get(), &size)) FailOnFile("examine", path_, GetLastError());
  return size.QuadPart;
}

std::size_t File::ReadAt(std::uint64_t offset, std::span<std::byte> buffer) const {
  std::size_t done = 0;
  while (done < buffer.size()) {
    OVERLAPPED position = At(offset + done);
    DWORD got = 0;
    if (!::ReadFile(handle_->file.get(), &buffer[done], OnePiece(buffer.size() - done), &got,
                    &position) &&
        GetLastError() != ERROR_HANDLE_EOF) {
      FailOnFile("read", path_, GetLastError());
    }
    if (got == 0) break;
    done += got;
  }
  return done;
}

void File::Write(std::uint64_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    OVERLAPPED position = At(offset);
    DWORD put = 0;
    if (!WriteFile(handle_->file.get(), bytes.data(), OnePiece(bytes.size()), &put, &position)) {
      FailOnFile("write", path_, GetLastError());
    }
    bytes = bytes.subspan(put);
    offset += put;
  }
}

// Windows has no such call; its cache manager starts writing within a second by itself.
void File::StartSync() {}

void File::SyncBehind(std::uint64_t offset, std::size_t size) {
  if (offset / kLongestBacklog != (offset + size) / kLongestBacklog) Sync();
}

void File::Sync() {
  if (!FlushFileBuffers(handle_->file.get())) FailOnFile("sync", path_, GetLastError());
}

bool File::TryLock() {
  OVERLAPPED position = At(kLockedByte);
  if (LockFileEx(handle_->file.get(), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                 &position)) {
    // The last holder may have renamed or removed it since it was opened. Its lock then guards
    // nothing.
    return IsNameOf(path_, handle_->file.get());
  }
  if (GetLastError() != ERROR_LOCK_VIOLATION) FailOnFile("lock", path_, GetLastError());
  return false;
}

const std::byte* MappedFile::Map(const File& file, std::size_t size) {
  const Handle mapping(
      CreateFileMappingW(file.handle_->file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  void* const address = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, size) : nullptr;
  if (address == nullptr) FailOnFile("map", file.path(), GetLastError());
  return static_cast<std::byte*>(address);
}

void MappedFile::Unmap(Bytes whole) { UnmapViewOfFile(whole.data()); }

void MappedFile::Release(Bytes pages) {
  // On pages that aren't locked, it fails and takes them out of the working set.
  VirtualUnlock(const_cast<std::byte*>(pages.data()), pages.size());
}

void RenameDurably(const Path& from, const Path& to) {
  const DWORD error = Retry(MayBeInUse, [&] {
    return MoveFileExW(from.c_str(), to.c_str(),
                       MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != FALSE;
  });
  if (error != ERROR_SUCCESS) FailOnFile("create", to, error);
}

void Remove(const Path& path) {
  // Each folder comes before its contents, so they are removed in reverse.
  std::vector<Path> entries = {path};
  for (std::size_t next = 0; next < entries.size(); ++next) {
    if (!IsRealFolder(GetFileAttributesW(entries[next].c_str()))) continue;
    std::ranges::move(ListFolder(entries[next]), std::back_inserter(entries));
  }
  for (const Path& entry : std::views::reverse(entries)) RemoveEntry(entry);
}

}  // namespace perfrec
