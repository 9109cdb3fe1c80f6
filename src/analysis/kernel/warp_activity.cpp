#include "analysis/kernel/warp_activity.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/metric_names.h"
#include "format/sections.h"

namespace warpsight {
namespace {

std::vector<Share> with_shares(std::vector<Share> counts, double least_total) {
  double total = 0;
  for (const Share& entry : counts) total = sum_of({total, entry.count});
  for (Share& entry : counts) entry.share = quotient(entry.count, largest_of({total, least_total}));
  rank_shares(counts);
  return counts;
}

std::vector<Share> pipes_of(const MetricSet& metrics) {
  std::vector<Share> pipes;
  for (const char* pipe : {"fma", "alu", "fp64", "tensor", "xu", "lsu", "adu", "cbu", "tex", "uniform"}) {
    pipes.push_back({pipe, first_of({metrics.of_peak(text("sm__pipe_{}_cycles_active", pipe)),
                                     metrics.of_peak(text("sm__inst_executed_pipe_{}", pipe))})});
  }
  rank_shares(pipes);
  return pipes;
}

// The sampler has names of its own for two reasons.
std::string as_counters_name_it(const std::string& reason) {
  return reason == "no_instructions" ? "no_instruction" : reason == "warpgroup_arrive" ? "gmma" : reason;
}

std::vector<Share> counted_stalls(const MetricSet& metrics, double cycles_per_instruction) {
  std::vector<Share> stalls;
  // Without the total, a few reasons would pass for all of them.
  if (!measured(cycles_per_instruction)) return stalls;
  for (const std::string_view reason : metric::stall_reasons()) {
    const double cycles = first_of(
        {metrics[metric::stall(reason)],
         metrics.fraction(text("smsp__warp_issue_stalled_{}_per_warp_active.pct", reason)) * cycles_per_instruction});
    if (measured(cycles)) stalls.push_back({std::string(reason), kUnmeasured, cycles});
  }
  // Each instruction takes one cycle to issue.
  if (!stalls.empty()) stalls.push_back({"selected", kUnmeasured, 1});
  return stalls;
}

bool has_every_reason(const MetricSet& metrics) {
  return measured(metrics["smsp__average_warp_latency_per_inst_issued.ratio"]) &&
         std::ranges::all_of(metric::stall_reasons(), [&](std::string_view reason) {
           return reason == "misc" || catalog::is_particular_to_chips(metric::stall(reason)) ||
                  measured(metrics[metric::stall(reason)]);
         });
}

void add_stalls(const MetricSet& metrics, const std::vector<Share>& sampled, WarpActivity& warps) {
  // With fewer samples in the reasons that were not counted, their proportions are chance.
  constexpr double kFewestSamples = 30;
  const double cycles = warps.cycles_per_instruction;
  std::vector<Share> stalls = counted_stalls(metrics, cycles), uncounted;
  double rest = cycles, samples = 0;
  for (const Share& stall : stalls) rest -= stall.count;
  for (const Share& stall : sampled) {
    const std::string name = as_counters_name_it(stall.name);
    if (std::ranges::count(stalls, name, &Share::name) > 0) continue;
    uncounted.push_back({name, stall.share, stall.count});
    samples += stall.count;
  }
  // What is then left is the difference between the launches that were counted, and a little of misc.
  if (has_every_reason(metrics)) {
    warps.stalls = with_shares(stalls, 0);
    return;
  }
  if (stalls.empty() || (rest > 0 && samples >= kFewestSamples)) {
    for (Share& stall : uncounted) {
      stall.count *= rest / samples;
      warps.sampled_stalls.push_back(stall.name);
      stalls.push_back(stall);
    }
  } else if (rest > 0) {
    stalls.push_back({"other", kUnmeasured, rest});
  }
  warps.stalls = measured(cycles) ? with_shares(stalls, cycles) : stalls;
}

}  // namespace

void add_stall_ratios(MetricSet& metrics) {
  for (const std::string_view reason : metric::stall_reasons()) {
    const auto cycles = metrics.values.find(metric::stalled_cycles(reason));
    if (cycles == metrics.values.end()) continue;
    const double ratio = quotient(cycles->second.value, metrics[metric::kIssued]);
    if (measured(ratio))
      metrics.values.try_emplace(metric::stall(reason),
                                 MetricValue{ratio, "", cycles->second.method, cycles->second.launches});
  }
}

void rank_shares(std::vector<Share>& shares) {
  std::erase_if(shares, [](const Share& entry) { return !(entry.share > 0); });
  std::ranges::stable_sort(shares, std::greater(), &Share::share);
}

double share_of(const std::vector<Share>& shares, std::initializer_list<std::string_view> names) {
  double sum = shares.empty() ? kUnmeasured : 0;
  for (const Share& entry : shares) sum += std::ranges::find(names, entry.name) != names.end() ? entry.share : 0;
  return sum;
}

WarpActivity warp_activity(const MetricSet& metrics, const std::vector<Share>& sampled) {
  if (metrics.values.empty() && sampled.empty()) return {};
  WarpActivity warps;
  warps.instructions = metrics[metric::kControl];
  warps.threads_per_instruction = first_of({metrics["smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"],
                                            metrics["smsp__thread_inst_executed_per_inst_executed.ratio"]});
  warps.cycles_per_instruction = first_of({metrics["smsp__average_warp_latency_per_inst_issued.ratio"],
                                           metrics["smsp__average_warps_active_per_issue_active.ratio"]});
  add_stalls(metrics, sampled, warps);
  warps.active_warps = metrics["smsp__warps_active.avg.per_cycle_active"];
  warps.eligible_warps = metrics["smsp__warps_eligible.avg.per_cycle_active"];
  warps.issue_rate = metrics.fraction("smsp__issue_active.avg.pct_of_peak_sustained_active");
  warps.pipes = pipes_of(metrics);
  for (const std::string_view kind : metric::instruction_classes()) {
    warps.mix.push_back({std::string(kind), kUnmeasured, metrics[metric::thread_instructions(kind)]});
  }
  warps.mix = with_shares(warps.mix, warps.instructions * warps.threads_per_instruction);
  return warps;
}

std::string_view stall_meaning(std::string_view reason) {
  constexpr std::pair<std::string_view, std::string_view> kMeanings[] = {
      {"long_scoreboard", "a global or local load"},
      {"short_scoreboard", "shared memory or a special function"},
      {"barrier", "other warps at a barrier"},
      {"mio_throttle", "the shared-memory and special-function queue"},
      {"lg_throttle", "the global-memory queue"},
      {"math_pipe_throttle", "a busy math pipe"},
      {"wait", "the previous instruction's result"},
      {"not_selected", "its turn, while ready"},
      {"no_instruction", "an instruction fetch"},
      {"branch_resolving", "a branch target"},
      {"dispatch_stall", "the dispatcher"},
      {"drain", "its stores, before exit"},
      {"gmma", "a warpgroup matrix instruction"},
      {"imc_miss", "a constant-cache miss"},
      {"membar", "a memory fence"},
      {"selected", "nothing, as it issues"},
      {"other", "what was not counted; a new recording with --counters tells"},
      {"sleeping", "a sleep or yield"},
      {"tex_throttle", "the texture queue, which also feeds FP64 on most cards"}};
  for (const auto& [name, meaning] : kMeanings) {
    if (name == reason) return meaning;
  }
  return {};
}

}  // namespace warpsight
