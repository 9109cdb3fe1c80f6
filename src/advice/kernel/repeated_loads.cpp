// A kernel fetches the same data so often that a cache's bandwidth limits it, and not DRAM or arithmetic.
#include "advice/kernel/rule.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight::kernel_rules {
namespace {

constexpr double kFewestRepeats = 4;

bool is_from_a_library(std::string_view name) {
  constexpr std::string_view kParts[] = {"nvjet",           "xmma",      "cublas", "cudnn", "cusparse",
                                         "cutlass::Kernel", "at::native"};
  return std::ranges::any_of(kParts, [&](std::string_view part) { return contains(name, part); });
}

}  // namespace

Verdict repeated_loads(const KernelProfile& kernel) {
  const bool in_l2 = kernel.limiter == "l2";
  if ((!in_l2 && kernel.limiter != "l1") || is_from_a_library(kernel.name)) return {};
  // Those also load the caches, and have a nearer fix.
  if (uncoalesced_access(kernel) || register_spill(kernel)) return {};
  const MemoryWorkload& memory = kernel.memory;
  const double loaded_bytes = in_l2 ? memory.l2_read_bytes : memory.global_loads.sectors * kSectorBytes;
  // What it reads either came from DRAM or lay in L2 already.
  const double distinct_bytes = memory.dram_read_bytes + as_real(kernel.device.l2_bytes);
  const double repeats = quotient(loaded_bytes, distinct_bytes);
  if (!(repeats >= kFewestRepeats)) return {};

  const SpeedOfLight& units = kernel.loads;
  double arithmetic = units.tensor.of_peak;
  for (const RooflinePoint& point : kernel.roofline.points)
    arithmetic = largest_of({arithmetic, quotient(point.flops_per_s, point.peak_flops_per_s)});
  Finding finding{.title = "The same data is loaded again and again"};
  finding.evidence =
      text("It loads {} from {}, which is at {} of its peak, and only {} from DRAM: each byte at least {:.0f} times.",
           show_bytes(as_int(loaded_bytes)), in_l2 ? "L2" : "L1", show_percent((in_l2 ? units.l2 : units.l1).of_peak),
           show_bytes(as_int(memory.dram_read_bytes)), std::floor(repeats));
  finding.fix = text(
      "Use each loaded value for more results: {}, and give each thread several outputs, with what they share in "
      "registers or read as float4.",
      kernel.occupancy.footprint.shared_bytes > 0 ? "let a block compute a larger tile"
                                                  : "stage what a block's threads share in shared memory");
  finding.figures = {{"loaded_bytes", loaded_bytes}, {"dram_read_bytes", memory.dram_read_bytes}};
  finding.kernel_saving = saving_above(kernel, {arithmetic, units.dram.of_peak});
  point_at(finding, kernel.source, {"long_scoreboard", "lg_throttle"}, [](const SassRow& row) {
    return row.is({"LDG", "LD", "LDGSTS", "UTMALDG"});
  });
  return finding;
}

}  // namespace warpsight::kernel_rules
