#include "trace/report/report.h"

#include <openssl/evp.h>
#include <zstd.h>

#include <future>

#include "common/base/error.h"
#include "trace/analysis/tables.h"
#include "trace/analysis/tables/wait_rows.h"
#include "trace/report/page.h"
#include "trace/report/report_data.h"

namespace perfrec::report {
namespace {

std::string Compressed(std::string_view data) {
  constexpr int kLevel = 1;
  std::string packed(ZSTD_compressBound(data.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), data.data(), data.size(), kLevel);
  if (ZSTD_isError(size) != 0) Fail("can't compress the report: {}", ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

// Base64 means nothing to HTML, so no name or note can end the element that holds the data.
std::string Base64(std::string_view data) {
  std::string text((data.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(data.data()),
                              static_cast<int>(data.size())));
  return text;
}

}  // namespace

TraceParts PartsToLoad() {
  TraceParts parts = kDiagnosisParts & ~part::kLatestSwitchesOnly;  // The tables need them all.
  for (const TableType& type : TableTypes()) parts |= type.report ? type.parts : 0;
  return parts | part::kWithoutKernelRows;
}

std::string ReportHtml(const Trace& trace, const Subject& subject, Limits limits,
                       const Knowledge* site) {
  constexpr int kMostRounds = 6;
  ShareBetweenThreads(trace);
  const Table waits = OpenTable("waits", trace);
  // In a storm of switches, the waits are most of a report's time and memory.
  const auto diagnose = [&] {
    if (site != nullptr) return Diagnose(trace, {}, *site);
    return Diagnose(trace, {}, Knowledge::BuiltIn(), tables::WaitReader::ListOf(waits).list);
  };
  const std::shared_future diagnosis = std::async(std::launch::async, diagnose).share();
  Cubes cubes = BuildCubes(trace, waits);
  Thinner thinner(cubes);
  std::string packed;
  for (int round = 0; round < kMostRounds; ++round) {
    thinner.ThinTo(limits);
    packed =
        Compressed(EncodeReportData(trace, subject, diagnosis.get(), cubes, thinner.Notices()));
    if (packed.size() <= limits.packed_bytes) break;
    limits.rows = thinner.RowCount() * 2 / 3;
    limits.keys /= 2;
    limits.stack_nodes /= 2;
  }
  return fmt::format("{}{}{}", kPageBeforeData, Base64(packed), kPageAfterData);
}

}  // namespace perfrec::report
