#include "report/kernel/kernel_notes.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "report/kernel/section_lines.h"

namespace warpsight {
namespace {

// The counters describe the kernel alone, which may not be the kernel that the program has.
std::string time_gap(const KernelTimes& times) {
  const double ratio = quotient(as_real(times.median_ns), as_real(times.alone_ns));
  if (!(ratio >= 1.5 || ratio <= 1 / 1.5) ||
      std::fabs(as_real(times.median_ns) - as_real(times.alone_ns)) < kShortestUsefulNs)
    return {};
  const bool slower = ratio > 1;
  std::vector<std::string> causes;
  if (slower && times.overlapped >= 0.1) {
    causes.push_back(text("other kernels share the GPU for {} of its time", show_percent(times.overlapped)));
  }
  const double clocks = quotient(times.alone_clock_hz, times.clock_hz);
  if (slower ? clocks > 1.1 : clocks < 0.9) {
    causes.push_back(
        text("the clock is {:.2f} GHz there and {:.2f} GHz alone", times.clock_hz / 1e9, times.alone_clock_hz / 1e9));
  }
  if (times.cache == (slower ? "warm" : "cold")) {
    causes.push_back(text("it was counted with {} caches (try --cache {})", times.cache, slower ? "cold" : "warm"));
  }
  if (!measured(times.clock_hz)) causes.emplace_back("the program's clock was not sampled (--gpu-metrics does)");
  return text("It is {:.1f} times {} in the program ({}) than alone ({}), and the counters describe it alone{}{}.",
              slower ? ratio : 1 / ratio, slower ? "slower" : "faster", show_ns(times.median_ns),
              show_ns(times.alone_ns), causes.empty() ? "" : ": ", join(causes, "; "));
}

// Where no operator tells problems apart, their times still show that there are several.
std::string uneven_launches(const KernelProfile& kernel) {
  constexpr double kUneven = 3;  // cold caches and a low clock together stay below this factor
  const KernelTimes& times = kernel.times;
  const double least = as_real(times.min_ns), most = as_real(times.max_ns);
  if (!known(times.alone_ns) || !kernel.has_counters() || !kernel.use.problems.empty() ||
      !(most > kUneven * std::max(least, kShortestUsefulNs)))
    return {};
  return text(
      "Its launches take from {} to {}, so they may not do the same work, and the counters describe one of {}. "
      "`record --range` or `--kernel-id` counts others.",
      show_ns(times.min_ns), show_ns(times.max_ns), show_ns(times.alone_ns));
}

std::string use_note(const KernelProfile& kernel) {
  const KernelUse& use = kernel.use;
  if (use.is_trial) return "These launches are an autotuner's trials, so they get no findings.";
  if (use.is_chosen) return "An autotuner chose this variant. Its trials are listed apart.";
  if (!use.has_other_sizes) return {};
  return text("The same kernel and grid serve other sizes too. These are its launches for {}.", show_problems(use));
}

// Libraries name their FP32 products so.
bool could_use_tf32(const KernelProfile& kernel) {
  constexpr Int kAmpere = 80;
  const bool is_fp32_product =
      contains(kernel.name, "simt_sgemm") || contains(kernel.name, "_ffma") || contains(kernel.name, "ampere_sgemm");
  return is_fp32_product && chip_of(kernel.device).capability >= kAmpere;
}

// The load is then a share of what the older instruction can do.
std::string slow_matrix_instruction(const KernelProfile& kernel) {
  const std::string_view full_rate = generation_of(kernel.device).full_rate_mma;
  const auto is_warp_level = [](const SassRow& row) { return row.is({"HMMA", "IMMA"}); };
  const bool uses_older = kernel.source.has_sass ? std::ranges::any_of(kernel.source.instructions, is_warp_level)
                                                 : contains(lowercase(kernel.name), "wmma");
  if (full_rate.empty() || !uses_older || kernel.loads.busiest().first != "tensor") return {};
  return text(
      "It uses wmma or mma.sync, which do not reach this GPU's tensor peak. Only {} does, as cuBLAS, CUTLASS and "
      "Triton's tl.dot use it.",
      full_rate);
}

std::string unknown_peaks(const KernelProfile& kernel) {
  const auto& points = kernel.roofline.points;
  const bool lacks_peak =
      std::ranges::any_of(points, [](const RooflinePoint& point) { return point.peak_source.empty(); });
  const bool lacks_tensor_point =
      kernel.limiter == "tensor" && std::ranges::count(points, "tensor", &RooflinePoint::pipe) == 0;
  if (lacks_tensor_point)
    return "Its tensor FLOP/s are unknown, since the number type or this GPU's rate for it is. `record --section "
           "default,pipes` counts both.";
  if (!lacks_peak) return {};
  return kernel.gpu.empty()
             ? "The trace does not name the GPU, so a roof is unknown. Nsight Compute's report and its raw page do."
             : "The catalog lacks a peak of this GPU, so a roof is unknown. `doctor --ceilings --format json` measures "
               "the peaks for `kernels --ceilings`.";
}

}  // namespace

std::vector<std::string> kernel_notes(const KernelProfile& kernel) {
  const SourceProfile& source = kernel.source;
  std::vector<std::string> notes;
  for (std::string note : {use_note(kernel), uneven_launches(kernel), time_gap(kernel.times)}) {
    if (!note.empty()) notes.push_back(std::move(note));
  }
  if (!kernel.origins.lines.empty() && kernel.origins.generated_file.empty())
    notes.emplace_back("Several compiled graphs have a kernel of this name, and the lines are those of all of them.");
  if (source.is_debug_build == true)
    notes.emplace_back("It was built with -G, so this is not the code of a release build.");
  if (source.has_line_info == false && kernel.library.empty())
    notes.emplace_back("It has no line information: build it with -lineinfo to see source lines.");
  if (source.samples > 0 && !source.has_sass) {
    notes.emplace_back(source.has_line_info
                           ? "Its SASS needs nvdisasm: put that on PATH, or name it in WARPSIGHT_NVDISASM."
                           : "Its code is not in the trace, so its samples have offsets only.");
  }
  if (!source.missing_files.empty()) {
    notes.push_back(text("The text of {} is not in the trace: name its folder with --source-dir.",
                         join(source.missing_files, ", ")));
  }
  if (!source.edited_files.empty()) {
    notes.push_back(text("{} changed after the build, so the text may not match the line numbers.",
                         join(source.edited_files, ", ")));
  }
  if (source.samples > 0 && source.samples < 100) {
    notes.push_back(text("It has only {}, so the lines' shares are rough.", counted(source.samples, "stall sample")));
  }
  for (std::string note : {slow_matrix_instruction(kernel), unknown_peaks(kernel)}) {
    if (!note.empty()) notes.push_back(std::move(note));
  }
  if (could_use_tf32(kernel)) {
    notes.emplace_back(
        "This FP32 product could run on the tensor cores if TF32's 10-bit mantissa is enough: "
        "torch.set_float32_matmul_precision('high'), or CUBLAS_TF32_TENSOR_OP_MATH.");
  }
  return notes;
}

}  // namespace warpsight
