#include "advice/place.h"

#include "base/file.h"

namespace warpsight {

void place_finding(const Trace& trace, const CodePlace& place, const std::string& label, Finding& finding) {
  finding.where = label.empty() ? "not recorded" : label;
  finding.locate = how_to_get_line(trace, place);
  const SourcePlace* line = place.own != nullptr ? place.own : place.source;
  if (line == nullptr || !known(line->line)) return;
  finding.file = line->file;
  finding.line = line->line;
  if (!line->text.empty() && !line->line_is_definition) finding.where += ": " + line->text;
}

void name_surroundings(const Trace& trace, const CodePlace& place, Finding& finding) {
  for (const SourcePlace* frame : {place.innermost, place.called, place.source, place.own}) {
    if (frame != nullptr) finding.within.insert(finding.within.end(), {frame->function, frame->file});
  }
  finding.within.push_back(trace.string(place.outer_op));
  if (place.source != nullptr && place.source->owner == CodeOwner::kPackage)
    finding.library = file_name(place.source->file);
}

std::string_view operator_around(const Finding& finding) {
  return finding.within.empty() ? std::string_view() : finding.within.back();
}

void place_at_launch(const Trace& trace, const CodePlace& place, Finding& finding) {
  finding.locate = how_to_get_line(trace, place);
  // A bare address, as in the trace of a killed `record`, says less than the kernel's name.
  if (place.source == nullptr || (place.source->function.empty() && !known(place.source->line))) return;
  finding.where = place.label(trace);
  finding.file = place.source->file;
  finding.line = place.source->line;
}

}  // namespace warpsight
