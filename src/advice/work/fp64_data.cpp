// fp64-by-accident, without counters: arrays are float64 in a program that otherwise uses narrower ones.
#include "advice/work/rework.h"
#include "base/kernel_name.h"
#include "trace/kernel_classes.h"

namespace warpsight {
namespace {

// FP32 values are half the bytes, and no GPU computes them more slowly.
constexpr double kHalfBytes = 0.5;
// Nobody who needs FP64 picks a GPU on which it is this many times slower.
constexpr double kTokenFp64 = 16;

// It may have run only once, since its result then stays wide.
StringId promoting_kernel(const Trace& trace) {
  const KernelClasses classes(trace.reader());
  for (auto kernel = trace.scan<Kernel>(); kernel; ++kernel) {
    if (classes.facts_of(kernel->name).has(trait::kMixesFp64)) return kernel->name;
  }
  return kUnknown;
}

class Fp64Data : public Rework {
 public:
  using Rework::Rework;

  // A solver that is in FP64 throughout means to be. PyTorch and JAX make FP32 unless they are told otherwise. CuPy
  // makes FP64, so there it takes work that may need the digits to show a choice.
  bool holds(const Setting& setting) const override {
    return setting.is_pytorch() || setting.is_jax() || largest().roofs->speed_up("fp64", "fp32") >= kTokenFp64 ||
           (setting.program.framework == Framework::kCuPy && !setting.recurs(may_need_digits_)) ||
           known(promoting_kernel(setting.trace));
  }

  std::string remark(const Setting& setting, const Finding* ranked) const override {
    if (ranked != nullptr || 2 * kernel_ns() < setting.run_ns || holds(setting)) return "";
    return text(
        "Kernels on float64 values take {}, which looks intended. If 7 digits are enough, float32 would about halve "
        "that.",
        setting.share(kernel_ns()));
  }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = "Arrays are in double precision",
                    .evidence = "Kernels work on float64 values, which are twice the bytes. " + cost_in_words(setting),
                    .fix = fix(setting),
                    .changes_results = true};
    if (const StringId first = promoting_kernel(setting.trace); known(first))
      finding.evidence += text(" Narrower values first become wide in {}.", short_name(setting.trace.string(first)));
    return complete(setting, std::move(finding));
  }

 private:
  static std::string fix(const Setting& setting) {
    const std::string cause = "NumPy makes float64 by default, and one such array widens all that it touches.";
    if (setting.is_pytorch())
      return cause +
             " Convert it with `torch.from_numpy(x).float()`, and remove any .double() or "
             "set_default_dtype(torch.float64).";
    if (setting.is_jax()) return cause + " Leave jax_enable_x64 off, or convert it with `.astype(jnp.float32)`.";
    if (setting.program.framework == Framework::kCuPy)
      return cause +
             " If 7 digits are enough, make it with `dtype=cupy.float32`, or convert it once with "
             "`.astype(cupy.float32)`. For complex values use cupy.complex64.";
    return "Store the arrays as float, and call the library's single-precision functions.";
  }

  void replan(const Trace& /*trace*/, const Slice& slice, Plan& plan) override {
    for (size_t index = 0; costs_.has(trait::kUsesFp64) && index < slice.work.size(); ++index) {
      const WorkCost& cost = costs_[index];
      if (slice.work[index].is_kernel() && !only_maps(cost)) ++may_need_digits_;
      if (cost.type != "fp64" || slice.work[index].kind != WorkKind::kCompute ||
          (cost.op == nullptr && !cost.kernel->is_prebuilt()))
        continue;
      const bool waits_for_arithmetic = cost.kernel->multiplies_matrices() && !cost.kernel->has(trait::kBoundByMemory);
      const double share = waits_for_arithmetic ? 1 / cost.roofs->speed_up("fp64", "fp32") : kHalfBytes;
      shorten(slice, index, std::max<double>(share * slice.work[index].duration_ns(), Roofs::kShortestKernelNs), plan);
    }
  }

  // Rounding builds up in sums, products of matrices and solvers, and a kernel of the user's own spells out its types.
  static bool only_maps(const WorkCost& cost) {
    return cost.kernel->is_prebuilt() && (cost.kind == KernelClass::kElementwise || cost.kind == KernelClass::kFourier);
  }

  Int may_need_digits_ = 0;  // kernels
};

}  // namespace

Rule fp64_data_rule() { return timeline_rule<Fp64Data>("fp64-by-accident", Need::kGpuWork); }

}  // namespace warpsight
