// uncoalesced-access, without counters: neighbouring threads' addresses lie far apart, and the kernel is slow for it.
#include "advice/code/own_kernel.h"
#include "base/kernel_name.h"

namespace warpsight {
namespace {

using enum CodeKind;

// The fields of a small vector such as float3 share their lines, and the cache makes up for that.
constexpr double kLeastTimesLines = 4;
// Without loops the cost of the accesses can be worked out, and must be at least this much of the time.
constexpr double kLeastExplained = 0.15;
constexpr double kSectorBytes = 32, kLanes = 32;

class StridedAddresses : public OwnKernelFix {
 public:
  using OwnKernelFix::OwnKernelFix;

 private:
  std::optional<Verdict> judge(const Trace& /*trace*/, const OwnLaunch& launch) override {
    double lines = 0, fewest = 0, bytes = 0, sector_bytes = 0, most_excess = 0;
    const CodeCount* worst = nullptr;
    for (const CodeCount& row : launch.main().rows) {
      if (!is_global(row)) continue;
      const double count = as_real(row.instructions), touched = lines_touched(row, launch.row_threads);
      const bool is_strided = touched >= kLeastTimesLines * fewest_lines(row);
      // A gather may take any number of lines, and the fix would not change it.
      const double kept = row.spread == Spread::kData ? kLanes : is_strided ? fewest_lines(row) : touched;
      lines += count * std::max(touched, kept);
      fewest += count * kept;
      bytes += row.step_bytes == 0 ? 0 : count * as_real(row.bytes);
      sector_bytes += is_strided ? count * kSectorBytes : 0;
      if (!is_strided || count * touched <= most_excess) continue;
      most_excess = count * touched;
      worst = &row;
    }
    if (worst == nullptr || !launch.all_loops_have({kGlobalLoad, kGlobalStore})) return {};
    const double cycles = std::max(fewest, issue_cycles(launch.main()));
    double after_ns = std::max(launch.all_memory_ns, launch.time_ns * cycles / lines);
    if (launch.loops.empty()) {
      const auto time_to_move = [&](double each) {
        return std::min(launch.threads * each / launch.bytes_per_ns, launch.all_memory_ns);
      };
      if (std::max(launch.time_of(lines), time_to_move(sector_bytes)) < kLeastExplained * launch.time_ns) return {};
      after_ns = std::max(launch.time_of(cycles), time_to_move(bytes));
    }
    return Verdict{
        after_ns,
        {.title = "Neighbouring threads touch distant addresses",
         .evidence =
             text("In {}, threads that are next to each other in threadIdx.x {} {} apart. A launch takes {}, and "
                  "one pass over all of the program's GPU memory would take {}.",
                  short_name(launch.name), worst->kind == kGlobalLoad ? "load values" : "store values",
                  worst->spread == Spread::kFixed ? show_bytes(worst->step_bytes) : "a whole row",
                  show_ns(as_int(launch.time_ns)), show_ns(as_int(launch.all_memory_ns))),
         .fix = "Let threadIdx.x run along the axis that is contiguous in memory, so that the accesses are coalesced: "
                "swap "
                "rows and columns, give a row to a warp and not to a thread, or store a structure of arrays. Where one "
                "side must be transposed, go through a tile in shared memory.",
         .changes_results = false},
        *worst};
  }
};

}  // namespace

Rule strided_addresses_rule() { return timeline_rule<StridedAddresses>("uncoalesced-access", Need::kCodeCounts); }

}  // namespace warpsight
