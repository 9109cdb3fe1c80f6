#include "report/diff_result.h"

#include "base/kernel_name.h"
#include "base/text.h"
#include "base/units.h"
#include "report/counter_changes.h"
#include "report/diff_document.h"

namespace warpsight {
namespace {

constexpr size_t kKernelsShown = 10;
constexpr size_t kOthersShown = 5;

struct StepPart {
  const char* name;
  Int before_ns, after_ns;
};

std::string signed_ns(Int change_ns) {
  return known(change_ns) ? (change_ns > 0 ? "+" : "") + show_ns(change_ns) : "?";
}

std::string shown_name(const WorkChange& row) {
  if (row.before_name.empty() || row.after_name.empty()) return short_name(row.name());
  return from_to(short_name(row.before_name), short_name(row.after_name));
}

std::string show_time(const Change& change, Int time_ns, Verdict absent) {
  return change.verdict == absent ? "" : show_ns(time_ns);
}

std::vector<StepPart> parts_of_main_step(const Diff& diff) {
  if (diff.steps.empty() || !diff.steps[0].before_split || !diff.steps[0].after_split) return {};
  const TimeSplit& before = *diff.steps[0].before_split;
  const TimeSplit& after = *diff.steps[0].after_split;
  std::vector<StepPart> parts{{"compute", before.compute_ns, after.compute_ns},
                              {"exposed communication", before.communication_ns, after.communication_ns},
                              {"exposed copies", before.copy_ns, after.copy_ns},
                              {"untraced", before.untraced_ns, after.untraced_ns},
                              {"idle", before.idle_ns, after.idle_ns}};
  std::erase_if(parts, [](const StepPart& part) { return part.before_ns <= 0 && part.after_ns <= 0; });
  return parts;
}

const Record<Change>& change_keys() {
  static const auto record =
      Record<Change>()
          .key(
              "verdict", [](auto& it) { return label(it.verdict); },
              "Such as faster, slower, no change, new, gone or not comparable.", "Verdict")
          .nullable("before_ns", &Change::before_ns, "The time in BEFORE.")
          .nullable("after_ns", &Change::after_ns, "The time in AFTER.")
          .nullable(
              "change", [](auto& it) { return it.fraction.value; }, "0.05 is 5% slower.", Unit::kFraction)
          .nullable(
              "change_low", [](auto& it) { return it.fraction.low; }, "The low end of its interval.", Unit::kFraction)
          .nullable(
              "change_high", [](auto& it) { return it.fraction.high; }, "The high end.", Unit::kFraction);
  return record;
}

// Figures that are already text have the unit of ids, which sets them right.
const Record<Change>& change_columns() {
  static const auto record =
      Record<Change>()
          .include(change_keys())
          .shown("before_label", [](auto& it) { return show_time(it, it.before_ns, Verdict::kNew); },
                 {"Before", Unit::kId})
          .shown("after_label", [](auto& it) { return show_time(it, it.after_ns, Verdict::kGone); },
                 {"After", Unit::kId})
          .shown("change_label",
                 [](auto& it) { return measured(it.fraction.value) ? show_change(it.fraction.value) : ""; },
                 {"Change", Unit::kId})
          .shown("interval_label", [](auto& it) { return show_interval(it.fraction); }, {"Interval", Unit::kId});
  return record;
}

const Record<StepChange>& step_record() {
  static const auto split =
      Record<TimeSplit>("StepSplit", "How the mean step divides.")
          .key("compute_ns", &TimeSplit::compute_ns, "The time in which a kernel computed.")
          .key("communication_ns", &TimeSplit::communication_ns, "Communication that no compute hid.")
          .key("copy_ns", &TimeSplit::copy_ns, "Copies and memsets that no kernel hid.")
          .key("untraced_ns", &TimeSplit::untraced_ns, "Work launched from the GPU, and holds of a stream.")
          .nullable("idle_ns", &TimeSplit::idle_ns, "The rest.");
  static const auto record =
      Record<StepChange>("StepChange", "The change in one kind of step.")
          .include(change_columns(), &StepChange::each)
          .nullable("before_steps", &StepChange::before_steps, "The steps in a run of BEFORE.")
          .nullable("after_steps", &StepChange::after_steps, "The same in AFTER.")
          .nullable("before_p95_ns", &StepChange::before_p95_ns, "The time that 95% of BEFORE's steps stay within.")
          .nullable("after_p95_ns", &StepChange::after_p95_ns, "The same in AFTER.")
          .object("before_split", split, &StepChange::before_split, "The mean step in BEFORE.")
          .object("after_split", split, &StepChange::after_split, "The same in AFTER.")
          .shown("steps_label",
                 [](auto& it) { return from_to(show_count(it.before_steps), show_count(it.after_steps)); },
                 {"Steps", Unit::kId})
          .key("name", &StepChange::name, "The kind of step.", "Kind");
  return record;
}

const Record<WorkChange>& work_record() {
  static const auto record =
      Record<WorkChange>("WorkChange", "The change in one call of a kernel, or of a kind of copy.")
          .key("name", &WorkChange::name, "Its full name in AFTER, or in BEFORE where it is gone.")
          .nullable("before_name", &WorkChange::before_name, "Its full name in BEFORE.")
          .include(change_columns(), &WorkChange::each)
          .key("before_calls", &WorkChange::before_calls, "Its calls in an average run of BEFORE.")
          .key("after_calls", &WorkChange::after_calls, "The same in AFTER.")
          .nullable("before_total_ns", &WorkChange::before_total_ns, "Their summed time in BEFORE.")
          .nullable("after_total_ns", &WorkChange::after_total_ns, "The same in AFTER.")
          .nullable("impact_ns", &WorkChange::impact_ns,
                    "The change in its total, had AFTER run as many steps as BEFORE.")
          .shown("calls_label",
                 [](auto& it) { return from_to(show_count(it.before_calls), show_count(it.after_calls)); },
                 {"Calls", Unit::kId})
          .shown("impact_label", [](auto& it) { return signed_ns(it.impact_ns); }, {"In all", Unit::kId})
          .shown("label", shown_name, "Name");
  return record;
}

}  // namespace

const Record<Diff>& diff_record() {
  constexpr const char* kMeasures = "The time that is compared: step, typical, call, total or span.";
  static const auto side = Record<SideAbout>("Side", "One side of a comparison.")
                               .key("path", &SideAbout::path, "Its trace or folder.")
                               .key("runs", &SideAbout::runs, "The runs in it.")
                               .nullable("command", &SideAbout::command, "The command that was recorded.")
                               .nullable("gpu", &SideAbout::gpu, "The model of GPU.")
                               .key("timing", &SideAbout::timing, "How its kernels were timed.");
  static const auto measure = Record<MeasureChange>("MeasureChange", "The change in one measure of the whole run.")
                                  .include(change_columns(), &MeasureChange::change)
                                  .key(
                                      "measure", [](auto& it) { return label(it.measure); }, kMeasures)
                                  .shown("label", &MeasureChange::title, "Of");
  static const auto part =
      Record<StepPart>("PartChange", "The change in one part of the mean step.")
          .shown("before_ns", &StepPart::before_ns, "Before")
          .shown("after_ns", &StepPart::after_ns, "After")
          .shown("change", [](auto& it) { return signed_ns(it.after_ns - it.before_ns); }, {"Change", Unit::kId})
          .shown("name", &StepPart::name, "Part");
  static const auto record =
      Record<Diff>()
          .include(change_keys(), [](auto& it) { return it.verdict.change; })
          .nullable("why", &Diff::why, "Why the sides are not comparable, and what would settle it.")
          .key(
              "measure", [](auto& it) { return label(it.verdict.measure); }, kMeasures)
          .key(
              "confidence", [](auto& it) { return it.strictness.confidence; }, "Of the intervals.", Unit::kFraction)
          .key(
              "complete", [](auto& it) { return it.incomplete.empty(); },
              "False where a run failed, was cut short or lost records.")
          .object("before", side, &Diff::before, "The first operand.")
          .object("after", side, &Diff::after, "The second operand.")
          .key("notes", &Diff::remarks, "What is worth knowing about the comparison.")
          .list("measures", measure, &Diff::measures, "Each measure that both sides have.", "Overall")
          .list("steps", step_record(), &Diff::steps, "Each kind of step.", "Steps")
          .showing(kOthersShown)
          .list("step_parts", part, parts_of_main_step, "", "Inside the mean step")
          .for_people()
          .list("kernels", work_record(), &Diff::kernels, "Those that changed first, by impact.", "Kernels, per call")
          .showing(kKernelsShown)
          .list("copies", work_record(), &Diff::copies, "Copies, memsets and graph launches, in the same order.",
                "Copies, memsets and graph launches, per call")
          .showing(kOthersShown)
          .include(counter_changes_record());
  return record;
}

const Record<Gate>& gate_record() {
  constexpr auto kIsInDoubt = [](const Gate& it) { return it.is_in_doubt(); };
  static const auto gate = Record<Gate>("Gate", "Whether the slowdown stays within a limit.")
                               .key("limit", &Gate::limit, "0.05 allows 5% slower.", Unit::kFraction)
                               .key(
                                   "failed", [](auto& it) { return it.outcome == GateOutcome::kFailed; },
                                   "Whether AFTER is slower than that.")
                               .key("in_doubt", kIsInDoubt, "Whether the runs cannot tell.")
                               .key("why", gate_line, "Where it is in doubt, why.")
                               .only_if(kIsInDoubt)
                               .nullable("runs_needed", &Gate::runs_needed,
                                         "Where it is in doubt, the runs on each side that would settle it.")
                               .only_if(kIsInDoubt);
  static const auto record = Record<Gate>().object("gate", gate, std::identity(), "With --fail-above.");
  return record;
}

std::string show_interval(const Interval& fraction) {
  return measured(fraction.value) ? text("{} to {}", show_change(fraction.low), show_change(fraction.high)) : "";
}

std::string from_to(const std::string& before, const std::string& after) {
  return before == after ? before : text("{} → {}", before, after);
}

}  // namespace warpsight
