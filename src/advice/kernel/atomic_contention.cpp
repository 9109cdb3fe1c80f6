// Many threads update a few global addresses, and L2 applies the updates of one address one at a time.
#include "advice/kernel/rule.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight::kernel_rules {
namespace {

// One address takes a few updates a nanosecond. Far fewer than this cannot be what the warps queue for.
constexpr double kFewestSectorsPerNs = 0.2;
constexpr double kFewestStalledCycles = 200;

bool is_global_atomic(const SassRow& row) { return row.is({"RED", "REDG", "ATOM", "ATOMG"}); }

}  // namespace

Verdict atomic_contention(const KernelProfile& kernel) {
  const MemoryWorkload& memory = kernel.memory;
  // No counter of the default sections is for atomics: they are what goes to L2 and is no store.
  const double sectors =
      memory.l2_write_bytes / kSectorBytes - memory.global_stores.sectors - first_of({memory.local_store_sectors, 0});
  const double busiest = kernel.loads.busiest().second.of_peak;
  if (!(quotient(sectors, kernel.duration_ns()) >= kFewestSectorsPerNs && busiest < 0.3 &&
        kernel.warps.cycles_per_instruction >= kFewestStalledCycles)) {
    return {};
  }
  if (kernel.source.has_sass && std::ranges::none_of(kernel.source.instructions, is_global_atomic)) return {};

  Finding finding{.title = "Atomic updates queue for a few addresses"};
  finding.evidence = text(
      "Atomics update {} sectors in L2. No unit is above {} of its peak, and yet a warp waits {} cycles between its "
      "instructions.",
      show_count(as_int(sectors)), show_percent(busiest), show_count(as_int(kernel.warps.cycles_per_instruction)));
  finding.fix =
      "Combine the updates within a block first, in shared memory or by a warp reduction, and add its result to global "
      "memory once. Launch a few blocks for each multiprocessor, each with a grid-stride loop over many elements.";
  finding.figures = {{"atomic_sectors", sectors}, {"cycles_per_instruction", kernel.warps.cycles_per_instruction}};
  finding.kernel_saving = saving_above(kernel, {kernel.loads.dram.of_peak, kernel.loads.compute.of_peak});
  point_at(finding, kernel.source, {}, is_global_atomic);
  return finding;
}

}  // namespace warpsight::kernel_rules
