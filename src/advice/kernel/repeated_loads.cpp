// repeated-loads: a kernel fetches the same data so often that a cache's bandwidth limits it, and not DRAM or
// arithmetic.
#include <charconv>
#include <set>

#include "advice/kernel/bounds.h"
#include "advice/kernel/triton_tiles.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// A stencil's halo or a second pass loads each byte a few times, and a larger tile would save little of that.
constexpr double kFewestRepeats = 4;

// A thread that computes this many outputs shares its loads among them.
constexpr double kUsualReuse = 4;
// The others are the loads that go, and their addresses.
constexpr double kKeptInstructions = 0.5;

// Tiles go from L2 to shared memory.
bool is_about_l2(const KernelProfile& kernel) { return kernel.limiter == "l2" || is_tiled_product(kernel); }

double bytes_loaded(const KernelProfile& kernel) {
  return is_about_l2(kernel) ? kernel.memory.l2_read_bytes : kernel.memory.global_loads.sectors * kSectorBytes;
}

// What it reads either came from DRAM or lay in L2 already.
double repeats_of(const KernelProfile& kernel) {
  return quotient(bytes_loaded(kernel), kernel.memory.dram_read_bytes + as_real(kernel.device.l2_bytes));
}

bool can_judge(const KernelProfile& kernel) {
  return measured(kernel.memory.l2_read_bytes + kernel.memory.dram_read_bytes + as_real(kernel.device.l2_bytes));
}

bool holds(const KernelProfile& kernel) {
  if (is_tiled_product(kernel)) return larger_tile(kernel).has_value();
  // So many loads and their addresses can fill the schedulers just before they fill L1.
  const bool issues_loads = kernel.limiter == "compute" && kernel.loads.l1.of_peak >= kSaturated &&
                            kernel.metrics.of_peak("sm__inst_executed") >= kernel.loads.compute.of_peak;
  return (kernel.limiter == "l2" || kernel.limiter == "l1" || issues_loads) && repeats_of(kernel) >= kFewestRepeats;
}

double arithmetic_load(const KernelProfile& kernel) {
  double arithmetic = kernel.loads.tensor.of_peak;
  for (const RooflinePoint& point : kernel.roofline.points) {
    // The FP32 pipe also works out the loads' addresses, which its busy cycles do not tell from arithmetic.
    const double kept = point.pipe == "fp32" && point.basis == "pipe" ? kKeptInstructions : 1;
    arithmetic = largest_of({arithmetic, kept * quotient(point.flops_per_s, point.peak_flops_per_s)});
  }
  return arithmetic;
}

double saving(const KernelProfile& kernel) {
  const double arithmetic = is_tiled_product(kernel) ? full_rate_tensor_load(kernel) : arithmetic_load(kernel);
  return saving_above(kernel, {arithmetic, kernel.loads.dram.of_peak});
}

double usual_saving(const KernelProfile& kernel) {
  if (const std::optional<TileChange> larger = larger_tile(kernel)) return larger->saving;
  const double usual =
      saving_above(kernel, {kKeptInstructions * kernel.loads.compute.of_peak, traffic_load(kernel) / kUsualReuse});
  return expected_saving(kernel, std::min(saving(kernel), usual));
}

bool is_load(const SassRow& row) { return row.is({"LDG", "LD", "LDGSTS", "UTMALDG"}); }

// Those between a branch and its earlier target.
std::set<const SassRow*> loads_in_loops(const SourceProfile& source) {
  std::set<const SassRow*> loads;
  Int loop_start = kForever;
  for (size_t at = source.instructions.size(); at-- > 0;) {
    const SassRow& row = source.instructions[at];
    if (!row.function.empty()) continue;
    if (const size_t target_at = row.text.rfind(" 0x"); row.is({"BRA"}) && target_at != std::string::npos) {
      Int target = kForever;
      std::from_chars(row.text.data() + target_at + 3, row.text.data() + row.text.size(), target, 16);
      loop_start = std::min(loop_start, target);
    }
    if (row.offset >= loop_start && is_load(row)) loads.insert(&row);
  }
  return loads;
}

std::string tile_evidence(const KernelProfile& kernel, double loaded_bytes) {
  const DotTile& tile = kernel.variant.tile;
  return text(
      "With tiles of {} x {} it loads {} from L2 and {} from DRAM, and the tensor cores are at {} of their peak.",
      tile.rows, tile.columns, show_bytes(as_int(loaded_bytes)), show_bytes(as_int(kernel.memory.dram_read_bytes)),
      show_percent(kernel.loads.tensor.of_peak));
}

Finding word(const KernelProfile& kernel) {
  const bool in_l2 = is_about_l2(kernel);
  const MemoryWorkload& memory = kernel.memory;
  const SpeedOfLight& units = kernel.loads;
  const double loaded_bytes = bytes_loaded(kernel), repeats = repeats_of(kernel);
  Finding finding{.title = "The same data is loaded again and again"};
  finding.evidence = text(
      "It loads {} from {}, which is at {} of its peak, and only {} from DRAM: each byte at least {:.0f} times, "
      "even if L2 was full of its data at the start.",
      show_bytes(as_int(loaded_bytes)), in_l2 ? "L2" : "L1", show_percent((in_l2 ? units.l2 : units.l1).of_peak),
      show_bytes(as_int(memory.dram_read_bytes)), std::floor(repeats));
  if (is_tiled_product(kernel)) finding.evidence = tile_evidence(kernel, loaded_bytes);
  finding.fix = text(
      "Use each loaded value for more results: {}, and give each thread several outputs, with what they share in "
      "registers or read as float4.",
      kernel.occupancy.footprint.shared_bytes > 0 ? "let a block compute a larger tile"
                                                  : "stage what a block's threads share in shared memory");
  finding.figures = {{"loaded_bytes", loaded_bytes},
                     {"dram_read_bytes", memory.dram_read_bytes},
                     {kExpectedSaving, usual_saving(kernel)}};
  // A load before the loop can stall longest, since nothing hides it, and yet is a small part of the traffic.
  const std::set<const SassRow*> repeated = loads_in_loops(kernel.source);
  point_at(finding, kernel.source, {"long_scoreboard", "lg_throttle"},
           [&](const SassRow& row) { return repeated.empty() ? is_load(row) : repeated.contains(&row); });
  return finding;
}

std::string triton_fix(const KernelProfile& kernel) {
  if (const std::optional<TileChange> larger = larger_tile(kernel)) return larger->advice(kernel.variant);
  return "Let each program compute a larger tile of the output: double one of that tile's block sizes, so that a "
         "loaded "
         "value serves more results. Raise num_warps if it then spills; triton.autotune can try the shapes.";
}

}  // namespace

Rule repeated_loads_rule() {
  return {.id = "repeated-loads",
          .test = KernelTest{.can_judge = can_judge,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .is_about_code = true,
                             .triton_fix = triton_fix,
                             .unless = {"uncoalesced-access", "register-spill"}}};
}

}  // namespace warpsight
