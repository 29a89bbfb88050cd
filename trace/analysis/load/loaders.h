#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "trace/analysis/load/decoded_batch.h"
#include "trace/analysis/load/keyed_names.h"
#include "trace/analysis/load/sampler.h"
#include "trace/analysis/load/stack_joiner.h"
#include "trace/analysis/load/switch_loader.h"
#include "trace/analysis/trace.h"

// Each loader fills some of a Trace's lists. Add takes the records in file order, and says whether
// it used one. Finish needs the identities; it sorts the events and resolves their threads.
namespace perfrec {

// The top two bits of an NTSTATUS are its severity.
constexpr bool IsFailure(std::uint32_t status) { return status >> 30 == 3; }

constexpr etl::Ticks ElapsedSince(etl::Ticks begin, etl::Ticks end) {
  return begin >= 0 && begin <= end ? end - begin : 0;
}

// Replaces each event's tid with its ThreadIndex.
template <typename Events>
void ResolveThreads(Events& events, Identities& identities) {
  for (auto& event : events) event.thread = identities.ThreadAt(event.thread, event.time);
}

class EventCounter {
 public:
  explicit EventCounter(Trace& trace) : trace_(trace) {}
  void Add(DecodedBatch& batch);

  // Returns an index into Trace::event_kinds.
  std::uint32_t KindOf(const etl::Record& record);

  // Names the kinds whose schemas came after their first events.
  void Finish();

 private:
  // What finds a kind's names among the trace's schemas.
  struct Lookup {
    std::uint32_t kind;
    etl::Guid provider;
    std::optional<etl::EventKey> key;
  };

  std::uint32_t& SlotOf(const etl::Record& record);
  void Rename(const Lookup& lookup);

  Trace& trace_;
  // A slot holds the index plus one.
  std::unordered_map<std::uint32_t, std::uint32_t> by_hook_;
  std::map<std::tuple<etl::Guid, etl::HeaderKind, std::uint16_t, std::uint8_t, std::uint8_t, bool>,
           std::map<std::string, std::uint32_t, std::less<>>>
      by_provider_;
  std::vector<Lookup> lookups_;
};

class IdentityLoader {
 public:
  explicit IdentityLoader(Trace& trace) : trace_(trace) {}
  bool Add(const etl::Record& record);
  void NoteOwner(std::uint32_t tid, std::uint32_t pid) { events_.pid_of_tid.try_emplace(tid, pid); }
  const std::vector<etl::ThreadEvent>& thread_events() const { return events_.threads; }
  void Finish();

 private:
  // A merge puts ImageID and DbgID records just before the image event that they describe.
  struct ImageIds {
    std::uint64_t base = 0;
    std::uint32_t time_stamp = 0;
    std::optional<PdbIdentity> pdb;
  };

  void AddImage(etl::ImageEvent image, std::uint16_t cpu);
  void AddImageIds(const etl::Record& record);

  Trace& trace_;
  IdentityEvents events_;
  std::map<std::uint16_t, ImageIds> image_ids_;
};

class CpuLoader {
 public:
  CpuLoader(Bytes file, Trace& trace, TraceParts parts, IdentityLoader& identities)
      : trace_(trace),
        parts_(parts),
        identities_(identities),
        joiner_(trace.stacks, trace.samples),
        switches_(file, trace, parts) {}
  void Add(DecodedBatch& batch);
  bool Add(const etl::Record& record);

  // Runs before the identities are finished, which uses up their events.
  void NoteThreads() { switches_.AddThreads(identities_.thread_events()); }
  void Finish();

 private:
  struct EnterOrExit {
    etl::Ticks time;
    std::uint64_t routine;
    ThreadIndex thread;
    std::uint16_t cpu;
    bool is_exit;
    bool failed;
  };

  void FinishIntervals();
  void FinishSystemCalls();

  Trace& trace_;
  const TraceParts parts_;
  IdentityLoader& identities_;
  StackJoiner joiner_;
  SwitchLoader switches_;
  SamplerInterruptFinder sampler_;
  EventsByCpu<DpcIsr> dpcs_;
  EventsByCpu<DpcIsr> isrs_;
  std::vector<etl::IntervalEvent> intervals_;
  std::deque<EnterOrExit> system_calls_;
};

class IoLoader {
 public:
  IoLoader(Trace& trace, TraceParts parts) : trace_(trace), parts_(parts) {}
  bool Add(const etl::Record& record);
  void Finish();

 private:
  struct FileHandles {
    std::uint64_t irp;
    std::uint64_t object;
  };

  NameId DosPath(NameId nt_path);
  void FinishDisk();
  void FinishFileIo();
  void FinishFaults();

  Trace& trace_;
  const TraceParts parts_;
  KeyedNames files_;
  KeyedNames objects_;
  std::vector<std::pair<std::string, std::string>> volumes_;  // NT and DOS prefixes.
  std::unordered_map<NameId, NameId> dos_paths_;
  std::vector<etl::DiskIssueEvent> issues_;
  std::vector<std::pair<std::size_t, std::uint64_t>> irps_without_thread_;
  std::deque<FileHandles> file_handles_;
  std::vector<etl::FileIoEndEvent> file_ends_;
};

// Takes what a record says of the machine or of the recording.
void AddDescription(const etl::Record& record, Trace& trace);

// Fills Trace::estimates, once the lists of events are complete.
void EstimateThinnedFlags(Trace& trace);

}  // namespace perfrec
