#pragma once

#include <string>
#include <vector>

#include "common/base/units.h"
#include "tests/support/temporary_folder.h"
#include "trace/analysis/tables.h"
#include "trace/etl/writer.h"

namespace perfrec {

// Makes a trace from events, on a clock of 1,000 ticks a second that starts at 0.
class TraceBuilder {
 public:
  explicit TraceBuilder(std::uint32_t cpus = 2, std::uint32_t buffer_size = 8192)
      : header_{.buffer_size = buffer_size,
                .cpus = cpus,
                .ticks_per_second = 1000,
                .start_time = 1},
        cpus_(cpus) {}

  etl::EventList& cpu(std::size_t index) { return cpus_.at(index); }

  template <typename... Events>
  void Add(const Events&... events) {
    (Encode(events, cpu(0)), ...);
  }

  void WriteTo(File& file) {
    etl::Writer writer(file, header_, 0);
    for (std::size_t index = 0; index < cpus_.size(); ++index) {
      writer.Add(static_cast<std::uint16_t>(index), cpu(index));
    }
    writer.Finish();
  }

  std::string Build() {
    const TemporaryFolder folder;
    File file(folder / "built.etl", File::Mode::kReplace);
    WriteTo(file);
    return ReadFile(file.path(), kGiB);
  }

 private:
  etl::LogHeader header_;
  std::vector<etl::EventList> cpus_;
};

// Each row as its labels and its first measure, joined by |.
inline std::vector<std::string> RowsOf(const Trace& trace, std::string_view table,
                                       const Query& query) {
  std::vector<std::string> rows;
  for (const std::vector<Cell>& row : RunQuery(OpenTable(table, trace, query.range), query).rows) {
    std::string& text = rows.emplace_back();
    for (std::size_t i = 0; i <= query.by.size(); ++i) {
      text += (i > 0 ? "|" : "") + CellText(row[i]);
    }
  }
  return rows;
}

}  // namespace perfrec
