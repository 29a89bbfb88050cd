#include "trace/merge/event_copier.h"

#include "trace/etl/possible_time.h"

namespace perfrec::etl {

EventCopier::EventCopier(const Survey& survey, Ticks start, ExportNames& exports)
    : survey_(survey), start_(start), exports_(exports) {
  for (const SurveyedInput& input : survey.inputs) {
    if (!input.rundown_only) sources_.push_back({input, Reader(input.file)});
  }
}

void EventCopier::AddTo(Writer& writer, std::uint16_t cpu) {
  for (Source& source : sources_) {
    const auto of_cpu = source.input.pieces.find(cpu);
    if (of_cpu == source.input.pieces.end()) continue;
    const std::vector<InputPiece>& pieces = of_cpu->second;
    RecordPieces copied{
        .read = [this, &source, &pieces](std::size_t index,
                                         EventList& out) { Read(source, pieces[index], out); },
        .skips_repeats = &source != &sources_.front()};
    for (const InputPiece& piece : pieces) {
      copied.earliest.push_back(std::max(piece.earliest, start_));
    }
    writer.Add(cpu, std::move(copied));
  }
}

bool EventCopier::IsCopied(const Record& record, const SurveyedInput& input) const {
  if (!IsPossibleTime(record.time) || !input.Wants(record.time)) return false;
  const Role role = RoleOf(record);
  return (role == Role::kSessionInfo ||
          (role == Role::kEvent && !survey_.trimming.Drops(record))) &&
         !survey_.rundown_stacks.HasTaken(record);
}

void EventCopier::Read(Source& source, const InputPiece& piece, EventList& out) const {
  if (piece.is_compressed) {
    source.reader.Revisit(piece.bytes, piece.first_time);
  } else {
    source.reader.RevisitRecords(piece.bytes, piece.first_time);
  }
  while (const Record* record = source.reader.Next()) {
    // The writer puts the masks into its own first buffer.
    if (piece.is_in_first_buffer && record->hook == hook::kGroupMasks) continue;
    if (!IsCopied(*record, source.input)) continue;
    exports_.AddHits(*record);
    if (record->time >= start_) {
      out.Add(record->time, record->whole);
    } else if (record->kind != HeaderKind::kMessage) {
      AddWithTime(record->whole, start_, out);
    }
  }
}

}  // namespace perfrec::etl
