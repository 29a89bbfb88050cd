#include <gmock/gmock.h>

#include <map>

#include "tests/support/temporary_folder.h"
#include "tests/trace/report/busy_trace.h"
#include "trace/analysis/tables.h"
#include "trace/report/page.h"
#include "trace/report/report.h"

namespace perfrec::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Counts = std::map<std::string, double>;

class Thinning : public testing::Test {
 protected:
  static Trace Load() {
    const TemporaryFolder folder;
    WriteBusyTrace(folder / "busy.etl", {.cpus = 4, .seconds = 6, .call_sites = 300});
    return LoadTrace(folder / "busy.etl");
  }

  // Of the middle third of the grid, by `analyze` and from the cube.
  void ExpectSameCounts(const std::string& table, const std::string& column,
                        std::string_view measure) const {
    const TimeGrid& grid = cubes.grid;
    const TimeGrid::Step from = grid.size() / 3;
    const auto seconds = [&](std::int64_t step) {
      return static_cast<double>((grid.first() + step) * grid.step_us()) / 1e6;
    };
    const Query query{.by = {column}, .range = {seconds(from), seconds(2 * from)}};
    const QueryResult result = RunQuery(OpenTable(table, trace, query.range), query);
    Counts expected;
    for (const auto& row : result.rows) {
      expected[CellText(row[0])] = CellNumber(row[result.IndexOf(measure)]);
    }
    const Cube& cube = *std::ranges::find(cubes.tables, &FindTableType(table), &Cube::table);
    const CubeDimension& labels = *std::ranges::find(cube.dimensions, column, &CubeDimension::name);
    Counts found;
    for (const CubeRow& row : cube.rows) {
      if (row.step < from || row.step >= 2 * from) continue;
      found[CellText(labels.labels[labels.label_of_key[row.key]])] += row.count;
    }
    EXPECT_EQ(found, expected) << table << " by " << column;
    EXPECT_FALSE(expected.empty());
  }

  Trace trace = Load();
  Cubes cubes = BuildCubes(trace, OpenTable("waits", trace));
  Thinner thinner{cubes};
};

TEST_F(Thinning, LeavesATraceAloneThatFits) {
  thinner.ThinTo({});
  EXPECT_THAT(thinner.Notices(), ElementsAre());
  ExpectSameCounts("samples", "function", "samples");
}

TEST_F(Thinning, KeepsTotalsExactAndSaysWhatItGaveUp) {
  thinner.ThinTo({});
  const std::size_t rows = thinner.RowCount();
  thinner.ThinTo({.rows = rows / 4, .keys = 500, .stack_nodes = 400});
  EXPECT_LE(thinner.RowCount(), rows / 4);
  EXPECT_LE(cubes.stacks.nodes().size(), 420U);
  EXPECT_THAT(thinner.Notices(), ElementsAre(HasSubstr("selections snap to 5 ms and not to 0.1 ms"),
                                             HasSubstr("rarest functions of the samples table"),
                                             HasSubstr("rarest stacks of the samples table")));
  for (const char* column : {"process", "tid", "mode", "module"}) {
    ExpectSameCounts("samples", column, "samples");
  }
  ExpectSameCounts("cpu", "tid", "switches");
  ExpectSameCounts("dpc", "function", "count");
  ExpectSameCounts("disk", "file", "count");
}

TEST_F(Thinning, GoesOnUntilTheReportIsSmallEnough) {
  const auto packed_bytes = [&](const Limits& limits) {
    const std::size_t page = kPageBeforeData.size() + kPageAfterData.size();
    return (ReportHtml(trace, {}, limits).size() - page) / 4 * 3;
  };
  const std::size_t half = packed_bytes({}) / 2;
  EXPECT_LE(packed_bytes({.packed_bytes = half}), half + 2);
}

}  // namespace
}  // namespace perfrec::report
