#include "report/pace_result.h"

#include <algorithm>
#include <cmath>

#include "base/kernel_name.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

constexpr size_t kEntriesShown = 6;
// A smaller change is within what a replay can tell.
constexpr double kLeastNotableShare = 0.002;
// Of a path, in kernels: one that leaves the GPU time to rest, and one that does not.
constexpr double kRestingShare = 0.5, kUnbrokenShare = 0.9;

struct PathRow : PathEntry {
  Int step_ns;
};

struct WhatIfRow {
  const Prediction* prediction;
  Int run_ns, steps;

  Int gain_ns() const { return std::llround(std::max(prediction->share * run_ns, -1e18)); }
  Int per_step(Int time_ns) const { return steps > 0 ? time_ns / steps : kUnknown; }
  Int before_ns() const { return per_step(run_ns); }
  Int after_ns() const { return per_step(run_ns - gain_ns()); }
};

std::vector<PathRow> path_rows(const std::vector<PathEntry>& path, Int step_ns) {
  std::vector<PathRow> rows;
  rows.reserve(path.size());
  for (const PathEntry& entry : path)
    rows.push_back({entry, known(step_ns) ? std::llround(entry.share * step_ns) : kUnknown});
  return rows;
}

std::vector<PathRow> run_path(const Explanation& explanation) {
  return path_rows(explanation.pace.path,
                   explanation.steps > 0 ? explanation.pace.run_ns / explanation.steps : kUnknown);
}

std::optional<WhatIfRow> what_if_row(const Explanation& explanation) {
  const Pace& pace = explanation.pace;
  return pace.what_if ? std::optional(WhatIfRow{&*pace.what_if, pace.run_ns, explanation.steps}) : std::nullopt;
}

std::vector<PathRow> supposed_path(const WhatIfRow& row) { return path_rows(row.prediction->path, row.after_ns()); }

std::string label_of(const PathEntry& entry) { return known(entry.kernel) ? short_name(entry.name) : entry.name; }

const Record<PathRow>& entry_record() {
  static const auto record =
      Record<PathRow>("PathEntry", "One kind of work on a critical path.")
          .key("name", &PathEntry::name, "A kernel's full name, or words for other work.")
          .key("share", &PathEntry::share, "Its share of the path.", {"Of the path", Unit::kFraction})
          .nullable("step_ns", &PathRow::step_ns, "Its time in a mean step.", {"A step", Look::kIfAny})
          .key(
              "kind", [](auto& it) { return key_of(it.kind); },
              "`kernel`, `upload`, `download`, `communication`, `host` or `unexplained`.", "Kind")
          .nullable("rank", &PathEntry::rank, "In a path through several ranks, the one that holds most of this time.",
                    Unit::kId)
          .shown(
              "label", [](auto& it) { return label_of(it) + (known(it.rank) ? text(", on rank {}", it.rank) : ""); },
              "What");
  return record;
}

const Record<Supposition>& change_record() {
  static const auto record =
      Record<Supposition>("SupposedChange", "One --what-if.")
          .key("name", &Supposition::name, "As it was given.")
          .key("factor", &Supposition::factor, "How many times as fast it is taken to be.", Unit::kNumber)
          .key(
              "target", [](auto& it) { return key_of(it.target); }, "What the name was found to mean.")
          .key("events", &Supposition::events, "The pieces of GPU work and the calls in the run that it changes.");
  return record;
}

const Record<WhatIfRow>& what_if_record() {
  static const auto record =
      Record<WhatIfRow>("WhatIf", "The run with all supposed changes made. Times leave out the profiler's part.")
          .key("gain_ns", &WhatIfRow::gain_ns, "The time saved over the whole run; negative for a loss.")
          .nullable(
              "step_gain_ns", [](auto& it) { return it.per_step(it.gain_ns()); }, "The time saved in a mean step.")
          .key(
              "share", [](auto& it) { return it.prediction->share; }, "The saving as a share of the run.",
              Unit::kFraction)
          .nullable("baseline_step_ns", &WhatIfRow::before_ns, "The mean step without the changes.")
          .nullable("step_ns", &WhatIfRow::after_ns, "The mean step with them.")
          .list(
              "changes", change_record(), [](auto& it) { return it.prediction->changes; }, "In the order given.")
          .list("critical_path", entry_record(), supposed_path, "What would set the pace then, largest first.");
  return record;
}

const Record<SlowestSteps>& slowest_record() {
  static const auto record =
      Record<SlowestSteps>("SlowestSteps", "The slowest 1% of the busiest GPU's main kind of step.")
          .key("kind", &SlowestSteps::kind, "As in `steps`.")
          .key("steps", &SlowestSteps::steps, "How many they are.")
          .key("mean_ns", &SlowestSteps::mean_ns, "Their mean.")
          .list(
              "critical_path", entry_record(), [](auto& it) { return path_rows(it.path, it.mean_ns); },
              "Theirs alone, largest first.");
  return record;
}

std::string supposed(const Supposition& change) {
  std::string what = change.name;
  if (change.is_pattern) {
    what = "every kernel that matches " + what;
  } else if (change.target == Supposition::kPhase) {
    what = text("the {} phase", what);
  } else if (change.target >= Supposition::kHost) {
    what = "the " + what;
  } else if (change.target < Supposition::kUploads && !contains(what, text("{}:", key_of(change.target)))) {
    what = text("the {} {}", key_of(change.target), what);
  }
  return text("{} {:g} times as fast", what, change.factor);
}

std::string largest_part(const std::vector<PathEntry>& path) {
  return text("{} ({})", label_of(path[0]), show_percent(path[0].share));
}

double kernel_share(const std::vector<PathEntry>& path) {
  double share = 0;
  for (const PathEntry& entry : path) share += entry.kind == PathKind::kKernel ? entry.share : 0;
  return share;
}

std::vector<std::string> what_if_lines(const Explanation& explanation, const WhatIfRow& row) {
  const Prediction& prediction = *row.prediction;
  std::vector<std::string> changes, lines(1);
  for (const Supposition& change : prediction.changes) {
    changes.push_back(supposed(change));
    if (change.events == 0) lines.push_back(text("Nothing that is judged in this run belongs to {}.", change.name));
  }
  const Int before_ns = value_or(row.before_ns(), row.run_ns);
  const Int after_ns = value_or(row.after_ns(), row.run_ns - row.gain_ns());
  lines[0] = text("With {}, {} would ", join(changes, " and "), row.steps > 0 ? "a mean step" : "the run");
  lines[0] += std::abs(prediction.share) < kLeastNotableShare
                  ? text("still take {}.", show_ns(after_ns))
                  : text("take {} in place of {}, {} {}.", show_ns(after_ns), show_ns(before_ns),
                         show_percent(std::abs(prediction.share)), prediction.share > 0 ? "less" : "more");
  if (!prediction.path.empty())
    lines[0] += text(" The largest part of its critical path would be {}.", largest_part(prediction.path));
  const Pace& pace = explanation.pace;
  if (kernel_share(pace.path) < kRestingShare && kernel_share(prediction.path) > kUnbrokenShare)
    lines.emplace_back("The kernels would then run with no break, in which a GPU at its power limit lowers its clock.");
  if (!explanation.idle_is_judged) lines.emplace_back("This takes every gap between work to stay as long as it was.");
  if (pace.communicates && (pace.joined_ranks == 0 || !explanation.job.missing_ranks.empty()))
    lines.emplace_back("Time in which a collective waited for a rank that is not joined to it counts as transfer.");
  return lines;
}

std::string path_title(const Explanation& explanation) {
  const Pace& pace = explanation.pace;
  std::string title = explanation.steps > 0 ? "The critical path of a step" : "The critical path of the run";
  if (pace.joined_ranks > 0) {
    title += text(", through {} ranks", pace.joined_ranks);
  } else if (std::ranges::any_of(explanation.tracks,
                                 [&](auto& it) { return it.process != explanation.tracks[0].process; })) {
    title += ", as the mean of processes that are not joined";
  }
  if (pace.inferred_waits == 0) return title;
  return title + (pace.recorded_waits == 0
                      ? "; waits between streams are inferred"
                      : text("; {} of {} between streams are inferred", show_count(pace.inferred_waits),
                             counted(pace.inferred_waits + pace.recorded_waits, "wait")));
}

}  // namespace

const Record<Explanation>& pace_record() {
  static const auto record =
      Record<Explanation>()
          .object("what_if", what_if_record(), what_if_row, "Null without --what-if.")
          .object(
              "slowest_steps", slowest_record(), [](auto& it) { return it.pace.slowest; },
              "Null with fewer than 100 steps, or where the slowest do not stand out.")
          .key(
              "recorded_waits", [](auto& it) { return it.pace.recorded_waits; },
              "The waits between streams that the trace holds.")
          .key(
              "inferred_waits", [](auto& it) { return it.pace.inferred_waits; },
              "Those that were inferred from the order of calls and work.")
          .key(
              "joined_ranks", [](auto& it) { return it.pace.joined_ranks; },
              "The ranks that the critical path and --what-if join at their collectives.")
          .list("critical_path", entry_record(), run_path, "What sets the length of the run, largest first.")
          .showing(kEntriesShown)
          .list(
              "what_if_path", entry_record(),
              [](const Explanation& it) {
                const std::optional<WhatIfRow> row = what_if_row(it);
                return row ? supposed_path(*row) : std::vector<PathRow>();
              },
              "", "The critical path with those changes")
          .showing(kEntriesShown)
          .for_people();
  return record;
}

const Record<Explanation>& prediction_record() {
  static const auto record =
      Record<Explanation>("Prediction", "What `explain --what-if` answers.")
          .object(
              "what_if", what_if_record(), [](auto& it) { return *what_if_row(it); }, "Its figures.")
          .key(
              "lines", [](auto& it) { return what_if_lines(it, *what_if_row(it)); }, "Its words.");
  return record;
}

void describe_pace(const Explanation& explanation, Document& document) {
  table_in(document, "critical_path").title = path_title(explanation);
  if (const std::optional<SlowestSteps>& slowest = explanation.pace.slowest; slowest && !slowest->path.empty()) {
    document.heading.push_back(
        text("The slowest 1% of the steps ({}) take {} on average, against a median of {}. The largest part of their "
             "critical path is {}.",
             slowest->kind, show_ns(slowest->mean_ns), show_ns(slowest->usual_ns), largest_part(slowest->path)));
  }
  if (const std::optional<WhatIfRow> row = what_if_row(explanation)) {
    const std::vector<std::string> lines = what_if_lines(explanation, *row);
    document.heading.insert(document.heading.begin() + 1, lines.begin(), lines.end());
  }
}

}  // namespace warpsight
