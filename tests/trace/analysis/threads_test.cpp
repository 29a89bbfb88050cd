#include <gtest/gtest.h>

#include "common/model/capture_json.h"
#include "tests/support/corpus.h"
#include "tests/support/trace_builder.h"
#include "trace/diagnosis/diagnose.h"

namespace perfrec {
namespace {

// Gives the findings, the warnings and every table, with the stacks of samples.
std::vector<std::string> AllThatIsSaidOf(const Trace& trace) {
  std::vector<std::string> said = RowsOf(trace, "samples", {.by = {"tid", "stack"}});
  said.insert(said.end(), trace.warnings.begin(), trace.warnings.end());
  said.push_back(ToJson(Diagnose(trace)));
  for (const TableType& type : TableTypes()) {
    for (const std::vector<Cell>& row : RunQuery(type.Open(trace), {}).rows) {
      for (const Cell& cell : row) said.push_back(CellText(cell));
    }
  }
  return said;
}

TEST(Threads, ARealTraceIsTheSameOnAnyNumberOfThem) {
  SKIP_WITHOUT_CORPUS();
  for (const char* name : {"win8-perfview-x64.etl", "diaghub-kernel.etl"}) {
    std::string file = ReadFile(CorpusFolder() / "files" / name, kGiB);
    file.replace(file.size() / 2, 200'000, 200'000, 'x');
    file.resize(file.size() - 1000);
    const Trace alone = LoadTrace(AsBytes(file), {.threads = 1});
    EXPECT_EQ(alone.warnings.size(), 2) << name;
    EXPECT_EQ(AllThatIsSaidOf(LoadTrace(AsBytes(file), {.threads = 7})), AllThatIsSaidOf(alone));
  }
}

// Its buffers are so small that batches end between a sample and its stack, and before a WPP
// message that has no time of its own.
std::string TraceOfManyBatches(etl::Ticks samples) {
  TraceBuilder builder(1, 512);
  for (etl::Ticks time = 0; time < samples; ++time) {
    const std::vector<std::uint64_t> frames(1 + time % 37, 0x1000 + time % 5);
    builder.Add(etl::SampleEvent{time, frames[0], 4},
                etl::StackEvent{.time = time,
                                .owner_time = time,
                                .pid = 4,
                                .tid = 4,
                                .frames = std::as_bytes(std::span(frames))});
    builder.cpu(0).Add(time, std::uint16_t{200}, std::uint8_t{0}, std::uint8_t{0x90},
                       etl::Zeros<196>());
  }
  return builder.Build();
}

TEST(Threads, NothingIsLostWhereOneBatchEndsAndTheNextBegins) {
  constexpr etl::Ticks kSamples = 40'000;
  const std::string file = TraceOfManyBatches(kSamples);
  const auto in_buffers = [&](const std::function<void(Bytes)>& sink) {
    for (std::size_t at = 0; at < file.size(); at += 512) sink(AsBytes(file).subspan(at, 512));
  };
  for (const Trace& trace :
       {LoadTrace(AsBytes(file), {.threads = 3}), LoadTrace(in_buffers, file.size(), {})}) {
    EXPECT_TRUE(trace.warnings.empty());
    ASSERT_EQ(trace.samples.size(), kSamples);
    for (const Sample& sample : trace.samples) {
      ASSERT_EQ(trace.stacks.Frames(sample.user_stack).size(), 1 + sample.time % 37);
    }
    // The first two are the header's.
    ASSERT_EQ(trace.events.size(), 2 + 3 * kSamples);
    for (std::size_t row = 2; row < trace.events.size(); ++row) {
      ASSERT_EQ(trace.events[row].time, (row - 2) / 3);
    }
  }
}

TEST(Threads, ABufferWithMoreRecordsThanABatchHoldsIsLoadedWhole) {
  constexpr etl::Ticks kSamples = 200'000;
  TraceBuilder builder(1, 8 * kMiB);
  for (etl::Ticks time = 0; time < kSamples; ++time) builder.Add(etl::SampleEvent{time, 0x1000, 4});
  const Trace trace = LoadTrace(AsBytes(builder.Build()));
  ASSERT_EQ(trace.samples.size(), kSamples);
  EXPECT_EQ(trace.samples.back().time, kSamples - 1);
}

}  // namespace
}  // namespace perfrec
