// low-occupancy: a multiprocessor can hold too few of the kernel's warps to hide their waits.
#include "advice/kernel/bounds.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// A third of a multiprocessor's warps hide most waits. Blocks too small to get past half are worth a fix all the same.
constexpr double kMostOccupancy = 0.34, kMostOccupancyOfTinyBlocks = 0.5;
// With a unit this busy, more warps would only queue for it.
constexpr double kMostLoad = 0.7;

std::pair<std::string, std::string> cause_and_fix(const KernelProfile& kernel, std::string_view limiter) {
  const Footprint& block = kernel.occupancy.footprint;
  const Footprint target = largest_that_fits(block, kernel.occupancy.blocks_per_sm + 1, chip_of(kernel.device));
  const auto next_step = [](Int most, Int present, const char* unit) {
    return known(most) && most < present ? text(" (the next step is at {}{})", most, unit) : "";
  };
  if (limiter == "registers") {
    return {known(block.registers) ? text("{} registers a thread", block.registers) : "its registers",
            text("Use fewer registers{}: set __launch_bounds__(threads, blocks), or give each thread less to hold. "
                 "Check that nothing spills.",
                 next_step(target.registers, block.registers, ""))};
  }
  if (limiter == "shared") {
    return {known(block.shared_bytes) ? text("{} of shared memory a block", show_bytes(block.shared_bytes))
                                      : "its shared memory",
            text("Ask for less shared memory{}, or share it among more threads.",
                 next_step(target.shared_bytes, block.shared_bytes, " bytes"))};
  }
  if (limiter == "barriers") return {"the block's named barriers", "Use fewer named barriers, or larger blocks."};
  return {text("blocks of only {}", counted(block.threads, "thread")), "Launch blocks of 128 to 512 threads."};
}

// A single wave is as short of warps as many are, but may be meant so: counters must show that the GPU idles.
bool fills_the_gpu(const KernelProfile& kernel, double busiest) {
  constexpr double kMostOfAWave = 0.5;  // below it, the grid is what is small
  return kernel.occupancy.waves > 1 ||
         (kernel.occupancy.waves > kMostOfAWave && busiest < kSaturated && kernel.duration_ns() >= kShortestForGridNs &&
          !(kernel.times.overlapped > kMostlyOverlapped));
}

bool holds(const KernelProfile& kernel) {
  const Occupancy& occupancy = kernel.occupancy;
  const double busiest = busiest_load(kernel);
  if (occupancy.limiters.empty() || busiest >= kMostLoad || !fills_the_gpu(kernel, busiest)) return false;
  // Matrix kernels hide latency with pipelines in registers and shared memory, and are meant to have few warps.
  if (kernel.loads.tensor.of_peak >= kTensorLoad) return false;
  if (occupancy.limiter() == "blocks") return occupancy.theoretical <= kMostOccupancyOfTinyBlocks;
  return occupancy.theoretical <= kMostOccupancy && (busiest < kLightLoad || !kernel.facts.multiplies_matrices());
}

double saving(const KernelProfile& kernel) {
  const double busiest = busiest_load(kernel);
  return measured(busiest) ? saving_above(kernel, {busiest, kernel.occupancy.theoretical}) : kUnmeasured;
}

Finding word(const KernelProfile& kernel) {
  const Occupancy& occupancy = kernel.occupancy;
  const double busiest = busiest_load(kernel);
  std::vector<std::string> causes, fixes;
  if (occupancy.limiters.size() > 1) fixes.emplace_back("Each of these sets the same limit, so lift them together.");
  for (const std::string_view limiter : occupancy.limiters) {
    auto [cause, fix] = cause_and_fix(kernel, limiter);
    causes.push_back(std::move(cause));
    fixes.push_back(std::move(fix));
  }
  if (occupancy.waves <= 1) fixes.emplace_back("The grid is a single wave, so also split the work over more threads.");
  Finding finding{.title = "Too few warps fit on a multiprocessor"};
  finding.evidence = text("With {}, a multiprocessor holds {} ({} occupancy).", join(causes, " and "),
                          counted(occupancy.warps_per_sm, "warp"), show_percent(occupancy.theoretical));
  finding.evidence += measured(busiest) ? text(" No unit is above {} of its peak.", show_percent(busiest))
                                        : " Only counters can say whether that slows it.";
  finding.fix = join(fixes, " ");
  finding.figures = {{"theoretical_fraction", occupancy.theoretical},
                     {"achieved_fraction", occupancy.achieved},
                     {kExpectedSaving, expected_saving(kernel, saving(kernel))}};
  return finding;
}

std::string triton_fix(const KernelProfile& kernel) {
  const Variant& variant = kernel.variant;
  if (!variant.is_known()) {
    return "Raise num_warps, so that a program has more threads and each holds less, or make the tiles smaller. Where "
           "shared memory is the limit, lower num_stages.";
  }
  if (kernel.occupancy.limiter() == "shared")
    return text("Make the tiles smaller{}.",
                variant.stages > 1 ? text(", or lower num_stages from {}", variant.stages) : "");
  return text(
      "Raise num_warps from {} to {}, so that a program has more threads and each holds less, or make the tiles "
      "smaller.",
      variant.warps, std::max<Int>(2 * variant.warps, 4));
}

}  // namespace

Rule low_occupancy_rule() {
  return {.id = "low-occupancy",
          .test = KernelTest{.can_judge = has_waves,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .triton_fix = triton_fix,
                             .unless = {"tiny-blocks"}}};
}

}  // namespace warpsight
