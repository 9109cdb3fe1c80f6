// atomic-contention, without counters: each item makes its own global atomic, and the kernel is far slower than memory.
#include "advice/code/own_kernel.h"
#include "base/kernel_name.h"

namespace warpsight {
namespace {

using enum CodeKind;

// On an H100, atomics that seldom meet take 35 times as long as reading their indices, and those on 256 bins 230 times.
constexpr double kTimesOfScattered = 50;
// With more instructions for each atomic, they may be what takes the time.
constexpr double kMostInstructions = 100;

class AtomicPerItem : public OwnKernelFix {
 public:
  using OwnKernelFix::OwnKernelFix;

 private:
  std::optional<Verdict> judge(const Trace& /*trace*/, const OwnLaunch& launch) override {
    const Stretch& code = launch.main();
    const auto atomic = std::ranges::find(code.rows, kGlobalAtomic, &CodeCount::kind);
    if (atomic == code.rows.end() || launch.whole.count({kShared}) > 0 || !launch.all_loops_have({kGlobalAtomic}) ||
        code.instructions() > kMostInstructions * code.count({kGlobalAtomic}))
      return {};
    const bool is_one_address = atomic->step_bytes == 0;
    // A step that is known leads each thread to an address of its own.
    if (!is_one_address && (atomic->spread == Spread::kFixed || atomic->spread == Spread::kArgument)) return {};
    // A loop that reads nothing may run for any time.
    if (!launch.all_loops_have({kGlobalLoad})) return {};
    const double least_ns =
        std::max(launch.all_memory_ns, launch.loops.empty() ? launch.time_of(issue_cycles(code)) : 0);
    if (launch.time_ns < (is_one_address ? 4 : kTimesOfScattered) * least_ns) return {};
    return Verdict{
        least_ns,
        {.title = "Atomics on global memory wait for each other",
         .evidence =
             text("In {}, threads update {} without combining their values in shared memory. A launch takes {}, "
                  "and one pass over all of the program's GPU memory would take {}.",
                  short_name(launch.name), is_one_address ? "one address" : "addresses that their data picks",
                  show_ns(as_int(launch.time_ns)), show_ns(as_int(launch.all_memory_ns))),
         .fix = "Combine the updates within each block first: sum with warp shuffles or cub::BlockReduce, or keep a "
                "histogram of the block's own in shared memory. Then make one global atomic for each block and bin.",
         .changes_results = false},
        *atomic};
  }
};

}  // namespace

Rule atomic_per_item_rule() { return timeline_rule<AtomicPerItem>("atomic-contention", Need::kCodeCounts); }

}  // namespace warpsight
