// repeated-loads, without counters: a loop loads about as much as it computes, and for far longer than all of the
// program's memory would take, so it must be loading the same values again.
#include "advice/code/own_kernel.h"
#include "base/kernel_name.h"

namespace warpsight {
namespace {

using enum CodeKind;

// With fewer passes, it may only be waiting for each load in turn.
constexpr double kFewestPasses = 16;
// A grid with fewer threads is slow for that reason.
constexpr double kFewestThreads = 1 << 16;
// A thread that computes this many outputs shares its loads among them.
constexpr double kUsualReuse = 4;

class UntiledLoop : public OwnKernelFix {
 public:
  using OwnKernelFix::OwnKernelFix;

 private:
  std::optional<Verdict> judge(const Trace& /*trace*/, const OwnLaunch& launch) override {
    const Stretch& code = launch.main();
    const double loads = code.count({kGlobalLoad}), arithmetic = code.count({kFp32, kFp64});
    const auto is_plain = [&](const CodeCount& row) {
      return !is_global(row) ||
             (row.spread == Spread::kFixed && lines_touched(row, launch.row_threads) <= fewest_lines(row));
    };
    const auto load =
        std::ranges::find_if(code.rows, [](auto& row) { return row.kind == kGlobalLoad && row.step_bytes > 0; });
    if (launch.loops.empty() || load == code.rows.end() || arithmetic == 0 || loads < arithmetic ||
        loads < issue_cycles(code) || launch.whole.count({kShared, kTensor, kGlobalAtomic}) > 0 ||
        !std::ranges::all_of(code.rows, is_plain) || !launch.all_loops_have({kGlobalLoad}) ||
        launch.threads < kFewestThreads || launch.time_ns < kFewestPasses * launch.all_memory_ns)
      return {};
    return Verdict{
        launch.time_ns / kUsualReuse,
        {.title = "The same data is loaded again and again",
         .evidence = text("The loop of {} has {:.0f} loads from global memory for {:.0f} operations, and runs "
                          "for as long as {:.0f} passes over all of the program's GPU memory would.",
                          short_name(launch.name), loads, arithmetic, launch.time_ns / launch.all_memory_ns),
         .fix = "Use each loaded value for more results: stage a tile in shared memory, and give each thread "
                "several outputs. For a matrix product, call cuBLAS.",
         .changes_results = false},
        *load};
  }
};

}  // namespace

Rule untiled_loop_rule() { return timeline_rule<UntiledLoop>("repeated-loads", Need::kCodeCounts); }

}  // namespace warpsight
