#include "advice/timeline/sites.h"

#include "analysis/stalls/host_gaps.h"
#include "base/kernel_name.h"

namespace warpsight {
namespace {

constexpr size_t kMostSites = 20'000;
constexpr size_t kPlacesNamed = 3;

}  // namespace

void Sites::add(const Slice& slice, Index call, Index work, Int weight_ns, Window moment) {
  Key key;
  if (call != kNoIndex) key = {slice.calls[call].stack, slice.calls[call].ranges, slice.calls[call].name};
  if (work != kNoIndex) key.kernel = slice.work[work].name;
  if (sites_.size() >= kMostSites && !sites_.contains(key)) key = {.call = key.call};
  Site& site = sites_[key];
  ++count_;
  ++site.count;
  accumulate(total_ns_, weight_ns);
  accumulate(site.total_ns, weight_ns);
  const Int mean_ns = site.total_ns / site.count;
  if (site.count > 1 && std::abs(weight_ns - mean_ns) > std::abs(site.typical_ns - mean_ns)) return;
  site = {site.count, site.total_ns, weight_ns, moment, slice.process, slice.work[std::max(work, 0)].device};
}

void Sites::add_call(const Slice& slice, Index call, Int weight_ns, Window moment) {
  add(slice, call, slice.calls[call].work, weight_ns, moment);
}

void Sites::add_work(const Slice& slice, Index work, Int weight_ns, Int until_ns) {
  add(slice, slice.work[work].call, work, weight_ns,
      {slice.work[work].start_ns, std::max(slice.work[work].end_ns, until_ns)});
}

void Sites::locate(const Setting& setting, Finding& finding) const {
  struct Place {
    std::string label;
    CodePlace code;
    const Site* largest;
    Int total_ns = 0;
  };
  const Trace& trace = setting.trace;
  std::map<std::string, Place> by_label;
  for (const auto& [key, site] : sites_) {
    const CodePlace code = setting.places.of(key.stack, setting.paths, key.ranges);
    std::string label = code.label(trace);
    if (code.source == nullptr) {
      if (label.empty()) label = known(key.kernel) ? short_name(trace.string(key.kernel)) : trace.string(key.call);
      const std::string range = user_range_of(trace, setting.paths, key.ranges);
      if (!range.empty()) label += " in " + range;
    }
    Place& place = by_label.try_emplace(label, Place{label, code, &site}).first->second;
    accumulate(place.total_ns, site.total_ns);
    if (site.total_ns > place.largest->total_ns) place.largest = &site;
  }
  std::vector<const Place*> places;
  places.reserve(by_label.size());
  for (const auto& [label, place] : by_label) places.push_back(&place);
  std::stable_sort(places.begin(), places.end(), [](auto* a, auto* b) { return a->total_ns > b->total_ns; });
  if (places.empty()) return;

  const Place& first = *places[0];
  place_finding(trace, first.code, first.label, finding);
  finding.start_ns = first.largest->moment.from_ns;
  finding.end_ns = first.largest->moment.to_ns;
  finding.process = first.largest->process;
  finding.device = first.largest->device;
  if (places.size() == 1 || first.total_ns >= 0.95 * total_ns_) return;

  // Work that is spread over a library's lines is better placed at the program's own line that leads to them.
  Int under_own_ns = 0;
  for (const Place* place : places) under_own_ns += place->code.own == first.code.own ? place->total_ns : 0;
  if (first.code.own != nullptr && first.total_ns < under_own_ns / 2)
    place_finding(trace, first.code, first.code.own->label(), finding);
  if (finding.file.empty() && first.total_ns < total_ns_ / 4)
    finding.where = text("all over: {}, the largest being {}", counted(places.size(), "place"), finding.where);
  if (first.total_ns < total_ns_ / 20) {
    finding.evidence += text(" It is spread thinly over {}.", counted(places.size(), "place"));
    return;
  }
  std::vector<std::string> parts;
  for (size_t index = 0; index < std::min(places.size(), kPlacesNamed); ++index) {
    CodePlace code = places[index]->code;
    code.own = nullptr;
    parts.push_back(text("{} {}", show_percent(static_cast<double>(places[index]->total_ns) / total_ns_),
                         code.source != nullptr ? code.label(trace) : places[index]->label));
  }
  finding.evidence += text(" By place: {}.", join(parts, "; "));
}

void place_finding(const Trace& trace, const CodePlace& place, const std::string& label, Finding& finding) {
  finding.where = label.empty() ? "not recorded" : label;
  finding.locate = how_to_get_line(trace, place);
  const SourcePlace* line = place.own != nullptr ? place.own : place.source;
  if (line == nullptr || !known(line->line)) return;
  finding.file = line->file;
  finding.line = line->line;
  if (!line->text.empty() && !line->line_is_definition) finding.where += ": " + line->text;
}

}  // namespace warpsight
