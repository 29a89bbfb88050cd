#include "trace/merge/survey.h"

#include <tuple>

#include "common/base/byte_cursor.h"
#include "common/base/error.h"
#include "trace/etl/kernel_events.h"
#include "trace/etl/possible_time.h"
#include "trace/etl/reader.h"

namespace perfrec::etl {
namespace {

// This is twice what Windows supports. Each CPU costs a whole buffer of the output.
constexpr std::uint32_t kMaxCpus = 4096;

void CheckHeader(const LogHeader& header) {
  if ((header.pointer_size != 4 && header.pointer_size != 8) || header.cpus > kMaxCpus ||
      !IsPossibleTime(header.start_ticks)) {
    Fail("its header is damaged; get the file again");
  }
}

void AddMasks(const Record& record, GroupMasks& masks) {
  if (record.hook != hook::kGroupMasks && record.hook != hook::kEndedGroupMasks) return;
  ByteCursor in(record.payload);
  for (std::uint32_t& mask : std::span(masks).first<8>()) mask |= in.Read<std::uint32_t>();
  masks.back() = std::max(masks.back(), in.Read<std::uint32_t>());
}

// Whether a process, thread or image record merely lists it, as opposed to starting or ending it.
bool IsRundown(const Record& record) {
  const auto phase = static_cast<Phase>(record.opcode);
  return phase == Phase::kStartRundown || phase == Phase::kEndRundown ||
         record.hook == hook::kProcessDefunct;
}

bool IsEvent(const Record& record, Role role) {
  return role == Role::kEvent ||
         (role >= Role::kProcess && role <= Role::kImage && !IsRundown(record));
}

class InputWalk {
 public:
  InputWalk(SurveyedInput& input, Survey& survey)
      : input_(input), survey_(survey), reader_(input.file) {}

  // Returns the warnings.
  std::vector<std::string> Run() {
    input_.header = reader_.header();
    CheckHeader(input_.header);
    std::uint64_t impossible = 0;
    while (const Record* record = reader_.Next()) {
      if (record->cpu >= kMaxCpus) {
        ++impossible;
        continue;
      }
      AddToPiece(*record);
      if (IsPossibleTime(record->time)) {
        piece_->earliest = std::min(piece_->earliest, record->time);
        Add(*record, RoleOf(*record));
      } else {
        ++impossible;
      }
    }
    for (auto& [cpu, pieces] : input_.pieces) {
      std::ranges::stable_sort(
          pieces, {}, [](const InputPiece& p) { return std::pair(p.buffer_time, p.sequence); });
    }
    std::vector<std::string> warnings = reader_.Warnings();
    survey_.damage |= reader_.damage();
    if (impossible > 0) {
      survey_.damage.corrupt = true;
      warnings.push_back(
          fmt::format("records with an impossible time or CPU were left out: {}", impossible));
    }
    return warnings;
  }

 private:
  // The writer holds a piece for each CPU, and a ring's buffers may have 1 MiB.
  void AddToPiece(const Record& record) {
    constexpr std::size_t kLargestPiece = 32 << 10;
    if (const Bytes buffer = reader_.buffer(); buffer.data() != buffer_) {
      const auto header = LoadAt<BufferHeader>(buffer, 0);
      const bool is_compressed = (header.flags & kBufferCompressed) != 0;
      buffer_ = buffer.data();
      sampled_ = false;
      piece_ = &input_.pieces[record.cpu].emplace_back(
          InputPiece{is_compressed ? buffer : record.whole, record.time, kAfterTrace, record.time,
                     header.sequence, is_compressed, buffer_ == input_.file.data()});
    } else if (piece_->is_compressed) {
      return;
    } else if (piece_->bytes.size() < kLargestPiece) {
      piece_->bytes = {piece_->bytes.data(), record.whole.data() + record.whole.size()};
    } else {
      InputPiece next = *piece_;
      std::tie(next.bytes, next.first_time, next.earliest) =
          std::tuple(record.whole, record.time, kAfterTrace);
      piece_ = &input_.pieces[record.cpu].emplace_back(next);
    }
  }

  void Add(const Record& record, Role role) {
    if (!input_.Wants(record.time)) return;
    input_.records.Include(record.time);
    survey_.largest_record = std::max(survey_.largest_record, record.whole.size());
    if (survey_.rundown_stacks.Take(record)) return;
    if (role >= Role::kProcess) {
      EventList& bytes = survey_.held_bytes;
      bytes.Add(record.time, record.whole);
      survey_.held.push_back({bytes.RecordAt(bytes.size() - 1), record.time, piece_->sequence,
                              &input_, record.cpu, role});
    }
    if (input_.rundown_only) return;
    if (role == Role::kSessionInfo) {
      AddMasks(record, survey_.masks);
      survey_.missing_schemas.Note(record);
    }
    if (!IsEvent(record, role)) return;
    if (survey_.trimming.Drops(record)) return survey_.trimming.Note(record);
    survey_.events.Include(record.time);
    if (record.kind != HeaderKind::kKernel) survey_.missing_schemas.Note(record);
    if (record.hook == hook::kSample && !std::exchange(sampled_, true)) {
      Ticks& first = survey_.first_samples.try_emplace(record.cpu, record.time).first->second;
      first = std::min(first, record.time);
    }
  }

  SurveyedInput& input_;
  Survey& survey_;
  Reader reader_;
  const std::byte* buffer_ = nullptr;
  InputPiece* piece_ = nullptr;
  bool sampled_ = false;  // The current buffer has had a sample.
};

}  // namespace

Survey::Survey(std::span<const MergeInput> files, Ticks keep_from) : trimming(keep_from) {
  for (const MergeInput& file : files) inputs.push_back({file});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string name = InputName(i, inputs.size());
    for (const std::string& warning :
         InContext(name, [&] { return InputWalk(inputs[i], *this).Run(); })) {
      warnings.push_back(fmt::format("{}: {}", name, warning));
    }
  }
  std::ranges::stable_sort(held, {}, [](const HeldRecord& record) {
    return std::tuple(record.time, record.input, record.cpu, record.sequence);
  });
}

std::string InputName(std::size_t index, std::size_t count) {
  return count == 1 ? "the input" : fmt::format("input {}", index + 1);
}

}  // namespace perfrec::etl
