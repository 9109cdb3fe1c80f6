// debug-build: the kernel was compiled with -G, which turns the optimizer off.
#include "advice/kernel/bounds.h"

namespace warpsight {
namespace {

bool can_judge(const KernelProfile& kernel) { return kernel.source.is_debug_build.has_value(); }

bool holds(const KernelProfile& kernel) { return kernel.source.is_debug_build == true; }

double saving(const KernelProfile& kernel) {
  return measured(kernel.loads.dram.of_peak) ? saving_above(kernel, {kernel.loads.dram.of_peak}) : kUnmeasured;
}

double usual_saving(const KernelProfile& kernel) {
  // The optimizer leaves about one in this many of the instructions and of their loads and stores.
  constexpr double kUsualFactor = 8;
  return expected_saving(kernel,
                         saving_above(kernel, {kernel.loads.dram.of_peak, busiest_load(kernel) / kUsualFactor}));
}

Finding word(const KernelProfile& kernel) {
  Finding finding{.title = "The kernel was built for debugging"};
  finding.evidence =
      "Its code was compiled with -G, so it is not optimized and its other figures say little about a release build.";
  finding.fix = "Build with -lineinfo in place of -G: it keeps the source lines and the optimizer.";
  finding.figures = {{kExpectedSaving, usual_saving(kernel)}};
  return finding;
}

}  // namespace

Rule debug_build_rule() {
  return {
      .id = "debug-build",
      .test = KernelTest{.can_judge = can_judge, .holds = holds, .saving = saving, .word = word, .least_saving = 0}};
}

}  // namespace warpsight
