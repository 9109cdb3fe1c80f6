// tensor-cores-unused: a matrix product of 16-bit values runs on the ordinary arithmetic pipe.
#include "advice/kernel/bounds.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// Less load on the tensor pipe is none. Less on the FMA pipe is address arithmetic.
constexpr double kIdleTensorLoad = 0.01, kLeastFmaLoad = 0.05;
// Of the samples, at instructions that widen halves: more than converting an input once would take.
constexpr double kLeastWidening = 0.02;
// A tiled product loads from shared memory in this share of its instructions at least, and does this many operations
// for each byte from DRAM.
constexpr double kLeastSharedLoads = 0.03, kLeastIntensity = 50;

double fma_load(const KernelProfile& kernel) { return kernel.metrics.of_peak("sm__pipe_fma_cycles_active"); }
double tensor_ratio(const KernelProfile& kernel) {
  return as_real(kernel.model.tensor.fp16) / as_real(kernel.model.fp32);
}

bool has_half_operands(const KernelProfile& kernel) {
  if (const std::string_view type = kernel.facts.number_type; type == "fp16" || type == "bf16") return true;
  double widening = 0;
  for (const SassRow& row : kernel.source.instructions)
    widening += row.opcode() == "HADD2.F32" ? as_real(row.samples) : 0;
  return widening > kLeastWidening * as_real(kernel.source.samples);
}

// Multiply-adds fed from shared memory, with each byte from DRAM used many times.
bool behaves_like_matrix_work(const KernelProfile& kernel) {
  const double shared_loads = quotient(kernel.memory.shared_loads.wavefronts, kernel.warps.instructions);
  for (const RooflinePoint& point : kernel.roofline.points) {
    if (point.pipe == "fp32") return shared_loads >= kLeastSharedLoads && point.intensity >= kLeastIntensity;
  }
  return false;
}

bool can_judge(const KernelProfile& kernel) {
  if (kernel.model.has_tensor_cores != true) return kernel.model.has_tensor_cores.has_value();
  return measured(kernel.loads.tensor.of_peak + fma_load(kernel));
}

bool holds(const KernelProfile& kernel) {
  if (!(kernel.loads.tensor.of_peak < kIdleTensorLoad && fma_load(kernel) >= kLeastFmaLoad) ||
      kernel.model.has_tensor_cores != true || kernel.loads.dram.of_peak >= kSaturated) {
    return false;
  }
  // FP32 is left alone: tensor cores would round it to TF32, which is a choice and not a slip.
  return has_half_operands(kernel) && (kernel.facts.multiplies_matrices() || behaves_like_matrix_work(kernel));
}

double saving(const KernelProfile& kernel) {
  // DRAM sets no floor here: the larger tiles of a tensor-core kernel cut its traffic too.
  return saving_above(kernel, {fma_load(kernel) / tensor_ratio(kernel)});
}

Finding word(const KernelProfile& kernel) {
  const double fma = fma_load(kernel), ratio = tensor_ratio(kernel);
  Finding finding{.title = "A 16-bit matrix product does not use the tensor cores"};
  finding.evidence = text("The FMA pipe is at {} of its peak and the tensor pipe is idle.", show_percent(fma));
  if (measured(ratio))
    finding.evidence += text(" On 16-bit operands this GPU's tensor cores are {:.0f} times as fast.", ratio);
  const std::string_view full_rate = generation_of(kernel.device).full_rate_mma;
  finding.fix = text(
      "Call cuBLAS, cuDNN or CUTLASS, or write the inner product with Triton's tl.dot{}. If a library chose this "
      "kernel, pad the dimensions to multiples of 8.",
      full_rate.empty() ? " or WMMA" : text(". WMMA helps too, but on this GPU only {} reaches the peak", full_rate));
  finding.figures = {{"fma_fraction", fma},
                     {"tensor_to_fp32_ratio", ratio},
                     {kExpectedSaving, measured(ratio) ? expected_saving(kernel, saving(kernel)) : kUnmeasured}};
  point_at(finding, kernel.source, {}, [](const SassRow& row) { return row.is({"FFMA", "HFMA2"}); });
  return finding;
}

}  // namespace

Rule tensor_cores_unused_rule() {
  return {.id = "tensor-cores-unused",
          .test = KernelTest{
              .can_judge = can_judge, .holds = holds, .saving = saving, .word = word, .is_about_code = true}};
}

}  // namespace warpsight
