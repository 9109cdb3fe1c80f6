// serial-softmax: in a Triton attention kernel, the tensor cores idle while the softmax runs, which no tile can change.
#include "advice/kernel/bounds.h"
#include "advice/kernel/triton_tiles.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// cuDNN's attention, whose warps take turns at the two, runs an H100's tensor cores at this share of their peak.
constexpr double kOverlappedLoad = 0.7;
// A softmax takes an exponential for each score. Other chains of products leave that pipe idle.
constexpr double kLeastSpecialLoad = 0.05;

double usual_saving(const KernelProfile& kernel) {
  const SpeedOfLight& units = kernel.loads;
  return saving_above(kernel, {largest_of({units.tensor.of_peak, units.compute.of_peak}) / kOverlappedLoad,
                               units.dram.of_peak / kReachedLoad});
}

bool can_judge(const KernelProfile& kernel) {
  return !kernel.variant.tile.is_chained || measured(kernel.loads.tensor.of_peak + kernel.loads.compute.of_peak);
}

// Only tensor cores that run asynchronously leave a warp free for other work.
bool holds(const KernelProfile& kernel) {
  return is_tiled_product(kernel) && kernel.variant.tile.is_chained && kernel.limiter != "too-small" &&
         !generation_of(kernel.device).full_rate_mma.empty() && usual_saving(kernel) >= kLeastTileSaving &&
         kernel.metrics.of_peak("sm__inst_executed_pipe_xu") >= kLeastSpecialLoad;
}

double saving(const KernelProfile& kernel) {
  return saving_above(kernel, {kernel.loads.tensor.of_peak, kernel.loads.compute.of_peak, kernel.loads.dram.of_peak});
}

Finding word(const KernelProfile& kernel) {
  const SpeedOfLight& units = kernel.loads;
  const DotTile& tile = kernel.variant.tile;
  Finding finding{.title = "The tensor cores wait while the softmax runs"};
  finding.evidence = text(
      "One tl.dot takes its input from another, so they and the arithmetic between them take turns: the tensor cores "
      "are "
      "at {} of their peak, and the other pipes at {}. A larger tile than {} x {} would gain little.",
      show_percent(units.tensor.of_peak), show_percent(units.compute.of_peak), tile.rows, tile.columns);
  finding.fix =
      "Use a kernel that overlaps the two, if one computes what you need: scaled_dot_product_attention with cuDNN's "
      "back "
      "end, or FlashAttention 3.";
  finding.figures = {{"tensor_fraction", units.tensor.of_peak},
                     {"compute_fraction", units.compute.of_peak},
                     {kExpectedSaving, usual_saving(kernel)}};
  point_at(finding, kernel.source, {}, [](const SassRow& row) { return row.is({"MUFU"}); });
  return finding;
}

}  // namespace

Rule serial_softmax_rule() {
  return {.id = "serial-softmax",
          .test = KernelTest{.can_judge = can_judge,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .is_about_code = true,
                             .unless = {"repeated-loads", "shallow-pipeline"}}};
}

}  // namespace warpsight
