#include "trace/archive/trace_file.h"

#include <algorithm>
#include <utility>

#include "common/base/error.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "trace/archive/archive.h"
#include "trace/archive/companions.h"
#include "trace/archive/packed_traces.h"

namespace perfrec::etl {
namespace {

constexpr std::size_t kMostMembersNamed = 20;

std::string ListOfMembers(std::vector<std::string> names) {
  if (names.size() > kMostMembersNamed) {
    names.resize(kMostMembersNamed);
    names.emplace_back("...");
  }
  return Printable(Join(names, ", "));
}

std::string ChoicesAmong(const std::vector<PackedTrace>& traces) {
  std::vector<std::string> names;
  for (const PackedTrace& trace : traces) {
    const std::string name = ShortNameOfMember(trace.name);
    const auto is_namesake = [&](const PackedTrace& other) {
      return EqualsIgnoringCase(ShortNameOfMember(other.name), name);
    };
    names.push_back('#' + (std::ranges::count_if(traces, is_namesake) > 1 ? trace.name : name));
  }
  return ListOfMembers(names);
}

bool IsNamedAsTrace(const UnreadableMember& member) {
  return Lowercase(member.name).contains(".etl");
}

std::string ComplaintAbout(const UnreadableMember& member) {
  return fmt::format("{}: {}", Printable(member.name), member.why);
}

[[noreturn]] void FailForLackOfTraces(const PackedTraces& found) {
  if (found.unreadable.empty())
    Fail("the archive holds no .etl file, and no trace by another name");
  const auto likely = std::ranges::find_if(found.unreadable, IsNamedAsTrace);
  Fail("{}", ComplaintAbout(likely != found.unreadable.end() ? *likely : found.unreadable[0]));
}

std::string TakeChosen(PackedTraces& found, const std::string& choice, std::uint64_t file_size) {
  std::vector<PackedTrace*> chosen;
  for (PackedTrace& trace : found.traces) {
    if (IsChosenBy(trace.name, choice)) chosen.push_back(&trace);
  }
  // A member's whole name may also be the end of another's.
  if (std::ranges::count(chosen, choice, &PackedTrace::name) > 0) {
    chosen = {*std::ranges::find(chosen, choice, &PackedTrace::name)};
  }
  if (chosen.size() > 1) {
    FailUsage("the archive holds several such traces; it has {}", ChoicesAmong(found.traces));
  }
  if (!chosen.empty()) {
    UnpackTraces(chosen, file_size);
    return std::move(*chosen.front()->content);
  }
  for (const UnreadableMember& member : found.unreadable) {
    if (IsChosenBy(member.name, choice)) Fail("{}", ComplaintAbout(member));
  }
  if (found.traces.empty()) FailForLackOfTraces(found);
  Fail(ErrorKind::kNotFound, "the archive holds no such trace; it has {}",
       ChoicesAmong(found.traces));
}

std::string DescribeTaken(const std::vector<PackedTrace>& all,
                          std::span<PackedTrace* const> taken) {
  const PackedTrace& first = *taken.front();
  const bool has_equals = std::ranges::count(all, first.kernel, &PackedTrace::kernel) > 1;
  std::vector<std::string> companions;
  for (const PackedTrace* const trace : taken.subspan(1)) {
    companions.emplace_back(BaseName(trace->name));
  }
  return fmt::format(
      "the archive holds {} traces; this is {}, {}{}. To read one by itself, add one of these to "
      "the archive's name: {}",
      all.size(),
      first.kernel == KernelContent::kNone ? "the largest"
      : has_equals                         ? "the largest of the kernel's"
                                           : "the kernel's",
      Printable(first.name), companions.empty() ? "" : ", merged with " + ListOfMembers(companions),
      ChoicesAmong(all));
}

std::string TakeKernels(PackedTraces& found, std::uint64_t file_size,
                        std::vector<std::string>& warnings) {
  if (found.traces.empty()) FailForLackOfTraces(found);
  for (const UnreadableMember& member : found.unreadable) {
    if ((member.is_archive || IsNamedAsTrace(member)) && warnings.size() < kMostMembersNamed) {
      warnings.push_back("left out " + ComplaintAbout(member));
    }
  }
  std::vector<PackedTrace*> taken = KernelTraceAndCompanions(found.traces);
  for (PackedTrace& trace : found.traces) {
    if (std::ranges::count(taken, &trace) == 0) trace.content.reset();
  }
  UnpackTraces(taken, file_size);
  std::optional<std::string> merged;
  try {
    if (taken.size() > 1) merged = MergeCompanions(taken, UnpackBudget(file_size).left(), warnings);
  } catch (const Error& error) {
    warnings.push_back(
        fmt::format("left out the traces recorded beside the kernel's: {}", error.what()));
    taken.resize(1);
  }
  if (found.traces.size() > 1) warnings.push_back(DescribeTaken(found.traces, taken));
  return std::move(merged ? *merged : *taken.front()->content);
}

}  // namespace

// A file's own name may have a # too, and then the longest name that exists is meant.
Path FileIn(const Path& path) {
  std::string text = ToUtf8(path);
  while (!IsRegularFile(PathFromUtf8(text))) {
    const std::size_t mark = text.rfind('#');
    if (mark == std::string::npos) return path;
    text.resize(mark);
  }
  return PathFromUtf8(text);
}

TraceFile::TraceFile(const Path& path) : mapped_(FileIn(path)), bytes_(mapped_.bytes()) {
  const std::string text = ToUtf8(path);
  const std::string file = ToUtf8(FileIn(path));
  const std::string choice = text.substr(std::min(file.size() + 1, text.size()));
  if (!IsArchive(bytes_)) {
    if (!choice.empty()) FailUsage("{} is not an archive; leave out the #{}", file, choice);
    return;
  }
  unpacked_ = std::make_shared<const std::string>(InContext(text, [&] {
    PackedTraces found = FindPackedTraces(bytes_, file, choice);
    return choice.empty() ? TakeKernels(found, bytes_.size(), warnings_)
                          : TakeChosen(found, choice, bytes_.size());
  }));
  MappedFile::ReleasePages(std::exchange(bytes_, AsBytes(*unpacked_)));
}

}  // namespace perfrec::etl
