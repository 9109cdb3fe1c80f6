// fp64-by-accident, from a kernel's code: floats are widened, computed on as doubles, and rounded back.
#include "advice/code/own_kernel.h"
#include "base/kernel_name.h"

namespace warpsight {
namespace {

using enum CodeKind;

// CUDA's programming guide: a multiprocessor converts at most 16 values a cycle to or from 64 bits, and computes on at
// most 64 doubles. Most GPUs are far slower at both.
constexpr double kConversionCycles = 2, kFp64Cycles = 0.5;
// A function such as sin takes about twice the instructions for a double, and fewer of them start in a cycle.
constexpr double kShareOfFloats = 0.5;

class WidenedFloats : public OwnKernelFix {
 public:
  using OwnKernelFix::OwnKernelFix;

 private:
  std::optional<Verdict> judge(const Trace& /*trace*/, const OwnLaunch& launch) override {
    const Stretch& code = launch.main();
    // A sum that is kept as a double on purpose is not rounded back in each round, and other doubles are in memory.
    const bool has_doubles = std::ranges::any_of(launch.whole.rows, [](const CodeCount& row) {
      return row.kind >= kGlobalLoad && row.kind != kLocal && row.bytes == sizeof(double) && row.step_bytes > 0;
    });
    if (code.count({kWiden}) == 0 || code.count({kNarrow}) == 0 || has_doubles || !launch.all_loops_have({kFp64}))
      return {};
    const double conversions = code.count({kWiden, kNarrow});
    const double cycles = kConversionCycles * conversions + kFp64Cycles * code.count({kFp64});
    if (cycles < issue_cycles(code) / 2) return {};
    const double kept = issue_cycles(code) * (1 - conversions / code.instructions());
    const double share = std::min(kept / cycles, kShareOfFloats);
    return Verdict{std::max(launch.all_memory_ns, share * launch.time_ns),
                   {.title = "A kernel on floats computes in double precision",
                    .evidence = text("{} widens floats to doubles and rounds them back, with {} in between.",
                                     short_name(launch.name), counted(as_int(code.count({kFp64})), "FP64 instruction")),
                    .fix = "Give literals their f, as in `0.5f`, and call `sqrtf`, `expf` and `powf`. In Numba, write "
                           "`numba.float32(0.5)`.",
                    .changes_results = true},
                   *std::ranges::find(code.rows, kWiden, &CodeCount::kind)};
  }
};

}  // namespace

Rule widened_floats_rule() { return timeline_rule<WidenedFloats>("fp64-by-accident", Need::kCodeCounts); }

}  // namespace warpsight
