#include "trace/etl/writer.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <numeric>

#include "common/base/units.h"
#include "tests/support/temporary_folder.h"
#include "trace/etl/kernel_events.h"
#include "trace/etl/reader.h"

namespace perfrec::etl {
namespace {

// Each is a sample's time and address.
using Samples = std::vector<std::pair<Ticks, std::uint64_t>>;

RecordPieces PiecesWith(std::vector<Samples> pieces, bool skips_repeats = false) {
  RecordPieces source{.skips_repeats = skips_repeats};
  for (const Samples& piece : pieces) {
    source.earliest.push_back(piece.empty() ? 0 : std::ranges::min(piece).first);
  }
  source.read = [all = std::move(pieces)](std::size_t piece, EventList& out) {
    for (const auto& [time, address] : all[piece]) Encode(SampleEvent{time, address}, out);
  };
  return source;
}

struct WrittenFile {
  TemporaryFolder folder;
  File file{folder / "written.etl", File::Mode::kReplace};
  Writer writer{file, {.buffer_size = 1024, .cpus = 3, .ticks_per_second = 1, .start_time = 1}, 0};
  std::array<Samples, 3> by_cpu;
  std::vector<Ticks> buffer_ends;

  void FinishAndRead() {
    writer.Finish();
    const MappedFile mapped(file.path());
    const std::byte* buffer = nullptr;
    for (Reader reader(mapped.bytes()); const Record* const record = reader.Next();) {
      const auto sample = DecodeSample(*record);
      if (!sample) continue;
      by_cpu.at(record->cpu).emplace_back(sample->time, sample->address);
      if (std::exchange(buffer, reader.buffer().data()) != reader.buffer().data()) {
        buffer_ends.emplace_back();
      }
      buffer_ends.back() = sample->time;
    }
  }
};

RC_GTEST_PROP(Writer, SortsPiecesThatOverlapInAnyWay, ()) {
  WrittenFile written;
  std::array<Samples, 3> expected;
  std::uint64_t address = 0;
  for (int sources = *rc::gen::inRange(0, 8); sources > 0; --sources) {
    const auto cpu = *rc::gen::inRange<std::uint16_t>(0, 3);
    std::vector<Samples> pieces(*rc::gen::inRange(0, 8));
    for (Samples& piece : pieces) {
      const Ticks from = *rc::gen::inRange(0, 100);
      for (int left = *rc::gen::inRange(0, 30); left > 0; --left) {
        piece.emplace_back(from + *rc::gen::inRange(0, 20), ++address);
        expected[cpu].push_back(piece.back());
      }
    }
    written.writer.Add(cpu, PiecesWith(pieces));
  }
  written.FinishAndRead();
  for (Samples& samples : expected) std::ranges::sort(samples);
  RC_ASSERT(written.by_cpu == expected);
  RC_ASSERT(std::ranges::is_sorted(written.buffer_ends));
}

TEST(Writer, KeepsARecordAsOftenAsTheSourceThatHasItMost) {
  WrittenFile written;
  // They span several buffers.
  const Samples many(100, {5, 7});
  written.writer.Add(0, PiecesWith({{{1, 1}, {2, 2}, {2, 2}}, many}));
  written.writer.Add(0, PiecesWith({{{2, 3}, {2, 2}}, many, {{5, 7}, {6, 1}, {6, 1}}}, true));
  written.writer.Add(0, PiecesWith({{{1, 1}, {2, 3}, {2, 3}, {6, 1}}}, true));
  written.FinishAndRead();
  Samples expected = {{1, 1}, {2, 2}, {2, 2}, {2, 3}, {2, 3}};
  expected.insert(expected.end(), 101, {5, 7});
  expected.insert(expected.end(), 2, {6, 1});
  EXPECT_EQ(written.by_cpu[0], expected);
}

TEST(Writer, ReadsAPieceOnlyShortlyBeforeItIsWritten) {
  constexpr std::size_t kPieces = 500;
  const std::string payload(60'000, 'x');
  const TemporaryFolder folder;
  File file(folder / "large.etl", File::Mode::kReplace);
  Writer writer(file, {.buffer_size = 64 * kKiB, .cpus = 2, .ticks_per_second = 1}, 0);
  std::uint64_t read = 0;
  std::uint64_t most_ahead = 0;
  RecordPieces pieces{std::vector<Ticks>(kPieces), [&](std::size_t piece, EventList& out) {
                        out.AddPerfInfo(static_cast<Ticks>(piece), hook::kMark, 2, payload);
                        read += 64 * kKiB;
                        most_ahead = std::max(most_ahead, read - std::min(read, file.Size()));
                      }};
  std::iota(pieces.earliest.begin(), pieces.earliest.end(), 0);
  writer.Add(0, pieces);
  writer.Add(1, pieces);
  writer.Finish();
  EXPECT_EQ(file.Size(), (2 * kPieces + 1) * 64 * kKiB);
  EXPECT_LT(most_ahead, 8 * kMiB);
}

}  // namespace
}  // namespace perfrec::etl
