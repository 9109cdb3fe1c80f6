#include "report/diff_document.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "report/diff_result.h"
#include "report/memory/peak_change_result.h"

namespace warpsight {
namespace {

constexpr Int kRunsToMeasureNoise = 5;

bool is_wide(const Change& change) {
  constexpr double kWideInterval = 0.1;
  return change.fraction.high - change.fraction.low > kWideInterval;
}

std::string verdict_line(const Diff& diff) {
  const Change& change = diff.verdict.change;
  std::string verdict(label(change.verdict));
  verdict[0] = static_cast<char>(verdict[0] - 'a' + 'A');
  const double speed_up = 1 / (1 + change.fraction.value);
  if (change.verdict == Verdict::kNoChange && is_wide(change)) verdict += " beyond the noise";
  return text("{}: {} {} → {}, {}{}", verdict, diff.verdict.title, show_ns(change.before_ns), show_ns(change.after_ns),
              show_change(change.fraction.value), speed_up >= 1.5 ? text(" ({:.3g} times as fast)", speed_up) : "");
}

std::vector<std::string> closing_lines(const Diff& diff) {
  std::vector<std::string> lines = diff.remarks;
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(diff.kernels, verdict, [](const WorkChange& row) { return row.each.verdict; });
  };
  if (count(Verdict::kNew) > 0 && count(Verdict::kGone) > 0) {
    lines.push_back(text("{} came and {} went. If one was renamed, pair it with --match OLD=NEW.",
                         counted(count(Verdict::kNew), "kernel"), show_count(count(Verdict::kGone))));
  }
  if (!diff.why.empty()) return lines;
  const MeasureChange& widest = diff.paid ? *diff.paid : diff.verdict;
  if (widest.change.verdict == Verdict::kNoChange && is_wide(widest.change)) {
    lines.push_back(text("These runs are too noisy to rule out a change of {} in the {}.",
                         show_interval(widest.change.fraction), widest.title));
  }
  const Int fewest = std::min(diff.before.runs, diff.after.runs);
  if (fewest == 1 && std::max(diff.before.runs, diff.after.runs) < 3) {
    lines.emplace_back(
        "One run cannot show how runs differ, so the intervals allow for typical noise. To measure it, give a "
        "folder of five or more runs for each side.");
  } else if (fewest == 2) {
    lines.emplace_back("Two runs give a wide interval. Five or more for each side narrow it.");
  }
  return lines;
}

}  // namespace

std::string show_change(double fraction) {
  if (fraction >= 999) return ">1000x";
  if (std::abs(fraction) < 0.0005) return "0.0%";
  return fraction >= 1 ? text("{:.3g}x", 1 + fraction) : text("{:+.1f}%", 100 * fraction);
}

Definition diff_form() {
  return form_of("Comparison", "What changed between two sets of runs, and whether the change is real.",
                 {&diff_record()}, {&gate_record(), &peaks_part()});
}

Document diff_document(const Diff& diff) {
  const Change& change = diff.verdict.change;
  Document document;
  const bool is_comparable = diff.why.empty();
  const std::string sides =
      text("{} ({}) against {} ({}). Timing: {}.", diff.before.path, counted(diff.before.runs, "run"), diff.after.path,
           counted(diff.after.runs, "run"), from_to(diff.before.timing, diff.after.timing));
  if (is_comparable) {
    document.heading = {verdict_line(diff), text("{:g}% interval {}. {}", 100 * diff.strictness.confidence,
                                                 show_interval(change.fraction), sides)};
  } else if (diff.measures.empty()) {
    document.heading = {diff.why};
  } else {
    document.heading = {"Not comparable", diff.why, sides};
  }
  diff_record().add_to(document, diff);
  // One kind of step would repeat the first line of the table above it.
  if (diff.steps.size() == 1) table_in(document, "steps").title.clear();
  document.main_table = "kernels";
  document.warnings = diff.warnings;
  document.closing = closing_lines(diff);
  return document;
}

std::string gate_line(const Gate& gate) {
  const std::string limit = text("+{:g}%", 100 * gate.limit);
  switch (gate.outcome) {
    case GateOutcome::kPassed: return text("The check passed: the limit is {}.", limit);
    case GateOutcome::kFailed: return text("The check failed: the limit is {}.", limit);
    case GateOutcome::kNotComparable: return "The check has not passed: the sides are not comparable.";
    case GateOutcome::kIncomplete:
      return text("The check has not passed: a run failed, was cut short or lost records. Record {} again: {}.",
                  counted(std::ssize(gate.incomplete), "run"), join(gate.incomplete, ", "));
    case GateOutcome::kTooNoisy: break;
  }
  const std::string needed =
      known(gate.runs_needed) ? text("about {} runs", gate.runs_needed) : text("more than {} runs", kMostRunsNeeded);
  const bool may_need_fewer = gate.noise_is_assumed && value_or(gate.runs_needed, kForever) > kRunsToMeasureNoise;
  return text(
      "The check has not passed: for the {}, the interval reaches {}, past the limit of {}. It needs {} a side, in a "
      "folder for each{}",
      gate.judged.title, show_change(gate.judged.change.fraction.high), limit, needed,
      may_need_fewer ? text(", if runs differ as much as one run must allow for. Start with {}, which measure that and "
                            "may be enough.",
                            kRunsToMeasureNoise)
                     : ".");
}

void add_gate(const Gate& gate, Document& document) {
  gate_record().add_to(document, gate);
  document.heading.push_back(gate_line(gate));
}

}  // namespace warpsight
