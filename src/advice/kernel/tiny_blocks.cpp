// tiny-blocks: each block does so little that the GPU cannot start new ones fast enough.
#include "advice/kernel/bounds.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// An H100 starts a block on each multiprocessor every 158 cycles at best, whatever the block's size.
constexpr double kMostCyclesPerBlock = 200;

double cycles_per_block(const KernelProfile& kernel) {
  return quotient(kernel.metrics.cycles() * kernel.occupancy.sms_or_estimate(), as_real(kernel.occupancy.blocks));
}

bool can_judge(const KernelProfile& kernel) { return measured(cycles_per_block(kernel) + busiest_load(kernel)); }

bool holds(const KernelProfile& kernel) {
  return cycles_per_block(kernel) <= kMostCyclesPerBlock && busiest_load(kernel) < kReachedLoad * 0.9;
}

// The data stays. Much of the other work is done once for each block, however little that holds.
double saving(const KernelProfile& kernel) {
  return saving_above(kernel, {traffic_load(kernel), kernel.loads.tensor.of_peak});
}

double usual_saving(const KernelProfile& kernel) {
  return expected_saving(kernel, std::min(saving(kernel), saving_above(kernel, {busiest_load(kernel) / 2})));
}

// A power of two that leaves the start of blocks well below the busiest unit.
Int factor(const KernelProfile& kernel) {
  constexpr double kLeastLoad = 1.0 / 32;
  return as_int(std::exp2(std::ceil(std::log2(2 / std::max(busiest_load(kernel), kLeastLoad)))));
}

Finding word(const KernelProfile& kernel) {
  Finding finding{.title = "Blocks end faster than the GPU can start them"};
  finding.evidence = text(
      "It has {}, and a multiprocessor starts one every {:.0f} cycles, which is about as fast as it can. No unit is "
      "above "
      "{} of its peak.",
      counted(kernel.occupancy.blocks, "block"), cycles_per_block(kernel), show_percent(busiest_load(kernel)));
  finding.fix =
      text("Give each block {} times as much to do, with more threads or with a grid-stride loop.", factor(kernel));
  finding.figures = {{"cycles_per_block", cycles_per_block(kernel)}, {kExpectedSaving, usual_saving(kernel)}};
  return finding;
}

std::string triton_fix(const KernelProfile& kernel) {
  return text(
      "Give each program {} times as much to do: raise its block size, or let it take several rows in one tile.",
      factor(kernel));
}

}  // namespace

Rule tiny_blocks_rule() {
  return {.id = "tiny-blocks",
          .test = KernelTest{.can_judge = can_judge,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .triton_fix = triton_fix,
                             .unless = {"atomic-contention"}}};
}

}  // namespace warpsight
