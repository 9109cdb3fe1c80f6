// uncoalesced-access: a warp's threads read or write addresses so far apart that most bytes of the sectors moved are
// not used.
#include "advice/kernel/bounds.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// Without the kernel's code, it takes the widest access to prove waste. A scattered access is usually one word.
constexpr double kWidestAccessBytes = 16, kWordBytes = 4;
// A stride of two wastes half of the sectors. Accesses that are only misaligned waste a fifth.
constexpr double kLeastWasted = 0.4;
// Where no level of memory is busy, warps must wait on it for this share of their time for the waste to cost any.
constexpr double kLeastWaiting = 0.4;
constexpr double kSectorsInLine = 4;

bool is_load(const SassRow& row) { return row.is({"LDG", "LD", "LDGSTS"}); }
bool is_store(const SassRow& row) { return row.is({"STG", "ST"}); }

// Nsight Compute knows the sectors that the accesses need, though only for loads and stores together.
double reported_width(const KernelProfile& kernel) {
  const double needed = kernel.metrics["memory_l2_theoretical_sectors_global_ideal"];
  return std::max(quotient(needed, kernel.memory.global_loads.requests + kernel.memory.global_stores.requests),
                  kWordBytes);
}

// A full warp of neighbouring accesses of N bytes takes N sectors.
double widest_access(const SourceProfile& source, bool (*is_access)(const SassRow&)) {
  double widest = kUnmeasured;
  for (const SassRow& row : source.instructions) {
    if (!is_access(row)) continue;
    const std::string_view opcode = row.opcode();
    widest = largest_of({widest, contains(opcode, ".256")   ? 32.0
                                 : contains(opcode, ".128") ? 16.0
                                 : contains(opcode, ".64")  ? 8.0
                                                            : 4.0});
  }
  return widest;
}

struct Waste {
  double sectors = 0, needless = 0;
  double per_request = kUnmeasured, needed_per_request = kUnmeasured;
};

Waste waste_of(const GlobalAccess& access, double widest) {
  const double per_request = access.sectors_per_request();
  if (!measured(per_request)) return {};
  // A request for a single value wastes most of its one sector, and no layout would take fewer.
  const double needed = std::fmax(first_of({per_request * access.used_bytes_per_sector / kSectorBytes, widest}), 1);
  return {access.sectors, access.requests * std::fmax(per_request - needed, 0), per_request, needed};
}

// Nsight Compute's details page gives only totals, over loads and stores together.
Waste reported_waste(const MetricSet& metrics) {
  return {metrics["memory_l2_theoretical_sectors_global"],
          metrics["derived__memory_l2_theoretical_sectors_global_excessive"]};
}

std::string evidence_of(const Waste& worst, const char* access, double wasted, double waiting) {
  std::string evidence = measured(worst.per_request)
                             ? text(
                                   "A warp's {} takes {:.1f} sectors of 32 bytes where {:.1f} would do, so {} of the "
                                   "kernel's sectors are needless.",
                                   access, worst.per_request, worst.needed_per_request, show_percent(wasted))
                             : text("{} of the kernel's {} sectors of 32 bytes are needless.", show_percent(wasted),
                                    show_count(as_int(worst.sectors)));
  if (measured(waiting)) evidence += text(" Warps wait on global memory for {} of their time.", show_percent(waiting));
  return evidence;
}

struct Accesses {
  bool has_requests;
  Waste loads, stores;
  double wasted;  // of all the kernel's sectors
};

Accesses accesses_of(const KernelProfile& kernel, double assumed_width = kWidestAccessBytes) {
  const MemoryWorkload& memory = kernel.memory;
  const bool has_requests = measured(memory.global_loads.requests) || measured(memory.global_stores.requests);
  // The report's width is a mean, so it says only what loads and stores waste together.
  const double mean_width = reported_width(kernel);
  const auto waste_in = [&](const GlobalAccess& access, bool (*is_access)(const SassRow&)) {
    return waste_of(access, first_of({widest_access(kernel.source, is_access), mean_width, assumed_width}));
  };
  const Waste loads = has_requests ? waste_in(memory.global_loads, is_load) : reported_waste(kernel.metrics);
  const Waste stores = waste_in(memory.global_stores, is_store);
  // Bulk copies bypass these counters, and can dwarf the few accesses that they see.
  const double sectors =
      largest_of({loads.sectors + stores.sectors, (memory.l2_read_bytes + memory.l2_write_bytes) / kSectorBytes});
  const double wasted =
      quotient(std::fmin(loads.needless + stores.needless,
                         kernel.source.has_sass ? kUnmeasured : reported_waste(kernel.metrics).needless),
               sectors);
  return {has_requests, loads, stores, wasted};
}

double waiting_share(const KernelProfile& kernel) {
  return share_of(kernel.warps.stalls, {"long_scoreboard", "lg_throttle", "drain"});
}

bool can_judge(const KernelProfile& kernel) {
  return measured(kernel.memory.global_loads.requests + kernel.memory.global_loads.sectors) ||
         measured(kernel.metrics["derived__memory_l2_theoretical_sectors_global_excessive"]);
}

bool holds(const KernelProfile& kernel) {
  return accesses_of(kernel).wasted >= kLeastWasted &&
         (!(traffic_load(kernel) < kLightLoad) || waiting_share(kernel) >= kLeastWaiting);
}

double saving(const KernelProfile& kernel) {
  // The sectors that remain get cheaper too, since those of one cache line travel together.
  const double remaining = traffic_load(kernel) * (1 - accesses_of(kernel).wasted) / kSectorsInLine;
  const SpeedOfLight& units = kernel.loads;
  return saving_above(kernel, {remaining, units.shared.of_peak, units.compute.of_peak, units.tensor.of_peak});
}

// The bound supposes the best of every cache. As a rule the needed sectors cost what they do now, and DRAM still moves
// them unless it moves less already.
double usual_saving(const KernelProfile& kernel) {
  const auto [has_requests, loads, stores, wasted] = accesses_of(kernel, kWordBytes);
  const SpeedOfLight& units = kernel.loads;
  const double needed_bytes = (loads.sectors + stores.sectors) * (1 - wasted) * kSectorBytes;
  const double dram = units.dram.of_peak * std::fmin(quotient(needed_bytes, kernel.memory.dram_bytes), 1);
  return std::min(saving(kernel), saving_above(kernel, {traffic_load(kernel) * (1 - wasted), dram}));
}

Finding word(const KernelProfile& kernel) {
  const auto [has_requests, loads, stores, wasted] = accesses_of(kernel);
  const bool in_loads = loads.needless >= stores.needless;
  const Waste& worst = in_loads ? loads : stores;
  Finding finding{.title = text("Global {} are not coalesced", !has_requests ? "accesses"
                                                               : in_loads    ? "loads"
                                                                             : "stores")};
  finding.evidence = evidence_of(worst, in_loads ? "load" : "store", wasted, waiting_share(kernel));
  finding.fix =
      "Let neighbouring threads (threadIdx.x) touch neighbouring addresses: swap the thread mapping, store a structure "
      "of arrays, sort the indices, or stage the data through shared memory.";
  finding.figures = {{"sectors_per_request", worst.per_request},
                     {"needed_sectors_per_request", worst.needed_per_request},
                     {"needless_sectors", loads.needless + stores.needless},
                     {kExpectedSaving, expected_saving(kernel, usual_saving(kernel))}};
  point_at(finding, kernel.source, {"long_scoreboard", "lg_throttle", "mio_throttle", "drain"},
           in_loads ? is_load : is_store);
  return finding;
}

std::string triton_fix(const KernelProfile& /*kernel*/) {
  return "Make each tl.load and tl.store cover neighbouring addresses: give the tile 32 or more elements along the "
         "axis "
         "whose stride is 1, or transpose the tensor. tl.multiple_of and tl.max_contiguous tell Triton where that "
         "holds.";
}

}  // namespace

Rule uncoalesced_access_rule() {
  return {.id = "uncoalesced-access",
          .test = KernelTest{.can_judge = can_judge,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .is_about_code = true,
                             .triton_fix = triton_fix}};
}

}  // namespace warpsight
