#include "trace/merge/merge.h"

#include "trace/etl/reader.h"
#include "trace/merge/descriptions.h"
#include "trace/merge/detail_events.h"
#include "trace/merge/event_copier.h"
#include "trace/merge/rundowns.h"

namespace perfrec::etl {
namespace {

void TakeThreadStacks(Bytes file, Survey& survey) {
  for (Reader reader(file); const Record* const record = reader.Next();) {
    if (!survey.rundown_stacks.Take(*record)) continue;
    survey.largest_record = std::max(survey.largest_record, record->whole.size());
  }
}

// The detail never makes the trace longer.
DetailEvents TakeDetail(DetailInput input, Survey& survey) {
  input.from = std::max(input.from, survey.events.first);
  input.until = std::min(input.until, survey.events.last);
  DetailEvents detail(input, survey.inputs.front().file);
  survey.masks[0] |= input.enable_flags;
  survey.largest_record = std::max(survey.largest_record, detail.largest_record());
  return detail;
}

Timeline WriteHeldRecords(const Survey& survey, const MergeOptions& options, ExportNames& exports,
                          PlacedRecords& out, MergeReport& report) {
  const Lifetimes lifetimes(survey);
  const Rundowns rundowns(survey, lifetimes, options.start_at_first_event);
  WriteDescriptions(survey, rundowns.timeline(), options, out);
  survey.trimming.WriteFileNames({rundowns.timeline().start_rundown, 0}, out);
  ImageIdentities identities(options, exports);
  rundowns.Write(options.command_lines, identities, out);
  identities.Count(report);
  survey.rundown_stacks.Write(rundowns.timeline().end_rundown, out);

  const auto lists_process = [](const LifetimeEvent& event) {
    return event.record->role == Role::kProcess && event.phase > Phase::kEnd;
  };
  if (!survey.first_samples.empty() && std::ranges::none_of(lifetimes.events, lists_process)) {
    report.warnings.emplace_back(
        "no input has a rundown, so processes and modules that are older than the trace have no "
        "names; add a kernel trace that was stopped just after it");
  }
  return rundowns.timeline();
}

// They go to the very start, since Windows' readers need a schema before its first event.
void WriteSchemas(const std::shared_ptr<SchemaSource>& source, const EventList& added_events,
                  Ticks start, Survey& survey, PlacedRecords& out, MergeReport& report) {
  for (std::size_t i = 0; i < added_events.size(); ++i) {
    survey.missing_schemas.Note(RecordIn(added_events.RecordAt(i)));
  }
  const auto found =
      std::move(survey.missing_schemas).Fetch(source, survey.inputs.front().header.pointer_size);
  if (!found) {
    report.warnings.emplace_back(
        "some providers' events have no schema, as Windows did not give the schemas in time; "
        "`perfctl merge` can add them later");
    return;
  }
  for (const std::string& record : found->records) {
    out.Add({start, 0}, AsBytes(record));
    survey.largest_record = std::max(survey.largest_record, record.size());
  }
  if (found->is_over_limit) {
    report.warnings.emplace_back(
        "some providers' events have no schema, as there are too many kinds of them; record fewer "
        "providers or keywords");
  }
}

}  // namespace

MergeReport Merge(std::span<const MergeInput> inputs, const MergeOptions& options, File& output) {
  Survey survey(inputs, options.keep_from);
  if (!options.thread_stacks.empty()) TakeThreadStacks(options.thread_stacks, survey);
  CheckSameBoot(survey);
  DetailEvents detail = options.detail ? TakeDetail(*options.detail, survey) : DetailEvents();
  MergeReport report{survey.warnings};
  PlacedRecords placed;
  ExportNames exports;
  const Timeline timeline = WriteHeldRecords(survey, options, exports, placed, report);

  EventList events;
  if (options.add_events) options.add_events(timeline.end, events);
  if (options.schemas) {
    WriteSchemas(options.schemas, events, timeline.start, survey, placed, report);
  }
  std::size_t largest = survey.largest_record;
  Ticks end = timeline.end;
  for (std::size_t i = 0; i < events.size(); ++i) {
    placed.Add({std::max(events.TimeAt(i), timeline.start), 0}, events.RecordAt(i));
    largest = std::max(largest, events.RecordAt(i).size());
    end = std::max(end, events.TimeAt(i));
  }

  LogHeader header = MergedHeader(survey, timeline);
  header.buffer_size = Writer::kDefaultBufferSize;
  if (sizeof(BufferHeader) + largest > header.buffer_size) header.buffer_size *= 2;
  Writer writer(output, header, survey.masks);
  EventCopier copier(survey, timeline.start, exports);
  const auto add_held = [&](std::uint16_t cpu, EventList held) {
    for (std::size_t i = 0; i < held.size(); ++i) exports.AddHits(RecordIn(held.RecordAt(i)));
    writer.Add(cpu, std::move(held));
  };
  const auto last_cpu = static_cast<std::uint16_t>(header.cpus - 1);
  for (std::uint16_t cpu = 0; cpu <= last_cpu; ++cpu) {
    add_held(cpu, placed.TakeCpu(cpu));
    copier.AddTo(writer, cpu);
    add_held(cpu, detail.TakeCpu(cpu));
  }
  writer.Flush();
  events.Clear();
  exports.Write(end, events);
  writer.Add(last_cpu, std::move(events));
  writer.Finish();
  return report;
}

}  // namespace perfrec::etl
