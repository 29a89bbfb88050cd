#include <gmock/gmock.h>

#include <map>
#include <set>

#include "tests/support/trace_builder.h"
#include "trace/analysis/tables.h"
#include "trace/report/report.h"

namespace perfrec::report {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(ReportTabs, DeclareOnlyWhatThePageCanShow) {
  for (const TableType& type : TableTypes()) {
    if (!type.report) continue;
    SCOPED_TRACE(type.name);
    const Cube cube{.table = &type};
    EXPECT_TRUE(type.source.time);
    EXPECT_THAT(type.report->omitted_columns, testing::IsSubsetOf(type.ColumnNames()));
    EXPECT_FALSE(type.report->grouping.empty());
    for (const std::string& column : type.report->grouping) {
      EXPECT_NE(cube.ShownColumn(column), nullptr) << column;
    }
    std::set<MeasureKind> kinds = {MeasureKind::kOther};
    std::vector<std::string> shown;
    for (const Measure& measure : type.measures) {
      if (measure.title.empty()) continue;
      EXPECT_TRUE(kinds.insert(measure.kind).second) << measure.name;
      shown.push_back(measure.name);
    }
    const std::string_view compared = type.report->compared;
    EXPECT_THAT(shown, testing::Contains(compared.empty() ? type.diff_measure : compared));
  }
}

// These samples have no DPC flag, so only the DPC's event tells.
TEST(SamplesCube, CountsTheIdleThreadsSamplesInsideADpcAsDpcTime) {
  constexpr std::uint64_t kKernelCode = 0xFFFF'F800'0000'0000;
  TraceBuilder builder(1);
  for (etl::Ticks time = 1; time <= 10; ++time) builder.Add(etl::SampleEvent{time, kKernelCode, 0});
  builder.Add(etl::DpcIsrEvent{10, etl::hook::kDpc, 7, kKernelCode});
  const Trace trace = LoadTrace(AsBytes(builder.Build()), {PartsToLoad()});
  const Cube samples = BuildCubes(trace, OpenTable("waits", trace)).tables.front();
  const auto activity = std::ranges::find(samples.dimensions, "activity", &CubeDimension::name);
  std::map<std::string, std::uint32_t> counts;
  for (const CubeRow& row : samples.rows) {
    counts[CellText(activity->labels[activity->label_of_key[row.key]])] += row.count;
  }
  EXPECT_THAT(counts, ElementsAre(Pair("DPC", 3), Pair("idle", 7)));
}

}  // namespace
}  // namespace perfrec::report
