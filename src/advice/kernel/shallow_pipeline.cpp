// shallow-pipeline: a kernel waits for its asynchronous copies with none left in flight, so loading and computing take
// turns.
#include "advice/kernel/bounds.h"
#include "advice/kernel/triton_tiles.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// Of all samples. The first tile's wait, which no pipeline hides, takes far less.
constexpr double kLeastWaiting = 0.3;

// The operand is the number of groups of copies that may stay in flight.
bool awaits_all_copies(const SassRow& row) { return row.is({"DEPBAR"}) && row.text.ends_with(", 0x0"); }

// The samples of a wait fall on the instruction after it.
double waiting_share(const SourceProfile& source) {
  double samples = 0;
  for (size_t at = 1; at < source.instructions.size(); ++at) {
    const SassRow& row = source.instructions[at];
    if (awaits_all_copies(source.instructions[at - 1]))
      samples += as_real(row.samples) * first_of({share_of(row.stalls, {"long_scoreboard"}), 0});
  }
  return quotient(samples, as_real(source.samples));
}

bool can_judge(const KernelProfile& kernel) {
  return is_tiled_product(kernel) || kernel.occupancy.footprint.shared_bytes == 0 ||
         busiest_load(kernel) >= kSaturated ||
         (kernel.source.has_sass && kernel.source.samples > 0 && !kernel.limiter.empty());
}

bool holds(const KernelProfile& kernel) {
  if (is_tiled_product(kernel) && known(kernel.variant.stages)) return deeper_pipeline(kernel).has_value();
  return kernel.limiter == "latency" && waiting_share(kernel.source) >= kLeastWaiting;
}

double saving(const KernelProfile& kernel) {
  // Without a pipeline, tiles pass through registers and load the shared memory twice.
  if (is_tiled_product(kernel))
    return saving_above(kernel, {kernel.loads.tensor.of_peak, kernel.loads.compute.of_peak, traffic_load(kernel)});
  return saving_above(kernel, {busiest_load(kernel)});
}

std::string triton_fix(const KernelProfile& kernel) {
  if (const std::optional<TileChange> deeper = deeper_pipeline(kernel)) return deeper->advice(kernel.variant);
  return "Raise num_stages by one or two, so that later tiles load while this one is used. Each stage takes another "
         "tile's shared memory.";
}

Finding word(const KernelProfile& kernel) {
  const std::optional<TileChange> deeper = deeper_pipeline(kernel);
  const double waiting = deeper ? share_of(kernel.warps.stalls, {"long_scoreboard"}) : waiting_share(kernel.source);
  Finding finding{.title = "Loads are not started early enough"};
  finding.evidence = text(
      "Warps spend {} of their time waiting for copies to shared memory, with no later copy under way. No unit is "
      "above {} of its peak.",
      show_percent(waiting), show_percent(busiest_load(kernel)));
  if (deeper) {
    finding.evidence = text(
        "With num_stages={}, loading a tile and multiplying it take turns. Warps wait for loads for {} of their time, "
        "and the tensor cores are at {} of their peak.",
        kernel.variant.stages, show_percent(waiting), show_percent(kernel.loads.tensor.of_peak));
  }
  finding.fix =
      "Keep more tiles in flight: add buffers in shared memory, and wait only for the oldest copy "
      "(__pipeline_wait_prior or cp.async.wait_group with a count above 0).";
  finding.figures = {{"waiting_fraction", waiting},
                     {kExpectedSaving, deeper ? deeper->saving : expected_saving(kernel, saving(kernel))}};
  const std::string_view load = kernel.variant.stages == 1 ? "LDG" : "LDGSTS";
  point_at(finding, kernel.source, {"long_scoreboard"}, [&](const SassRow& row) { return row.is({load}); });
  return finding;
}

}  // namespace

Rule shallow_pipeline_rule() {
  return {.id = "shallow-pipeline",
          .test = KernelTest{.can_judge = can_judge,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .is_about_code = true,
                             .triton_fix = triton_fix,
                             .unless = {"uncoalesced-access"}}};
}

}  // namespace warpsight
