// bank-conflicts: a warp's shared-memory addresses fall in the same bank, so the access is split into passes.
#include "advice/kernel/bounds.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// A conflict of two ways in every access wastes half of the passes. Well below that, they are what other traffic adds.
constexpr double kLeastWasted = 0.35;
// The wasted passes as a share of the unit's peak: below it, other work hides them.
constexpr double kLeastWastedLoad = 0.15;

double wasted_share(const KernelProfile& kernel) {
  return quotient(kernel.memory.shared_total.conflicts, kernel.memory.shared_total.wavefronts);
}

bool can_judge(const KernelProfile& kernel) {
  return kernel.occupancy.footprint.shared_bytes == 0 ||
         measured(kernel.memory.shared_total.conflicts + kernel.memory.shared_total.wavefronts);
}

bool holds(const KernelProfile& kernel) {
  const double wasted = wasted_share(kernel);
  return wasted >= kLeastWasted && wasted < 1 && !(wasted * kernel.loads.shared.of_peak < kLeastWastedLoad);
}

double saving(const KernelProfile& kernel) {
  const SpeedOfLight& units = kernel.loads;
  return saving_above(kernel, {units.shared.of_peak * (1 - wasted_share(kernel)), traffic_load(kernel),
                               units.compute.of_peak, units.tensor.of_peak});
}

Finding word(const KernelProfile& kernel) {
  const SharedAccess &loads = kernel.memory.shared_loads, &stores = kernel.memory.shared_stores;
  const auto [wavefronts, conflicts] = kernel.memory.shared_total;
  const double wasted = wasted_share(kernel);
  const bool in_loads = !(stores.conflicts > first_of({loads.conflicts, 0}));
  const SharedAccess& worst = in_loads ? loads : stores;
  const double ways = quotient(worst.wavefronts, worst.wavefronts - worst.conflicts);
  Finding finding{.title = text("Shared-memory {} have bank conflicts", !measured(ways) ? "accesses"
                                                                        : in_loads      ? "loads"
                                                                                        : "stores")};
  finding.evidence = text("{} of {} passes through the banks ({}) are conflicts.", show_count(as_int(conflicts)),
                          show_count(as_int(wavefronts)), show_percent(wasted));
  if (measured(ways))
    finding.evidence += text(" A {} takes {:.1f} times the passes that it needs.", in_loads ? "load" : "store", ways);
  finding.fix =
      "Spread a warp's addresses over the 32 banks: pad each row by one access (float tile[32][33]), or swizzle the "
      "column with the row (column ^ row).";
  finding.figures = {{"conflicts", conflicts},
                     {"wavefronts", wavefronts},
                     {"ways", ways},
                     {kExpectedSaving, expected_saving(kernel, saving(kernel))}};
  point_at(finding, kernel.source, {"short_scoreboard", "mio_throttle"}, [&](const SassRow& row) {
    return in_loads ? row.is({"LDS", "LDSM"}) : row.is({"STS", "STSM"});
  });
  return finding;
}

std::string triton_fix(const KernelProfile& /*kernel*/) {
  return "Triton lays out shared memory itself: try other tile shapes and num_warps, and avoid tl.trans or reductions "
         "across the tile inside the loop.";
}

}  // namespace

Rule bank_conflicts_rule() {
  return {.id = "bank-conflicts",
          .test = KernelTest{.can_judge = can_judge,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .is_about_code = true,
                             .triton_fix = triton_fix}};
}

}  // namespace warpsight
