#pragma once

#include <cstdint>
#include <deque>

#include "trace/etl/reader.h"
#include "trace/merge/export_names.h"
#include "trace/merge/survey.h"

namespace perfrec::etl {

// The second pass of a merge: reads the records that are copied as they are, as the writer asks for
// them. It must outlive that.
class EventCopier {
 public:
  // Records that lie before `start` are moved there. `exports` gets the code that they hit.
  EventCopier(const Survey& survey, Ticks start, ExportNames& exports);

  void AddTo(Writer& writer, std::uint16_t cpu);

 private:
  struct Source {
    const SurveyedInput& input;
    Reader reader;
  };

  bool IsCopied(const Record& record, const SurveyedInput& input) const;
  void Read(Source& source, const InputPiece& piece, EventList& out) const;

  const Survey& survey_;
  const Ticks start_;
  ExportNames& exports_;
  std::deque<Source> sources_;
};

}  // namespace perfrec::etl
