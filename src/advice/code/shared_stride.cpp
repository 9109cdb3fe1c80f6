// bank-conflicts, without counters: neighbouring threads' addresses in shared memory fall into the same banks.
#include <numeric>

#include "advice/code/own_kernel.h"
#include "base/kernel_name.h"

namespace warpsight {
namespace {

constexpr Int kBanks = 32, kBankBytes = 4;
// The first rounds of a tree of sums have two or four, and cost little.
constexpr double kFewestTurns = 8;
// Without loops the turns' cost can be worked out, and must be at least this much of the time.
constexpr double kLeastExplained = 0.5;

// Where its step is not known, none is supposed.
double turns_of(const CodeCount& access, Int row_threads) {
  if (access.step_bytes <= 0 || access.step_bytes % kBankBytes != 0) return fewest_lines(access);
  return std::max(fewest_lines(access),
                  quotient(row_threads * std::gcd(access.step_bytes / kBankBytes, kBanks), kBanks));
}

class SharedStride : public OwnKernelFix {
 public:
  using OwnKernelFix::OwnKernelFix;

 private:
  std::optional<Verdict> judge(const Trace& /*trace*/, const OwnLaunch& launch) override {
    double cycles = 0, fewest = 0;
    const CodeCount* worst = nullptr;
    for (const CodeCount& row : launch.main().rows) {
      if (row.kind != CodeKind::kShared && !is_global(row)) continue;
      const double turns = is_global(row) ? lines_touched(row, launch.row_threads) : turns_of(row, launch.row_threads);
      const bool conflicts = !is_global(row) && turns >= kFewestTurns * fewest_lines(row);
      cycles += as_real(row.instructions) * turns;
      fewest += as_real(row.instructions) * (conflicts ? fewest_lines(row) : turns);
      if (conflicts) worst = &row;
    }
    if (worst == nullptr || !launch.all_loops_have({CodeKind::kShared}) ||
        (launch.loops.empty() && launch.time_of(cycles) < kLeastExplained * launch.time_ns))
      return {};
    const double share = std::max(fewest, issue_cycles(launch.main())) / cycles;
    return Verdict{
        std::max(launch.all_memory_ns, share * launch.time_ns),
        {.title = "Threads take turns at the banks of shared memory",
         .evidence = text("In {}, threads that are next to each other in threadIdx.x use shared memory {} "
                          "apart, so {:.0f} of them meet in one bank.",
                          short_name(launch.name), show_bytes(worst->step_bytes), turns_of(*worst, launch.row_threads)),
         .fix = "Pad each row of the shared tile by one element, as in `tile[32][33]`, or swizzle the column "
                "with the row.",
         .changes_results = false},
        *worst};
  }
};

}  // namespace

Rule shared_stride_rule() { return timeline_rule<SharedStride>("bank-conflicts", Need::kCodeCounts); }

}  // namespace warpsight
