#include "service/capture/importer.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/base/sha256.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/model/capture_json.h"
#include "trace/redact/key.h"

namespace perfrec {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRedactedCopyLifetime = 5min;

// One import's part of the bytes that are announced and not yet written.
class BytesToCome {
 public:
  BytesToCome(std::atomic<std::uint64_t>& total, std::uint64_t bytes)
      : total_(total), left_(bytes) {
    total_ += bytes;
  }
  BytesToCome(const BytesToCome&) = delete;
  ~BytesToCome() { total_ -= left_; }

  std::uint64_t left() const { return left_; }
  void Deduct(std::uint64_t bytes) {
    left_ -= bytes;
    total_ -= bytes;
  }

 private:
  std::atomic<std::uint64_t>& total_;
  std::uint64_t left_;
};

}  // namespace

struct Importer::Copy {
  std::string made_of;       // It stands for the trace and the key.
  std::string described_by;  // It stands for the stored capture and the reader.
  Capture capture;
  std::shared_ptr<SpareFile> room;
  File file;  // It is closed before the room's file is removed.
};

Importer::Importer(DataFolder folder, CaptureStore& store, DiagnosisChild& child,
                   std::function<std::uint64_t()> snapshot_bytes)
    : folder_(std::move(folder)),
      store_(store),
      child_(child),
      snapshot_bytes_(std::move(snapshot_bytes)),
      expirer_([this] { DropCopyUnusedFor(kRedactedCopyLifetime); }, 1min) {}

ImportOutcome Importer::Import(const ImportOrder& order, const std::function<Bytes()>& next_piece,
                               const Checkpoint& checkpoint) {
  if (order.size_bytes == 0 || !IsSha256Hex(order.sha256)) {
    FailUsage("an import begins with the file's size, which can't be 0, and its SHA-256");
  }
  Capture annotated;  // A mistake in the note or the tags is found before the transfer.
  Annotate(annotated, order.annotation, order.author, WallNow());
  if (std::optional<ImportOutcome> earlier = AnnotateEarlier(order)) return *earlier;
  const std::shared_ptr<SpareFile> file = Receive(order, next_piece);

  const Checkpoint while_wanted = [&] {
    checkpoint();
    file->RequireKept();
  };
  const auto turn = AwaitTurn(while_wanted);
  if (std::optional<ImportOutcome> earlier = AnnotateEarlier(order)) return *earlier;
  Capture capture = child_.Examine(file->path(), while_wanted);
  while_wanted();
  capture.created = ThisSecond();
  capture.trigger = {TriggerKind::kImported};
  capture.size_bytes = order.size_bytes;
  capture.sha256 = order.sha256;
  capture.tags = annotated.tags;
  capture.notes = annotated.notes;
  capture = store_.Import(*file, capture);
  spdlog::info("Imported capture {}: {}", capture.id, HumanSize(capture.size_bytes));
  return {capture};
}

// Running the same command again, as after a lost connection, adds its note only once.
std::optional<ImportOutcome> Importer::AnnotateEarlier(const ImportOrder& order) {
  const std::optional<Capture> earlier = store_.FindImport(order.sha256);
  if (!earlier) return std::nullopt;
  const auto annotate = [&](Capture& capture) {
    Annotation annotation = order.annotation;
    if (std::ranges::count(capture.notes, annotation.note, &Note::text) > 0)
      annotation.note.clear();
    Annotate(capture, annotation, order.author, WallNow());
  };
  return ImportOutcome{store_.Update(earlier->id, annotate), true};
}

std::shared_ptr<SpareFile> Importer::Receive(const ImportOrder& order,
                                             const std::function<Bytes()>& next_piece) {
  store_.RequireLimitsAllowImport(order.size_bytes);
  BytesToCome own(bytes_to_come_, order.size_bytes);
  const auto require_room = [&](std::uint64_t snapshot_bytes, std::uint64_t promised) {
    std::uint64_t spare = store_.SpareRoom(snapshot_bytes);
    spare -= std::min(spare, promised);
    if (own.left() <= spare) return;
    Fail(
        "there is no room for the trace, and an import removes no capture: it needs {}, and the "
        "disk has {} beyond min_free and the room for the host's next capture{}; free some space, "
        "or lower min_free",
        HumanSize(own.left()), HumanSize(spare), promised > 0 ? " and for other imports" : "");
  };
  DropCopyUnusedFor({});
  require_room(snapshot_bytes_(), bytes_to_come_ - own.left());

  std::shared_ptr<SpareFile> file = store_.NewSpareFile();
  Sha256 hash;
  for (Bytes piece; !(piece = next_piece()).empty(); own.Deduct(piece.size())) {
    if (piece.size() > own.left()) {
      FailUsage("the file has more than its {} bytes", order.size_bytes);
    }
    // A capture that is under way may be using the room that was left for it.
    require_room(0, 0);
    file->Append(piece);
    hash.Add(piece);
  }
  if (own.left() > 0) {
    Fail("the file broke off {} bytes before its end; import it again", own.left());
  }
  if (hash.FinishAsHex() != order.sha256) {
    Fail("the file does not match its SHA-256, as if it had changed on the way; import it again");
  }
  file->SyncAndClose();
  return file;
}

RedactedImport Importer::Redacted(const Capture& capture, const Path& trace,
                                  const std::string& reader, const Checkpoint& checkpoint) {
  const std::string made_of =
      Sha256Of(AsBytes(capture.sha256 + redact::InstallationKey(folder_).secret));
  const std::string described_by = Sha256Of(AsBytes(ToStoredJson(capture) + reader));
  const auto turn = AwaitTurn(checkpoint);
  if (!copy_ || copy_->made_of != made_of || !copy_->room->is_kept()) {
    copy_.reset();
    const std::shared_ptr<SpareFile> room = store_.NewSpareFile();
    room->SyncAndClose();
    const Capture redacted = RedactInChild(capture, trace, reader, room.get(), checkpoint);
    copy_ = std::make_shared<Copy>(
        Copy{made_of, described_by, redacted, room, File(room->path(), File::Mode::kRead)});
  } else if (copy_->described_by != described_by) {
    // Only the child learns the names that the notes must lose.
    copy_->capture = RedactInChild(capture, trace, reader, nullptr, checkpoint);
    copy_->described_by = described_by;
  }
  copy_->room->RequireKept();
  copy_used_ = SteadyNow();
  return {copy_->capture, {copy_, &copy_->file}};
}

Capture Importer::RedactInChild(const Capture& capture, const Path& trace,
                                const std::string& reader, const SpareFile* output,
                                const Checkpoint& checkpoint) {
  const std::shared_ptr<SpareFile> description = store_.NewSpareFile();
  description->Append(AsBytes(ToStoredJson(capture)));
  description->SyncAndClose();
  const RedactionJob job{ToUtf8(Absolute(folder_.root())), reader,
                         ToUtf8(Absolute(description->path())),
                         output != nullptr ? ToUtf8(Absolute(output->path())) : "",
                         store_.RoomKeptForHost(snapshot_bytes_()) + bytes_to_come_};
  return InContext(fmt::format("cannot redact capture {}", capture.id), [&] {
    return child_.Redact(trace, job, [&] {
      checkpoint();
      if (output != nullptr) output->RequireKept();
    });
  });
}

std::unique_lock<std::timed_mutex> Importer::AwaitTurn(const Checkpoint& checkpoint) {
  std::unique_lock turn(turn_, std::defer_lock);
  // ThreadSanitizer sees a lock with a timeout only if that is on the wall clock.
  while (!turn.try_lock_until(WallNow() + 100ms)) checkpoint();
  return turn;
}

void Importer::DropCopyUnusedFor(Duration time) {
  const std::unique_lock turn(turn_, std::try_to_lock);
  if (turn && SteadyNow() - copy_used_ >= time) copy_.reset();
}

}  // namespace perfrec
