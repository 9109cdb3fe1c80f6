// register-spill: values that should be in registers live in local memory: spills, or arrays indexed at run time.
#include "advice/kernel/bounds.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// A warp's access to one word of local memory.
constexpr double kSectorsPerAccess = 4;
// Below these shares of the instructions and of L1's traffic, the spills lie outside the inner loop.
constexpr double kLeastOfInstructions = 0.02, kLeastOfTraffic = 0.2;

struct Spills {
  double sectors, of_instructions, of_traffic;
};

Spills spills_of(const KernelProfile& kernel) {
  const MemoryWorkload& memory = kernel.memory;
  const double local = first_of({sum_of({memory.local_load_sectors, memory.local_store_sectors}),
                                 kernel.metrics["derived__local_spilling_requests"] * kSectorsPerAccess});
  return {local, quotient(local / kSectorsPerAccess, kernel.warps.instructions),
          quotient(local, local + memory.global_loads.sectors + memory.global_stores.sectors)};
}

bool can_judge(const KernelProfile& kernel) {
  return measured(first_of({kernel.memory.local_load_sectors, kernel.metrics["derived__local_spilling_requests"]}) +
                  kernel.warps.instructions);
}

bool holds(const KernelProfile& kernel) {
  const Spills spills = spills_of(kernel);
  return spills.of_instructions >= kLeastOfInstructions && !(spills.of_traffic < kLeastOfTraffic);
}

double saving(const KernelProfile& kernel) {
  const Spills spills = spills_of(kernel);
  const SpeedOfLight& units = kernel.loads;
  return saving_above(kernel, {traffic_load(kernel) * (1 - spills.of_traffic), units.shared.of_peak,
                               units.tensor.of_peak, units.compute.of_peak * (1 - spills.of_instructions)});
}

Finding word(const KernelProfile& kernel) {
  const auto [local, of_instructions, of_traffic] = spills_of(kernel);
  Finding finding{.title = "Registers spill to local memory"};
  finding.evidence = text("A launch moves {} to and from local memory", show_bytes(as_int(local * kSectorBytes)));
  if (measured(of_traffic)) finding.evidence += text(", {} of what goes through L1", show_percent(of_traffic));
  const Int registers = kernel.occupancy.footprint.registers;
  finding.evidence += known(registers) ? text(". A thread has {} of at most 255 registers.", registers) : ".";
  finding.fix =
      "Lift the register cap (__launch_bounds__, __maxnreg__, -maxrregcount) or keep fewer values live. An array "
      "indexed at run time also lands there: unroll its loops. `nvcc -Xptxas -v` tells the two apart.";
  finding.figures = {{"local_bytes", local * kSectorBytes},
                     {"local_fraction", of_traffic},
                     {kExpectedSaving, expected_saving(kernel, saving(kernel))}};
  point_at(finding, kernel.source, {"long_scoreboard", "lg_throttle"}, [](const SassRow& row) {
    return row.is({"LDL", "STL"});
  });
  return finding;
}

std::string triton_fix(const KernelProfile& kernel) {
  constexpr double kWordBytes = 4, kMostRegisters = 255, kRegistersOfBlock = 65536;
  const Int warps = kernel.variant.warps;
  const double words = as_real(kernel.shape.registers) + as_real(kernel.variant.local_bytes) / kWordBytes;
  if (!(as_real(warps) * words > 0))
    return "Give each thread fewer values: make the tiles smaller, or raise num_warps.";
  const double all_words = words * as_real(warps) * kWarpThreads;
  if (all_words > kRegistersOfBlock) {
    return text(
        "A program holds {}, which is more than the registers of a multiprocessor. Make the tiles smaller, and loop "
        "over them.",
        show_bytes(as_int(all_words * kWordBytes)));
  }
  const double factor = std::exp2(std::ceil(std::log2(std::max(words / kMostRegisters, 2.0))));
  return text("Give each thread fewer values: raise num_warps from {} to {}, or make the tiles smaller.", warps,
              as_int(as_real(warps) * factor));
}

}  // namespace

Rule register_spill_rule() {
  return {.id = "register-spill",
          .test = KernelTest{.can_judge = can_judge,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .is_about_code = true,
                             .triton_fix = triton_fix}};
}

}  // namespace warpsight
