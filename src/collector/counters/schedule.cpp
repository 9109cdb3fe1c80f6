#include "collector/counters/schedule.h"

#include <algorithm>
#include <utility>

#include "nvidia/counters/pass_plan.h"

namespace warpsight::counting {
namespace {

using Kind = Step::Kind;

// How many of its own launches a kernel lets go by while the held pass waits for a rarer one.
constexpr int kMostPassedOver = 64;
// Trying a pass again is cheaper than a replay, where there are dozens of kernels.
constexpr int kMostRoutineMismatches = 3;
// These make the inputs, or are all of a short script. The dozens that follow nearly always repeat.
constexpr int kFirstRoutineKernels = 2;
constexpr int kMostFailures = 3;
// On an H100, a kernel whose 25 MB fit the L2 wrote 8 MB to DRAM right after its replay, and 0.2 MB eight launches on.
constexpr int kEarlyLaunches = 8;
// Counted launches are not timed, so a short loop leaves the timeline these before any pass is taken again.
constexpr int kTimedLaunches = 4;
// On an H100 the first gives 60 samples for each microsecond of a kernel, and the second 2,000.
constexpr size_t kFirstPeriodPower = 12;
constexpr size_t kDensePeriodPower = 7;
constexpr Int kFewestSamples = 5000;
// Kernels that spin on a barrier never execute quite the same number of instructions.
constexpr double kControlTolerance = 0.02;
// The same instructions at other addresses show only in the time.
constexpr double kDurationFactor = 1.5;
constexpr double kDurationNoiseNs = 10'000;

bool did_same_work(const Reading& first, const Reading& second) {
  const auto [fewer, more] = std::minmax(first.values[kControlIndex], second.values[kControlIndex]);
  const auto [shorter, longer] = std::minmax(first.values[kDurationIndex], second.values[kDurationIndex]);
  return !(more > fewer * (1 + kControlTolerance)) && !(longer > shorter * kDurationFactor + kDurationNoiseNs);
}

}  // namespace

void Schedule::count_launch(Subject& subject, Int now_ns) {
  ++launches_;
  if (++subject.launches > 1) subject.longest_gap = std::max(subject.longest_gap, launches_ - subject.last_launch);
  if (subject.launches == 1 && subject.is_routine) ++routine_kernels_;
  if (subject.launches == 2 && wants_more(subject)) repeating_.push_back(&subject);
  subject.last_launch = launches_;
  subject.last_seen_ns = now_ns;
  subject.predecessor = std::exchange(latest_, &subject);
}

Step Schedule::choose(Subject& subject, Leave leave, Int now_ns) {
  count_launch(subject, now_ns);
  if (wants_values(subject) && leave.replay) {
    const bool may_be_only_launch =
        subject.launches == 1 && leave.reserve && (!subject.is_routine || routine_kernels_ <= kFirstRoutineKernels);
    if (wants_.always_replay || subject.must_replay || may_be_only_launch) return {Kind::kWhole};
  }
  if (!subject.is_routine && subject.launches == 1 && wants_.samples) return sample_step(subject);
  // The first launch loads the kernel and fills the caches.
  if (subject.launches == 1 || rests(subject)) return {};
  const Step next = first_lacking(subject);
  if (!next) return {};
  const bool is_patient = ++subject.passed_over < kMostPassedOver;
  // A library uses one kernel and shape for several problems. The kernel before it tells most of them apart.
  const bool is_other_problem =
      subject.is_routine && subject.anchor != nullptr && subject.anchor != subject.predecessor;
  if (is_other_problem && subject.passed_over < 2 * kMostPassedOver) return {};
  if (!lacks(subject, held_)) {
    const auto waits = [&](const Subject* other) {
      return !other->takes_again && is_expected(*other) && lacks(*other, held_);
    };
    if (is_patient && std::any_of(repeating_.begin(), repeating_.end(), waits)) return {};
    held_ = next;
  }
  if (held_.kind != Kind::kRest || leave.replay) return held_;
  take(subject, held_, false);
  return {};
}

bool Schedule::rests(Subject& subject) {
  if (subject.launches_to_rest == 0) return false;
  --subject.launches_to_rest;
  return true;
}

bool Schedule::take(Subject& subject, Step step, bool opens_session) {
  subject.passed_over = 0;
  if (step.kind != Kind::kWhole) subject.anchor = subject.predecessor;
  if (step.kind == Kind::kPass || step.kind == Kind::kRest) subject.taken.push_back(step);
  const bool is_disturbed = opens_session || (wants_.warm_cache && launches_ <= last_early_launch_);
  const bool is_early = is_disturbed && step.kind == Kind::kPass && !subject.takes_again;
  if (is_early) subject.taken_early.push_back(step);
  // Only once it has had every pass, since the program may not repeat it for much longer.
  if (subject.taken.size() == readings_wanted() && !subject.taken_early.empty()) {
    subject.takes_again = true;
    subject.launches_to_rest = step.kind == Kind::kRest ? kEarlyLaunches : kTimedLaunches;
    for (const Step early : std::exchange(subject.taken_early, {})) std::erase(subject.taken, early);
  }
  return is_early;
}

Step Schedule::choose_picked(const Subject& subject) const {
  return readings_wanted() > 0 ? Step{Kind::kWhole} : wants_.samples ? sample_step(subject) : Step{};
}

bool Schedule::wants_values(const Subject& subject) const {
  return readings_wanted() > 0 && !subject.has_final_values && subject.failures < kMostFailures;
}

Step Schedule::sample_step(const Subject& subject) const {
  const bool is_short = subject.samplings > 0 && subject.samples < kFewestSamples;
  return {Kind::kSample, is_short ? kDensePeriodPower : kFirstPeriodPower};
}

bool Schedule::lacks(const Subject& subject, Step step) const {
  if (step.kind == Kind::kSample) return wants_.samples && !subject.has_enough_samples && step == sample_step(subject);
  return step && wants_values(subject) &&
         std::find(subject.taken.begin(), subject.taken.end(), step) == subject.taken.end();
}

Step Schedule::first_lacking(const Subject& subject) const {
  for (size_t pass = 0; pass < wants_.passes; ++pass) {
    if (lacks(subject, {Kind::kPass, pass})) return {Kind::kPass, pass};
  }
  if (wants_.rest && lacks(subject, {Kind::kRest})) return {Kind::kRest};
  return lacks(subject, sample_step(subject)) ? sample_step(subject) : Step{};
}

bool Schedule::is_expected(const Subject& subject) const {
  return launches_ - subject.last_launch <= 2 * subject.longest_gap;
}

void Schedule::add(Subject& subject, Step step, Reading reading, Leave leave) {
  if (step.kind != Kind::kPass) last_early_launch_ = launches_ + kEarlyLaunches;
  if (!wants_values(subject)) return;
  if (step.kind == Kind::kWhole) {
    subject.reserve = std::move(reading);
    if (subject.launches > 1 || wants_.always_replay) settle(subject);
    return;
  }
  // Patched code runs other instructions, so only passes are compared. The first of them is kept in front.
  const bool is_pass = step.kind == Kind::kPass;
  if (is_pass && subject.passes_read > 0 && !did_same_work(subject.rotated[0], reading)) {
    if (subject.rotated.size() == readings_wanted()) return settle(subject);
    std::erase(subject.taken, step);
    const bool gives_up = ++subject.mismatches > kMostRoutineMismatches;
    subject.must_replay = leave.replay && (gives_up || !subject.is_routine);
    if (gives_up && !leave.replay) settle(subject);
    return;
  }
  std::vector<Reading>& rotated = subject.rotated;
  const bool leads = is_pass && subject.passes_read++ == 0;
  if (const auto early = std::ranges::find(rotated, reading.config, &Reading::config); early != rotated.end()) {
    *early = std::move(reading);
  } else {
    rotated.insert(leads ? rotated.begin() : rotated.end(), std::move(reading));
  }
  if (rotated.size() < readings_wanted()) return;
  subject.reserve.reset();
  if (std::ranges::none_of(rotated, &Reading::is_early)) settle(subject);
}

void Schedule::add_picked(Subject& subject, Reading reading) {
  subject.reserve = std::move(reading);
  settle(subject);
}

void Schedule::add_samples(Subject& subject, Int samples) {
  subject.has_enough_samples = samples >= kFewestSamples || sample_step(subject).index == kDensePeriodPower;
  subject.samples += samples;
  ++subject.samplings;
  retire_if_done(subject);
}

void Schedule::add_failure(Subject& subject, Step step) {
  std::erase(subject.taken, step);
  ++subject.failures;
  retire_if_done(subject);
}

bool Schedule::has_enough(const Subject& subject) const {
  return subject.reserve || (!subject.rotated.empty() && subject.rotated.size() == readings_wanted());
}

void Schedule::settle(Subject& subject) {
  subject.is_whole |= has_enough(subject);
  subject.was_replayed |= subject.reserve && wants_.passes > 1;
  if (subject.reserve) subject.rotated = {*std::exchange(subject.reserve, std::nullopt)};
  for (Reading& reading : std::exchange(subject.rotated, {})) ready_.push_back(std::move(reading));
  subject.has_final_values = true;
  retire_if_done(subject);
}

void Schedule::retire_if_done(const Subject& subject) {
  if (!wants_values(subject) && !wants_more(subject)) std::erase(repeating_, &subject);
}

}  // namespace warpsight::counting
