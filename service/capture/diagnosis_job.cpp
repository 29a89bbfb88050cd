#include "service/capture/diagnosis_job.h"

#include <algorithm>
#include <utility>

#include "common/base/background_work.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/model/capture_json.h"
#include "common/model/finding_text.h"
#include "service/capture/diagnosis_symbols.h"
#include "service/capture/read_back.h"
#include "storage/spare_file.h"
#include "trace/diagnosis/diagnose.h"
#include "trace/redact/delivery.h"

namespace perfrec {

PERFREC_JSON_FIELDS(DiagnosisSettings, knowledge, symbol_path, symbol_cache_size)
PERFREC_JSON_FIELDS(RedactionJob, data_folder, reader, description, output, keep_free)
PERFREC_JSON_FIELDS(DiagnosisJob, settings, symbol_cache, keep_free, describes, redaction)

namespace {

// Half a name would get past redaction, so a sentence is cut between words.
void CutOff(std::string& text, std::size_t limit) {
  if (text.size() <= limit) return;
  const std::size_t space = text.rfind(' ', limit);
  text = text.substr(0, space == std::string::npos ? 0 : space) + "...";
}

// A trace and a site's file can hold texts of any length, and a capture must fit into a reply.
Diagnosis WithShortTexts(Diagnosis diagnosis) {
  constexpr std::size_t kLongestName = 1024;
  constexpr std::size_t kLongestSentence = 2048;
  constexpr std::size_t kLongestAdvice = 8192;
  CutOff(diagnosis.verdict.summary, kLongestSentence);
  for (std::string& line : diagnosis.verdict.evidence) CutOff(line, kLongestSentence);
  for (Finding& finding : diagnosis.findings) {
    CutOff(finding.summary, kLongestSentence);
    CutOff(finding.advice, kLongestAdvice);
    for (std::string& line : finding.evidence) CutOff(line, kLongestSentence);
    for (std::string* const name : NamesIn(finding)) CutOff(*name, kLongestName);
  }
  return diagnosis;
}

std::optional<Knowledge> SiteKnowledgeIfUsable(const std::string& file) {
  try {
    return ReadSiteKnowledge(file);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string CaptureLine(const Capture& capture) {
  return std::string(kCaptureLine) + Serialise(Json::parse(ToStoredJson(capture)), -1);
}

// The output is a SpareFile of the service, which may empty it at any time.
void WriteRedactedCopy(const redact::Delivery& delivery, const RedactionJob& job) {
  File copy(PathFromUtf8(job.output), File::Mode::kUpdate);
  std::uint64_t size = 0;
  const auto require_room = [&] {
    const std::uint64_t free = FreeSpace(copy.path().parent_path());
    const std::uint64_t room = size + free - std::min(free, job.keep_free);
    if (delivery.capture().size_bytes <= room) return;
    Fail("the copy takes {}, and the host's disk has {} to spare; free some space",
         HumanSize(delivery.capture().size_bytes), HumanSize(room));
  };
  const auto append = [&](Bytes bytes) {
    if (copy.Size() != size) Fail("the copy was emptied for the host's own captures");
    copy.WriteAt(size, bytes);
    const std::uint64_t before = std::exchange(size, size + bytes.size());
    if (before / SpareFile::kSyncStep == size / SpareFile::kSyncStep) return;
    copy.Sync();
    require_room();
  };
  require_room();
  delivery.Write(0, append, [] {});
}

Capture RunRedactionJob(const Path& trace_file, const RedactionJob& job) {
  const Capture stored =
      FromStoredJson(ReadFile(PathFromUtf8(job.description), kMaxCaptureJsonBytes));
  const auto file = std::make_shared<const File>(trace_file, File::Mode::kRead);
  const redact::Checkpoint go_on = [] {};
  const redact::Delivery delivery(
      stored, file,
      std::make_shared<const redact::Redaction>(
          stored, *file, redact::InstallationKey(DataFolder(PathFromUtf8(job.data_folder))), go_on),
      job.reader);
  if (!job.output.empty()) WriteRedactedCopy(delivery, job);
  return delivery.capture();
}

}  // namespace

std::string ToJson(const DiagnosisJob& job) { return Serialise(job, -1); }

void RunDiagnosisJob(const Path& trace_file, std::string_view job_json,
                     const std::function<void(const std::string& line)>& answer) {
  const BackgroundWork background;
  const DiagnosisJob job = Json::parse(job_json);
  if (job.redaction) return answer(CaptureLine(RunRedactionJob(trace_file, *job.redaction)));
  if (job.describes) {
    Capture described;
    ReadBack(MappedFile(trace_file).bytes(), described);
    answer(CaptureLine(described));
  }
  const DiagnosisSettings& settings = job.settings;
  const auto warn = [&](const std::string& text) {
    answer(std::string(kWarningLine) + Printable(text));
  };
  std::optional<Knowledge> site;
  // The error would quote the file, which may be a link to any other by now.
  if (!settings.knowledge.empty() && !(site = SiteKnowledgeIfUsable(settings.knowledge))) {
    warn("[diagnosis] knowledge: the file was left out; `perfrecd check-config` says why");
  }
  // The file is taken as it is, since the service unpacks no archive.
  Trace trace = LoadTrace(MappedFile(trace_file).bytes(), {kDiagnosisParts});
  const auto diagnose = [&] {
    const Diagnosis diagnosis =
        WithShortTexts(Diagnose(trace, {}, site ? *site : Knowledge::BuiltIn()));
    answer(std::string(kDiagnosisLine) + ToJson(diagnosis, -1));
  };
  diagnose();
  if (settings.symbol_path.empty()) return;

  DiagnosisSymbols symbols(
      trace, {PathFromUtf8(job.symbol_cache), settings.symbol_cache_size, job.keep_free});
  if (symbols.LoadCached()) diagnose();
  const bool has_more_names = symbols.LoadAlong(settings.symbol_path);
  for (const std::string& warning : symbols.warnings()) warn("[symbols] path: " + warning);
  if (has_more_names) diagnose();
}

}  // namespace perfrec
