#include "advice/timeline/sites.h"

#include "advice/place.h"
#include "analysis/stalls/host_gaps.h"
#include "base/kernel_name.h"

namespace warpsight {
namespace {

constexpr size_t kMostSites = 20'000;
constexpr size_t kPlacesNamed = 3;
// With this share of the time at one place, the others are not worth naming.
constexpr double kSolePlaceShare = 0.95;
// A largest place with less than one part in this many does not stand for the rest, or is not even worth a figure.
constexpr Int kAllOverPart = 4, kThinPart = 20;

struct Place {
  std::string label;
  CodePlace code;
  std::string range;  // the innermost that the program or its framework named
  Int total_ns = 0;
};

// The largest. But a backward pass often has no lines, and is changed by editing the forward pass, which has.
const Place& place_to_show(const std::vector<Place>& places, Int total_ns) {
  const auto has_line = [](const Place& place) { return place.code.source != nullptr; };
  if (!places[0].code.backward) return places[0];
  const auto lined = std::ranges::find_if(places, has_line);
  return lined != places.end() && lined->total_ns >= total_ns / kThinPart ? *lined : places[0];
}

// `places` are all of them, largest first.
void word_spread(const Trace& trace, const std::vector<Place>& places, const Place& shown, Int total_ns,
                 Finding& finding) {
  const Place& first = places[0];
  const CodePlace& code = shown.code;
  if (places.size() == 1 || first.total_ns >= kSolePlaceShare * total_ns) return;
  // Work that is spread over a library's lines is better placed at the program's own line that leads to them.
  Int under_own_ns = 0;
  for (const Place& place : places) under_own_ns += place.code.own == code.own ? place.total_ns : 0;
  if (code.own != nullptr && shown.total_ns < under_own_ns / 2) place_finding(trace, code, code.own->label(), finding);
  if (finding.file.empty() && first.total_ns < total_ns / kAllOverPart)
    finding.where = text("all over: {}, the largest being {}", counted(places.size(), "place"), finding.where);
  if (first.total_ns < total_ns / kThinPart) {
    finding.evidence += text(" It is spread thinly over {}.", counted(places.size(), "place"));
    return;
  }
  std::vector<std::string> parts;
  for (const Place& place : std::span(places).first(std::min(places.size(), kPlacesNamed))) {
    CodePlace inner = place.code;
    inner.own = nullptr;
    parts.push_back(text("{} {}", show_percent(static_cast<double>(place.total_ns) / total_ns),
                         inner.source != nullptr ? inner.label(trace) : place.label));
  }
  finding.evidence += text(" By place: {}.", join(parts, "; "));
}

}  // namespace

size_t Sites::Hash::operator()(const Key& key) const {
  size_t hash = key.ranges;
  for (const Int part : {key.stack, key.call, key.kernel}) hash = hash * 1'000'003 + static_cast<size_t>(part);
  return hash;
}

void Sites::add(const Slice& slice, Index call, Index work, bool is_of_work, Int weight_ns, Window moment) {
  Key key;
  if (call != kNoIndex) key = {slice.calls[call].stack, slice.calls[call].ranges, slice.calls[call].name};
  if (work != kNoIndex) key.kernel = slice.work[work].name;
  // A graph's node is placed where it was captured.
  if (work != kNoIndex && is_of_work) key = {slice.work[work].stack, slice.work[work].ranges, key.call, key.kernel};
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
  add(slice, call, slice.calls[call].work, false, weight_ns, moment);
}

void Sites::add_work(const Slice& slice, Index work, Int weight_ns, Int until_ns) {
  add(slice, slice.work[work].call, work, true, weight_ns,
      {slice.work[work].start_ns, std::max(slice.work[work].end_ns, until_ns)});
}

void Sites::locate(const Setting& setting, Finding& finding) const {
  const Trace& trace = setting.trace;
  std::map<std::string, std::pair<Place, Site>> by_label;  // with its largest site
  for (const auto& [key, site] : std::map<Key, Site>(sites_.begin(), sites_.end())) {
    const CodePlace code = setting.places.of(key.stack, setting.paths, key.ranges);
    const std::string range = user_range_of(trace, setting.paths, key.ranges);
    std::string label = code.label(trace);
    if (code.source == nullptr) {
      if (label.empty()) label = known(key.kernel) ? short_name(trace.string(key.kernel)) : trace.string(key.call);
      if (!range.empty()) label += " in " + range;
    }
    auto& [place, largest] = by_label.try_emplace(label, Place{label, code, range}, site).first->second;
    accumulate(place.total_ns, site.total_ns);
    if (site.total_ns > largest.total_ns) largest = site;
  }
  if (by_label.empty()) return;
  std::vector<Place> places;
  places.reserve(by_label.size());
  for (const auto& [label, entry] : by_label) places.push_back(entry.first);
  std::ranges::stable_sort(places, std::greater(), &Place::total_ns);

  const Place& shown = place_to_show(places, total_ns_);
  const Site& largest = by_label[shown.label].second;
  place_finding(trace, shown.code, shown.label, finding);
  finding.start_ns = largest.moment.from_ns;
  finding.end_ns = largest.moment.to_ns;
  finding.process = largest.process;
  finding.device = largest.device;
  word_spread(trace, places, shown, total_ns_, finding);
  finding.within = {shown.range};
  name_surroundings(trace, shown.code, finding);
}

}  // namespace warpsight
