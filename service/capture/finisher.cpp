#include "service/capture/finisher.h"

#include <algorithm>

#include "common/base/background_work.h"
#include "common/base/json.h"
#include "common/base/sha256.h"
#include "common/base/system.h"
#include "common/base/text.h"
#include "common/base/unwritable_folder.h"
#include "common/base/zip_writer.h"
#include "common/model/capture_json.h"
#include "service/backend/capture_start.h"
#include "service/capture/read_back.h"
#include "service/capture/shed_json.h"

namespace perfrec::etl {

PERFREC_JSON_FIELDS(MetricReading, metric, mean, busiest_cpu)
PERFREC_JSON_FIELDS(ProcessState, pid, name, service, private_bytes, working_set_bytes, handles)
PERFREC_JSON_FIELDS(PoolTagState, tag, bytes)
PERFREC_JSON_FIELDS(MemoryLimit, service, bytes, limit_bytes)
PERFREC_JSON_FIELDS(MachineState, memory_bytes, available_bytes, commit_bytes, commit_limit_bytes,
                    kernel_bytes, cpu_mhz, cpu_max_mhz, stolen_pct, processes, pool_tags, limits)
PERFREC_JSON_FIELDS(ServiceProcessEvent, seen, pid, service)
PERFREC_JSON_FIELDS(HeldUpEvent, from, until)

// The time keeps its fraction of a second, which our usual form of a time drops.
void to_json(Json& json, const CountersEvent& event) {
  json = {{"time_us", event.time.time_since_epoch().count()}, {"metrics", event.metrics}};
}

void from_json(const Json& json, CountersEvent& event) {
  event.time = WallTime(WallTime::duration(json.at("time_us").get<std::int64_t>()));
  json.at("metrics").get_to(event.metrics);
}

void to_json(Json& json, const MachineHistory& history) {
  json = {
      {"states", Json::array()}, {"services", history.services}, {"hold_ups", history.hold_ups}};
  for (const MachineState& state : history.states) {
    json["states"].emplace_back(state)["time_us"] = state.time.time_since_epoch().count();
  }
}

void from_json(const Json& json, MachineHistory& history) {
  for (const Json& state : json.at("states")) {
    history.states.emplace_back(state.get<MachineState>()).time =
        WallTime(WallTime::duration(state.at("time_us").get<std::int64_t>()));
  }
  json.at("services").get_to(history.services);
  json.at("hold_ups").get_to(history.hold_ups);
}

}  // namespace perfrec::etl

namespace perfrec {
namespace {

constexpr const char* kCountersFile = "counters.json";
constexpr const char* kShedsFile = "sheds.json";
constexpr const char* kMachineHistoryFile = "machine-history.json";
constexpr const char* kEtlFile = "finished.etl";
constexpr const char* kZipFile = "raw.zip";
constexpr std::uint64_t kMaxJsonSize = 16 * kMiB;

File WriteUnsynced(const Path& path, std::string_view content) {
  File file(path, File::Mode::kReplace);
  file.WriteAt(0, AsBytes(content));
  return file;
}

template <typename Events>
Events ReadEvents(const Path& file, const char* loss, std::vector<Problem>& problems) {
  try {
    return Json::parse(ReadFile(file, kMaxJsonSize));
  } catch (const std::exception&) {
    problems.push_back({ProblemCode::kSnapshotIncomplete, loss});
    return {};
  }
}

}  // namespace

void SaveSnapshot(const std::function<void(const Path&)>& save, const PendingSnapshot& snapshot,
                  const Capture& draft, const RecorderHistory& history,
                  std::optional<etl::Ticks> capture_start) {
  // The kernel keeps overwriting the ring, so these files are synced only after the ring is saved.
  File draft_file = WriteUnsynced(snapshot.draft(), ToStoredJson(draft));
  std::optional<File> sheds_file;
  if (!history.sheds.empty()) {
    sheds_file = WriteUnsynced(snapshot.folder / kShedsFile, Serialise(history.sheds, -1));
  }
  std::optional<File> start_file;
  if (capture_start) start_file = SaveCaptureStart(*capture_start, snapshot.folder);
  std::exception_ptr failure;
  try {
    save(snapshot.folder);
  } catch (const std::exception&) {
    failure = std::current_exception();  // What it did save still needs the files below.
  }
  WriteIfPossible([&] {
    draft_file.Sync();
    if (sheds_file) sheds_file->Sync();
    if (start_file) start_file->Sync();
    WriteFileAtomically(snapshot.folder / kCountersFile, Serialise(history.counters, -1));
  });
  if (failure) std::rethrow_exception(failure);
}

void SaveMachineHistory(const PendingSnapshot& snapshot, const etl::MachineHistory& history) {
  WriteIfPossible(
      [&] { WriteFileAtomically(snapshot.folder / kMachineHistoryFile, Serialise(history, -1)); });
}

Capture ReadDraft(const PendingSnapshot& snapshot) {
  try {
    return FromStoredJson(ReadFile(snapshot.draft(), kMaxJsonSize));
  } catch (const Error&) {
    return {.id = snapshot.id,
            .created = ThisSecond(),
            .host = HostName(),
            .trigger = {TriggerKind::kManual},
            .quality = Quality{Grade::kPartial,
                               {{ProblemCode::kRecordLost, "its time and trigger were lost"}}}};
  }
}

NoRoom::NoRoom(std::uint64_t needed, std::uint64_t room)
    : Error(ErrorKind::kDiskFull,
            fmt::format("it needs {}, and the disk has room for {}; free some space",
                        HumanSize(needed), HumanSize(room))),
      bytes_needed(needed) {}

void RemoveFinishedFile(const PendingSnapshot& snapshot) {
  for (const Path& path : ListFolder(snapshot.folder)) {
    const std::string name = ToUtf8(path.filename());
    // The zip library's temporary file has a longer name.
    if (name == kEtlFile || name.starts_with(kZipFile)) Remove(path);
  }
}

FinishedSnapshot FinishSnapshot(SnapshotConverter& converter, const PendingSnapshot& snapshot,
                                std::uint64_t room, std::vector<Problem> problems) {
  const BackgroundWork background;
  Capture capture = ReadDraft(snapshot);
  if (capture.quality) std::ranges::copy(capture.quality->problems, std::back_inserter(problems));
  etl::CaptureContext context{capture.created, capture.host, capture.trigger};
  context.counters = ReadEvents<std::vector<etl::CountersEvent>>(
      snapshot.folder / kCountersFile, "the counter history was lost", problems);
  if (const Path sheds = snapshot.folder / kShedsFile; Exists(sheds)) {
    context.sheds = ReadEvents<std::vector<etl::ShedEvent>>(
        sheds, "events may have been shed, and the list of those was lost", problems);
  }
  if (const Path machine = snapshot.folder / kMachineHistoryFile; Exists(machine)) {
    context.machine =
        ReadEvents<etl::MachineHistory>(machine, "the machine's state was lost", problems);
  }
  const Path path = snapshot.folder / kEtlFile;
  File file(path, File::Mode::kReplace);
  file.LimitSize(room);
  for (const std::string& lack : converter.Convert(snapshot.folder, context, file)) {
    problems.push_back({ProblemCode::kSnapshotIncomplete, lack});
  }
  if (file.size_wanted() > room) throw NoRoom(file.size_wanted(), room);
  // The hash can't be taken sooner, as the file begins with the number of its buffers.
  for (const std::string& damage : ReadBack(MappedFile(path).bytes(), capture)) {
    problems.push_back({ProblemCode::kTraceDamaged, damage});
  }
  file.Sync();
  for (Problem& problem : problems) problem.text = ValidUtf8(problem.text);
  if (!problems.empty()) capture.quality = {Grade::kPartial, problems};
  return {capture, path};
}

FinishedSnapshot ZipRawSnapshot(const PendingSnapshot& snapshot, std::uint64_t room,
                                const std::string& why) {
  const BackgroundWork background;
  const Path path = snapshot.folder / kZipFile;
  ZipWriter zip(path);
  std::uint64_t size = 0;
  for (const Path& file : ListFolder(snapshot.folder)) {
    zip.AddFile(ToUtf8(file.filename()), file);
    size += FileSize(file);
  }
  if (size > room) throw NoRoom(size, room);
  zip.Finish();
  File(path, File::Mode::kUpdate).Sync();
  Capture capture = ReadDraft(snapshot);
  capture.raw = true;
  capture.size_bytes = FileSize(path);
  capture.sha256 = Sha256OfFile(path);
  capture.quality = {
      Grade::kUnusable,
      {{ProblemCode::kUnfinished,
        ValidUtf8(fmt::format("its snapshot could not be finished ({}); an admin can "
                              "pull the raw files, which may hold command lines",
                              why))}}};
  return {capture, path};
}

}  // namespace perfrec
