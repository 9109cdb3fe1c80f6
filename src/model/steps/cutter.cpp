#include "model/steps/cutter.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "model/frameworks.h"
#include "model/steps/figures.h"

namespace warpsight {
namespace {

// However many tracks share the memory, each keeps enough steps for a 95th percentile.
constexpr size_t kFewestKept = 256;
// The first steps are never thinned, since warm-up is sought among them. An autotuner can cut it into thousands.
constexpr size_t kEarlyPart = 4, kMostEarlySteps = 4096;
// So many steps in a row overturn what the earlier ones showed, as when a server's load changes.
constexpr int kStepsToOverturn = 4;

}  // namespace

StepCutter::StepCutter(const Trace& trace, Int process, Int device, Window window, size_t most_steps)
    : window_(window), blind_(trace.processes()[process].blind), most_steps_(std::max(most_steps, kFewestKept)) {
  track_.early_steps = std::min(most_steps_ / kEarlyPart, kMostEarlySteps);
  track_.process = process;
  track_.device = device;
}

TimeSplit StepCutter::split_between(const Reading& from, const Reading& to) {
  const Int compute_ns = to.compute_ns - from.compute_ns;
  const Int kernel_ns = to.kernel_ns - from.kernel_ns;
  const Int busy_ns = to.busy_ns - from.busy_ns;
  return {compute_ns, kernel_ns - compute_ns, busy_ns - kernel_ns, to.time_ns - from.time_ns - busy_ns};
}

// No event taken so far starts after `time_ns`, so what a union holds beyond it is one unbroken span.
StepCutter::Reading StepCutter::read_at(Int time_ns) const {
  return {time_ns, compute_.total_until(time_ns), kernels_.total_until(time_ns), busy_.total_until(time_ns)};
}

void StepCutter::take(const TrackEvent& event) {
  if (events_++ == 0) first_ns_ = event.start_ns;
  const Int before_ns = busy_.total_ns();
  busy_.add(event.start_ns, event.end_ns);
  if (event.token.id == Token::kUpload && !open_ && step_count_ == 0) loading_ns_ += busy_.total_ns() - before_ns;
  if (event.token.id >= 0) {
    kernels_.add(event.start_ns, event.end_ns);
    if (!event.is_communication) compute_.add(event.start_ns, event.end_ns);
    const size_t bit = Signature::bit_of(event.token.id);
    if (!kernel_bits_[bit] && event.token.id < Token::kUnnamed) kernel_ids_.insert(event.token.id);
    kernel_bits_.set(bit);
  }
  if (event.is_autotuning && !open_) tuning_ns_ = busy_.total_ns() - busy_in_steps_ns_;
  if (!open_) return;
  ++events_in_steps_;
  open_->signature.add(event.token);
  if (open_->signature.events == usual_events_) usual_end_ = {read_at(busy_.end_ns()), open_->signature};
}

void StepCutter::take_delayed(bool starts_step) {
  const TrackEvent event = delayed_.front();
  delayed_.pop_front();
  if (starts_step) {
    const Reading border = read_at(open_ ? std::min(busy_.end_ns(), event.start_ns) : event.start_ns);
    close_step(border);
    open_ = {border, kUnknown, {}};
  }
  take(event);
}

void StepCutter::add(const TrackEvent& event, const std::optional<StepPattern>& pattern) {
  if (!pattern) return take(event);
  track_.source = StepSource::kPattern;
  delayed_.push_back(event);
  const bool is_marked = recent_.ends(*pattern, event.token);
  if (is_marked || delayed_.size() > pattern->lead) take_delayed(is_marked);
  // The next step's lead begins after this mark.
  while (is_marked && !delayed_.empty()) take_delayed(false);
}

void StepCutter::add(const TrackEvent& event, const StepRanges::Slot& slot) {
  track_.source = StepSource::kRanges;
  if (slot.number > slot_) {
    slot_ = slot.number;
    const Int border_ns = std::min(busy_.end_ns(), event.start_ns);
    close_step(read_at(border_ns));
    // The window may begin while the GPU is busy with this step or an earlier one.
    const bool is_cut = events_ == 0 && known(slot.name) && slot.start_ns < window_.from_ns;
    first_is_cut_ = first_is_cut_ || is_cut;
    const Int start_ns = is_cut ? event.start_ns : std::min(std::max(border_ns, slot.start_ns), event.start_ns);
    if (known(slot.name))
      open_ = {read_at(start_ns), slot.name, {}, slot.token, events_ - events_to_last_end_, slot.range};
  }
  take(event);
}

// The time between two ranges belongs to the later step, unless it may be a wait for a request or other work
// altogether.
bool StepCutter::takes_time_before(size_t kind, const Reading& end) {
  if (track_.source != StepSource::kRanges || step_count_ == 0) return false;
  const Int start_ns = open_->start.time_ns;
  const bool is_close = kind == last_kind_ && start_ns - last_end_.time_ns < (end.time_ns - start_ns) / 2;
  closeness_.resize(kind_keys_.size());
  closeness_[kind] = std::clamp(closeness_[kind] + (is_close ? 1 : -1), -kStepsToOverturn, kStepsToOverturn);
  while (!blind_.empty() && blind_[0].to_ns <= last_end_.time_ns) blind_ = blind_.subspan(1);
  if ((!blind_.empty() && blind_[0].from_ns < start_ns) || 2 * open_->events_before > open_->signature.events)
    return false;
  return open_->token == TokenStep::kNone ? closeness_[kind] > 0 : open_->token == TokenStep::kLater;
}

void StepCutter::close_step(const Reading& end) {
  if (!open_) return;
  const std::pair key{open_->name, signatures_.kind_of(open_->signature)};
  const auto kind =
      static_cast<std::uint16_t>(std::find(kind_keys_.begin(), kind_keys_.end(), key) - kind_keys_.begin());
  if (kind == kind_keys_.size()) kind_keys_.push_back(key);
  Int events = open_->signature.events;
  if (takes_time_before(kind, end)) {
    open_->start = last_end_;
    events += open_->events_before;
  }
  if (early_starts_.size() < track_.early_steps) early_starts_.push_back(open_->start);
  keep({open_->start.time_ns, end.time_ns, split_between(open_->start, end), events, kind, StepPhase::kSteady,
        open_->range});
  busy_in_steps_ns_ += end.busy_ns - open_->start.busy_ns;
  kernels_in_steps_ns_ += end.kernel_ns - open_->start.kernel_ns;
  last_end_ = end;
  last_kind_ = kind;
  events_to_last_end_ = events_;
  usual_events_ = open_->signature.events;
  usual_end_.reset();
  open_.reset();
}

void StepCutter::keep(const Step& step) {
  std::vector<Step>& steps = track_.steps;
  const Int late = step_count_++ - static_cast<Int>(track_.early_steps);
  if (late > 0 && late % track_.stride != 0) return;
  steps.push_back(step);
  if (steps.size() < most_steps_) return;
  // Thinning by three keeps kinds that alternate.
  size_t kept = track_.early_steps;
  for (size_t index = track_.early_steps; index < steps.size(); index += 3) steps[kept++] = steps[index];
  steps.resize(kept);
  track_.stride *= 3;
}

void StepCutter::name_kinds(const Trace& trace, const std::vector<std::string>& range_names) {
  std::vector<Int> events(kind_keys_.size());
  for (const Step& step : track_.steps) events[step.kind] += step.events;
  const std::vector<Signature>& examples = signatures_.examples();
  std::vector<std::int32_t> ids(kernel_ids_.begin(), kernel_ids_.end());
  std::sort(ids.begin(), ids.end());
  for (size_t kind = 0; kind < kind_keys_.size(); ++kind) {
    const auto [range, example] = kind_keys_[kind];
    size_t main = kind;
    for (size_t other = 0; other < kind_keys_.size(); ++other) {
      if (kind_keys_[other].first == range && kind_keys_[other].second < examples.size() &&
          std::pair(events[other], main) > std::pair(events[main], other)) {
        main = other;
      }
    }
    std::string& name = track_.kinds.emplace_back().name;
    name = known(range) ? range_names[range] : "step";
    if (example == examples.size()) name = "other";
    if (example == examples.size() || main == kind) continue;
    const Signature &own = examples[example], &usual = examples[kind_keys_[main].second];
    const auto first_in = [&](const std::bitset<Signature::kBits>& bits) {
      const auto id = std::find_if(ids.begin(), ids.end(), [&](auto each) { return bits[Signature::bit_of(each)]; });
      return id == ids.end() ? "" : short_name(trace.string(*id));
    };
    const std::string added = first_in(own.ids & ~usual.ids), missing = first_in(usual.ids & ~own.ids);
    name += !added.empty()     ? " with " + added
            : !missing.empty() ? " without " + missing
                               : (own.blocks > usual.blocks ? ", larger" : ", smaller");
  }
}

// Steps that wait for the host keep the GPU less busy than loading the model and the data did, but they last longer.
// People record only a few steps of a model, so its upload is no part of the run however long it took.
bool StepCutter::steps_are_most(const Trace& trace) const {
  const Int outside_ns = busy_.total_ns() - tuning_ns_ - busy_in_steps_ns_;
  if (busy_in_steps_ns_ >= outside_ns) return true;
  if (!track_.steps_have_kernels) return false;
  Int steps_ns = 0;
  for (const Step& step : track_.steps) steps_ns += step.phase == StepPhase::kWarmUp ? 0 : step.duration_ns();
  if (steps_ns >= outside_ns) return true;
  const Framework framework = opening_framework(trace, track_.process);
  return (framework == Framework::kPyTorch || framework == Framework::kJax) && steps_ns >= outside_ns - loading_ns_;
}

void StepCutter::set_run(const Trace& trace) {
  Reading from{first_ns_};
  Reading to = read_at(busy_.end_ns());
  track_.steps_have_kernels = !track_.steps.empty() && 2 * kernels_in_steps_ns_ >= kernels_.total_ns();
  track_.run_is_steps = !track_.steps.empty() && steps_are_most(trace);
  if (track_.run_is_steps) {
    // Past every early warm-up step of the main kind, whatever came between them.
    size_t first = 0;
    for (size_t index = 0; index + 1 < early_starts_.size(); ++index) {
      const Step& step = track_.steps[index];
      if (step.phase == StepPhase::kWarmUp && (step.kind == 0 || index == first)) first = index + 1;
      if (step.phase == StepPhase::kDetailed && index == first) first = index + 1;
    }
    from = early_starts_[first];
    to = last_end_;
    for (const Step& step : std::span(track_.steps).subspan(first)) {
      if (step.phase == StepPhase::kDetailed) track_.detailed.push_back({step.start_ns, step.end_ns});
    }
  }
  track_.run = {from.time_ns, to.time_ns};
  track_.run_split = split_between(from, to);
}

StepTrack StepCutter::finish(const Trace& trace, const std::vector<std::string>& range_names,
                             const std::vector<Int>& load_times_ns, const std::vector<Window>& detail) {
  while (!delayed_.empty()) take_delayed(false);
  if (open_ && usual_end_ && track_.source == StepSource::kPattern) {
    open_->signature = usual_end_->signature;
    close_step(Reading(usual_end_->end));
  }
  const bool last_is_cut = open_ && window_.to_ns < trace.end_ns();
  close_step(read_at(busy_.end_ns()));
  if (first_is_cut_) track_.steps.front().phase = StepPhase::kPartlyTraced;
  if (last_is_cut) track_.steps.back().phase = StepPhase::kPartlyTraced;
  name_kinds(trace, range_names);
  const std::vector<Window>& blind = trace.processes()[track_.process].blind;
  auto unseen = blind.begin();
  for (Step& step : track_.steps) {
    while (unseen != blind.end() && unseen->to_ns <= step.start_ns) ++unseen;
    if (unseen != blind.end() && unseen->from_ns < step.end_ns) step.phase = StepPhase::kPartlyTraced;
  }
  add_step_figures(track_, load_times_ns, detail);
  if (track_.kinds.empty()) {
    track_.steps.clear();
    track_.source = StepSource::kNone;
  }
  set_run(trace);
  return std::move(track_);
}

}  // namespace warpsight
