#pragma once

#include <optional>
#include <string>

#include "common/model/capture.h"
#include "trace/analysis/trace.h"
#include "trace/knowledge/knowledge.h"
#include "trace/report/thinning.h"

namespace perfrec::report {

// Gives the parts of a trace that a report needs.
TraceParts PartsToLoad();

// What a report says of a trace beside its events.
struct Subject {
  std::string operand;             // The ID or file name by which `analyze` finds it, if any.
  std::optional<Capture> capture;  // The report shows its id, tags and notes.
  bool is_redacted = false;
  bool had_symbol_path = false;
};

// Makes one page that needs no other file. `site` replaces the built-in knowledge in the findings.
std::string ReportHtml(const Trace& trace, const Subject& subject, Limits limits = {},
                       const Knowledge* site = nullptr);

}  // namespace perfrec::report
