#include "analysis/kernel/profiles.h"

#include <algorithm>

#include "analysis/kernel/launch_groups.h"
#include "analysis/kernel/sampled_code.h"
#include "base/kernel_name.h"
#include "base/text.h"
#include "model/frameworks.h"
#include "trace/kernel_classes.h"

namespace warpsight {
namespace {

const MeasuredPeaks* peaks_for(const Trace& trace, const Gpu& gpu, const ProfileOptions& options) {
  auto found = options.peaks.find(trace.string(gpu.device.uuid));
  if (found == options.peaks.end()) found = options.peaks.find(gpu.name);
  return found == options.peaks.end() ? nullptr : &found->second;
}

// Whoever has a library's source lines, or built it for debugging, is working on it.
std::string_view library_of(const KernelProfile& kernel) {
  const bool has_text =
      std::ranges::any_of(kernel.source.lines, [](const LineRow& row) { return row.text.has_value(); });
  return kernel.facts.is_prebuilt() && !has_text && kernel.source.is_debug_build != true ? kernel.facts.library : "";
}

KernelProfile profile_of(const Trace& trace, LaunchGroup& group, const KernelFacts& facts, SampledCode& code,
                         const MeasuredPeaks* peaks) {
  const Gpu& gpu = trace.gpu(group.gpu);
  KernelProfile kernel{
      trace.string(group.name), gpu.name, gpu.device, group.shape, group.times, std::move(group.metrics),
      std::move(group.use),     facts};
  if (kernel.has_counters() || !group.samples.empty()) kernel.source = code.profile(group.name, group.samples);
  kernel.library = library_of(kernel);
  kernel.source_command = record_command(trace, "--source --kernel " + shell_quote(own_name(kernel.name)));
  kernel.occupancy = occupancy_of(kernel.shape, kernel.device, kernel.metrics);
  kernel.memory = memory_workload(kernel.metrics, kernel.source);
  kernel.warps = warp_activity(kernel.metrics, kernel.source.stalls);
  if (kernel.has_counters())
    kernel.model = catalog::gpu_model(gpu.name, chip_of(gpu.device).capability, gpu.device.sms);
  kernel.roofline = roofline_of(kernel, peaks != nullptr ? *peaks : MeasuredPeaks());
  kernel.loads = speed_of_light(kernel);
  return kernel;
}

// The kernels come with the most time first.
void mark_remainders(std::vector<KernelProfile>& kernels) {
  std::map<std::pair<std::string_view, std::string_view>, const KernelProfile*> main_parts;
  for (KernelProfile& kernel : kernels) {
    size_t smaller = 0;
    for (const std::string& problem : kernel.use.problems) {
      const KernelProfile* main = main_parts.try_emplace({kernel.name, problem}, &kernel).first->second;
      smaller += kernel.occupancy.blocks < main->occupancy.blocks ? 1 : 0;
    }
    kernel.use.is_remainder = smaller > 0 && smaller == kernel.use.problems.size();
  }
}

}  // namespace

KernelProfiles profile_kernels(const Trace& trace, const Filters& filters, const ProfileOptions& options) {
  std::vector<LaunchGroup> groups = group_launches(trace, filters);
  std::vector<LaunchGroup*> order(groups.size());
  std::ranges::transform(groups, order.begin(), [](LaunchGroup& group) { return &group; });
  std::ranges::stable_sort(order, std::greater(), [](const LaunchGroup* group) {
    return std::pair(!group->use.is_trial, group->times.total_ns);
  });

  SampledCode code(trace, options.source_folders, options.may_disassemble);
  const KernelClasses classes(trace.reader());
  const CompiledKernels compiled(trace);
  KernelProfiles profiles;
  profiles.kernels.reserve(groups.size());
  bool used_peaks = false;
  for (LaunchGroup* group : order) {
    const MeasuredPeaks* peaks = peaks_for(trace, trace.gpu(group->gpu), options);
    used_peaks |= peaks != nullptr;
    KernelProfile& kernel =
        profiles.kernels.emplace_back(profile_of(trace, *group, classes.facts_of(group->name), code, peaks));
    kernel.variant = compiled.variant_of(group->name, kernel.shape);
    kernel.origins = compiled.origins_of(group->name, kernel.source);
    kernel.is_communication = classes.is_communication(group->name);
    kernel.limiter = limiter_of(kernel);
  }
  mark_remainders(profiles.kernels);
  profiles.complete = trace.complete();
  profiles.warnings = trace.warnings();
  if (!options.peaks.empty() && !used_peaks && !groups.empty()) {
    profiles.warnings.emplace_back(
        "The ceilings were measured on another model of GPU, so the roofs are the theoretical ones.");
  }
  profiles.remarks = trace.remarks();
  profiles.command = trace.property("command");
  profiles.counters_command = record_command(trace, "--counters --source");
  return profiles;
}

}  // namespace warpsight
