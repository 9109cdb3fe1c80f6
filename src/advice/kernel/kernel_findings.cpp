#include "advice/kernel/kernel_findings.h"

#include <algorithm>

#include "advice/kernel/borrowed_kernels.h"
#include "advice/kernel/bounds.h"
#include "analysis/kernel/sparse_launches.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

bool is_triton(const KernelProfile& kernel) {
  return kernel.facts.has(trait::kTriton) || kernel.variant.is_known() ||
         std::ranges::any_of(kernel.source.lines, [](const LineRow& row) {
           return row.file.ends_with(".py") && contains(row.text.value_or(""), "tl.load(");
         });
}

// A trial is no part of the program's work, and of a library's kernel only the inputs can be changed. Other
// inputs would leave the library a remainder too.
bool concerns_user(const Rule& rule, const KernelProfile& kernel) {
  return !kernel.use.is_trial &&
         (!is_borrowed(kernel) || (!kernel.use.is_remainder && !callers_fix(kernel, rule.id).empty()));
}

void address_caller(Finding& finding, const KernelProfile& kernel) {
  finding.fix = callers_fix(kernel, finding.id);
  if (!kernel.use.problems.empty()) finding.evidence += text(" It runs for {}.", kernel.use.problems.front());
  // What other inputs gain has not been measured.
  std::erase_if(finding.figures, [](const auto& figure) { return figure.first == kExpectedSaving; });
}

// Nobody edits generated code.
void point_at_origin(Finding& finding, const Origins& origins) {
  const std::vector<const OriginLine*> of_line = origins.of(finding.file, finding.line);
  if (const OriginLine* origin = of_line.empty() ? origins.main() : of_line.front())
    std::tie(finding.file, finding.line) = std::tie(origin->file, origin->line);
}

void complete(Finding& finding, const KernelProfile& kernel, const KernelTest& test) {
  finding.kernel = kernel.name;
  if (test.triton_fix != nullptr && is_triton(kernel)) finding.fix = test.triton_fix(kernel);
  if (is_borrowed(kernel)) address_caller(finding, kernel);
  point_at_origin(finding, kernel.origins);
  finding.recoverable_ns = as_int(finding.kernel_saving * as_real(kernel.times.total_ns));
  if (measured(finding.kernel_saving)) finding.figures.emplace_back("saving_fraction", finding.kernel_saving);
  std::erase_if(finding.figures, [](const auto& figure) { return !measured(figure.second); });
  finding.kernel_saving = first_of({finding.kernel_saving, 0});
  const std::string name = short_name(kernel.name);
  finding.where = finding.file.empty() ? name : text("{}:{} in {}", finding.file, finding.line, name);
  if (test.is_about_code && kernel.library.empty() && finding.file.empty() && kernel.source.lines.empty()) {
    finding.locate =
        (kernel.source.has_line_info == false ? "build with -lineinfo, then " : "") + kernel.source_command;
  }
  std::tie(finding.start_ns, finding.end_ns, finding.process) =
      std::tie(kernel.times.start_ns, kernel.times.end_ns, kernel.times.process);
}

bool yields(const KernelTest& test, const KernelProfile& kernel) {
  return std::ranges::any_of(all_rules(), [&](const Rule& other) {
    const auto* nearer = std::get_if<KernelTest>(&other.test);
    return nearer != nullptr && std::ranges::count(test.unless, other.id) > 0 && nearer->holds(kernel);
  });
}

std::vector<Finding> judge(const KernelProfile& kernel, bool only_glaring) {
  std::vector<Finding> findings;
  // These spend their time waiting for other GPUs, on a grid that is small on purpose.
  if (kernel.is_communication) return findings;
  const bool is_mostly_overhead = kernel.duration_ns() < kShortestUsefulNs;
  for (const Rule& rule : all_rules()) {
    const auto* test = std::get_if<KernelTest>(&rule.test);
    if (test == nullptr || (only_glaring && (test->is_glaring == nullptr || !test->is_glaring(kernel)))) continue;
    if (test->is_about_code && (is_mostly_overhead || kernel.source.is_debug_build == true)) continue;
    if (!concerns_user(rule, kernel) || !test->holds(kernel) || yields(*test, kernel)) continue;
    const double saving = test->saving(kernel);
    if (saving < test->least_saving) continue;
    Finding& finding = findings.emplace_back(test->word(kernel));
    finding.kernel_saving = saving;
    rule.claim(finding);
    complete(finding, kernel, *test);
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::kernel_saving);
  return findings;
}

}  // namespace

std::vector<Finding> kernel_findings(const KernelProfile& kernel) { return judge(kernel, false); }

double expected_saving(const Finding& finding) {
  const auto found =
      std::ranges::find_if(finding.figures, [](const auto& figure) { return figure.first == kExpectedSaving; });
  return found == finding.figures.end() ? kUnmeasured : found->second;
}

std::vector<std::string> unchecked_findings(const KernelProfile& kernel, const std::vector<Finding>& found) {
  std::vector<std::string> ids;
  for (const Rule& rule : all_rules()) {
    const auto* test = std::get_if<KernelTest>(&rule.test);
    if (test != nullptr && concerns_user(rule, kernel) && !test->can_judge(kernel) &&
        std::ranges::count(found, rule.id, &Finding::id) == 0)
      ids.emplace_back(rule.id);
  }
  return ids;
}

std::vector<Finding> kernel_findings(const Trace& trace, const Filters& filters) {
  // Without counters only a glaring grid is a finding, and most traces have none.
  const bool has_counters = trace.row_count(Metric::table()) > 0;
  if (!has_counters && !has_sparse_launch(trace, Selection(trace, filters).window())) return {};
  std::vector<Finding> findings;
  std::map<std::pair<std::string, std::string>, size_t> places;
  std::map<std::string, double> total_ns;
  // The shape with the most time comes first, and gives the words.
  for (const KernelProfile& kernel : profile_kernels(trace, filters).kernels) {
    if (kernel.use.is_trial) continue;
    total_ns[kernel.name] += as_real(value_or(kernel.times.total_ns, 0));
    for (Finding& finding : judge(kernel, !kernel.has_counters())) {
      if (!known(finding.recoverable_ns)) continue;
      const auto [place, is_new] = places.try_emplace({kernel.name, finding.id}, findings.size());
      if (is_new) {
        if (const double expected = expected_saving(finding); measured(expected))
          finding.evidence += text(" Expect the fix to save about {:.0f}% of such a launch.", 100 * expected);
        findings.push_back(std::move(finding));
      } else {
        accumulate(findings[place->second].recoverable_ns, finding.recoverable_ns);
      }
    }
  }
  for (Finding& finding : findings) {
    finding.kernel_saving = first_of({quotient(as_real(finding.recoverable_ns), total_ns[finding.kernel]), 0});
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::recoverable_ns);
  return findings;
}

}  // namespace warpsight
