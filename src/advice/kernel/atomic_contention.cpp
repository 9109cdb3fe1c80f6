// atomic-contention: many threads update a few global addresses, and L2 applies the updates of one address one at a
// time.
#include "advice/kernel/bounds.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// One address takes a few updates a nanosecond. Far fewer than this cannot be what the warps queue for.
constexpr double kFewestSectorsPerNs = 0.2;
// Between a warp's instructions: several times what a kernel that is bound by DRAM shows.
constexpr double kFewestStalledCycles = 200;
// Where a fence follows each atomic, as in Triton, one warp queues there while the rest of its block goes on.
constexpr double kLeastAtFences = 0.25;

// No counter of the default sections is for atomics, but bulk copies would not leave every unit idle.
double atomic_sectors(const MemoryWorkload& memory) {
  return first_of({memory.atomic_sectors, memory.other_write_sectors});
}

bool can_judge(const KernelProfile& kernel) {
  return measured(kernel.memory.l2_write_bytes + kernel.memory.global_stores.sectors +
                  kernel.warps.cycles_per_instruction);
}

bool holds(const KernelProfile& kernel) {
  return quotient(atomic_sectors(kernel.memory), kernel.duration_ns()) >= kFewestSectorsPerNs &&
         busiest_load(kernel) < kLightLoad &&
         (kernel.warps.cycles_per_instruction >= kFewestStalledCycles ||
          share_of(kernel.warps.stalls, {"membar"}) >= kLeastAtFences);
}

double saving(const KernelProfile& kernel) {
  return saving_above(kernel, {kernel.loads.dram.of_peak, kernel.loads.compute.of_peak});
}

Finding word(const KernelProfile& kernel) {
  const double sectors = atomic_sectors(kernel.memory), busiest = busiest_load(kernel);
  Finding finding{.title = "Atomic updates queue for a few addresses"};
  finding.evidence = text(
      "Atomics update {} sectors in L2. No unit is above {} of its peak, and yet a warp waits {} cycles between its "
      "instructions.",
      show_count(as_int(sectors)), show_percent(busiest), show_count(as_int(kernel.warps.cycles_per_instruction)));
  finding.fix =
      "Combine the updates within a block first, in shared memory or by a warp reduction, and add its result to global "
      "memory once. Launch a few blocks for each multiprocessor, each with a grid-stride loop over many elements.";
  finding.figures = {{"atomic_sectors", sectors},
                     {"cycles_per_instruction", kernel.warps.cycles_per_instruction},
                     {kExpectedSaving, expected_saving(kernel, saving(kernel))}};
  point_at(finding, kernel.source, {}, &SassRow::is_global_atomic);
  return finding;
}

std::string triton_fix(const KernelProfile& /*kernel*/) {
  return "Reduce within the program first, with tl.sum or tl.histogram over a loop of tiles, and call tl.atomic_add "
         "once, "
         "with sem=\"relaxed\". Launch a few programs for each multiprocessor.";
}

}  // namespace

Rule atomic_contention_rule() {
  return {.id = "atomic-contention",
          .test = KernelTest{.can_judge = can_judge,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .is_about_code = true,
                             .triton_fix = triton_fix}};
}

}  // namespace warpsight
