// fp32-math: products, convolutions or attention run in FP32 or TF32, where 16-bit tensor cores are far faster.
#include "advice/work/rework.h"
#include "model/graph/median.h"

namespace warpsight {
namespace {

// Activations in 16 bits are half the bytes, and a kernel that waits for memory gains no more than that.
constexpr double kHalfBytes = 0.5;
// What the layers between convolutions keep of their time. They take 16-bit values too, less the casts that this adds.
// Between products, the casts use up what such layers gain.
constexpr double kBetweenConvolutions = 0.65;
// With a smaller step up in the peak, the casts leave nothing of the gain.
constexpr double kLeastSpeedUp = 1.9;
// Autocast converts a layer's input, weight and bias. The backward pass converts their three gradients, for two
// products.
constexpr double kCastsOfLayer = 3, kCastsOfGradient = 1.5;

// What the host usually takes to issue one kernel.
Int usual_issue_ns(const Slice& slice, const Plan& plan) {
  std::vector<Int> times_ns;
  for (size_t index = 0; index < slice.calls.size(); ++index) {
    if (slice.calls[index].kind == ApiClass::kLaunch)
      times_ns.push_back(plan.calls()[index].gap_ns + plan.calls()[index].cost_ns);
  }
  return median_or(times_ns, 0);
}

// Each cast is one more launch, and once the kernels are short the host may set the pace. Only PyTorch's operators cast
// like that, and a graph's launch stays one call.
void add_casts(const Slice& slice, size_t index, const WorkCost& cost, Int issue_ns, Plan& plan) {
  const Index launch = slice.work[index].call;
  if (cost.op == nullptr || !measured(cost.calls) || cost.kind == KernelClass::kAttention || launch == kNoIndex ||
      slice.calls[launch].kind != ApiClass::kLaunch)
    return;
  const double casts =
      cost.phase == Phase::kBackward ? kCastsOfGradient : std::fmin(cost.op->tensors.size(), kCastsOfLayer);
  accumulate(plan.call(launch).gap_ns, static_cast<Int>(casts * cost.calls * issue_ns));
}

class Fp32Math : public Rework {
 public:
  using Rework::Rework;

  // Outside a loop, a library's product beside larger kernels is the reference that a benchmark checks them against.
  bool holds(const Setting& setting) const override { return setting.steps > 0 || 2 * (fp32_ns_ + tf32_ns_) > all_ns_; }

  Finding word(const Setting& setting) const override {
    const bool is_tf32 = tf32_ns_ > fp32_ns_;
    const Roofs& roofs = *largest().roofs;
    const double speed_up = roofs.speed_up(is_tf32 ? "tf32" : "fp32", roofs.half_type());
    return complete(
        setting,
        {.title = is_tf32 ? "Matrix work runs in TF32, at half the rate of 16 bits"
                          : "Matrix work runs in FP32, without the tensor cores",
         .evidence = text("Kernels compute in {}, where this GPU's peak in {} is {:.0f} times as high. {}",
                          is_tf32 ? "TF32" : "FP32", roofs.half_type(), speed_up, cost_in_words(setting)),
         .fix = fix(setting, roofs.half_type() == "bf16", !is_tf32 && measured(roofs.speed_up("fp32", "tf32"))),
         .figures = {{"peak_ratio", speed_up}},
         .changes_results = true});
  }

 private:
  // The user's own kernel is a matter for its counters, and its name seldom shows its type.
  static bool is_wide(const WorkCost& cost) {
    return cost.multiplies_matrices() && (cost.op != nullptr || cost.kernel->is_prebuilt()) &&
           (cost.type == "fp32" || cost.type == "tf32") &&
           cost.roofs->speed_up(cost.type, cost.roofs->half_type()) >= kLeastSpeedUp;
  }

  static double time_in_half(const WorkCost& cost, double time_ns) {
    const std::string_view half = cost.roofs->half_type();
    const double speed_up = cost.kernel->has(trait::kBoundByMemory) || !cost.kernel->multiplies_matrices()
                                ? 1 / kHalfBytes
                                : cost.roofs->speed_up(cost.type, half);
    // It gets no nearer to the higher peak than it is to its own, nor past what its shapes allow.
    return largest_of({time_ns / speed_up, Roofs::kShortestKernelNs,
                       cost.roofs->reachable_ns(cost.flops, kHalfBytes * cost.bytes, half, cost.kind)});
  }

  void replan(const Trace& /*trace*/, const Slice& slice, Plan& plan) override {
    if (!costs_.has_matrix_work()) return;
    // Without training, the weights can be converted once.
    learns_ = learns_ || costs_.has(trait::kLearns);
    bool is_mixed = false;
    for (size_t index = 0; index < slice.work.size(); ++index) {
      learns_ |= costs_[index].phase == Phase::kBackward;
      is_mixed |= costs_[index].multiplies_matrices() && costs_[index].is_half();
    }
    const Int issue_ns = (learns_ || is_mixed) && costs_.has_operators() ? usual_issue_ns(slice, plan) : 0;
    bool follows_convolution = false;
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const WorkCost& cost = costs_[index];
      const Int time_ns = slice.work[index].duration_ns();
      accumulate(all_ns_, slice.work[index].is_kernel() ? time_ns : 0);
      if (is_wide(cost)) {
        accumulate(cost.type == "tf32" ? tf32_ns_ : fp32_ns_, time_ns);
        shorten(slice, index, time_in_half(cost, time_ns), plan);
        add_casts(slice, index, cost, issue_ns, plan);
        follows_convolution = cost.kind == KernelClass::kConvolution;
      } else if (cost.multiplies_matrices() || cost.kind == KernelClass::kOptimizer ||
                 cost.phase == Phase::kOptimizer) {
        accumulate(half_ns_, cost.multiplies_matrices() && cost.is_half() ? time_ns : 0);
        follows_convolution = false;
      } else if (follows_convolution && slice.work[index].kind == WorkKind::kCompute && cost.kernel->is_prebuilt()) {
        plan.work(index).duration_ns =
            std::min<Int>(time_ns, std::max<Int>(kBetweenConvolutions * time_ns, Roofs::kShortestKernelNs));
      }
    }
  }

  std::string fix(const Setting& setting, bool has_bf16, bool could_use_tf32) const {
    const char* type = has_bf16 ? "bfloat16" : "float16";
    const auto or_tf32 = [&](std::string_view line) {
      return could_use_tf32 ? text(" For a part of the gain with FP32's range and storage, {}.", line) : "";
    };
    if (setting.is_pytorch()) {
      // The rest of the model already runs in 16 bits.
      const bool is_mixed = half_ns_ > (fp32_ns_ + tf32_ns_) / kMixedPart;
      const std::string or_high = or_tf32("call torch.set_float32_matmul_precision(\"high\")");
      if (!is_mixed && !learns_ && setting.program.activity != Activity::kTrains) {
        return text(
            "Convert the model and its floating-point inputs once, with `.to(torch.{})`. If some layers need FP32, use "
            "torch.autocast, which costs a launch for each conversion.{}",
            type, or_high);
      }
      return text("{} `with torch.autocast(\"cuda\", torch.{}):`{}.{}",
                  is_mixed ? "These lie outside the program's 16-bit part. Drop their .float(), or move them under"
                           : "Put the forward pass and the loss under",
                  type,
                  has_bf16 || setting.program.activity != Activity::kTrains
                      ? ""
                      : ", and scale the loss with torch.amp.GradScaler",
                  or_high);
    }
    if (setting.is_jax()) {
      return text("Cast the operands with `.astype(jnp.{0})`, or give the layers `dtype=jnp.{0}`.{1}", type,
                  or_tf32("set jax_default_matmul_precision to \"tensorfloat32\""));
    }
    if (setting.program.framework == Framework::kCuPy)
      return "Cast the operands with `.astype(cupy.float16)`." + or_tf32("set CUPY_TF32=1");
    return text("Store the operands in 16 bits, and call cublasGemmEx with {} and CUBLAS_COMPUTE_32F.{}",
                has_bf16 ? "CUDA_R_16BF" : "CUDA_R_16F",
                or_tf32("call cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH)"));
  }

  // Less matrix time in 16 bits than this part of the wide one is a stray kernel.
  static constexpr Int kMixedPart = 20;
  Int fp32_ns_ = 0, tf32_ns_ = 0, half_ns_ = 0, all_ns_ = 0;
  bool learns_ = false;
};

}  // namespace

Rule fp32_math_rule() { return timeline_rule<Fp32Math>("fp32-math", Need::kGpuWork); }

}  // namespace warpsight
