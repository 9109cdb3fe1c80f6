// What the kernel findings share: how a gain is bounded, and how a source line is chosen.
#pragma once

#include <functional>
#include <optional>

#include "advice/finding.h"
#include "analysis/kernel/profiles.h"

namespace warpsight::kernel_rules {

// A rule fills in the words, the figures, the line and `kernel_saving`, which is NaN where it has no bound.
using Verdict = std::optional<Finding>;

Verdict uncoalesced_access(const KernelProfile& kernel);
Verdict repeated_loads(const KernelProfile& kernel);
Verdict atomic_contention(const KernelProfile& kernel);
Verdict bank_conflicts(const KernelProfile& kernel);
Verdict register_spill(const KernelProfile& kernel);
Verdict low_occupancy(const KernelProfile& kernel);
Verdict small_grid(const KernelProfile& kernel);
Verdict tail_wave(const KernelProfile& kernel);
Verdict divergence(const KernelProfile& kernel);
Verdict tensor_cores_unused(const KernelProfile& kernel);
Verdict fp64_by_accident(const KernelProfile& kernel);
Verdict debug_build(const KernelProfile& kernel);

// The most of its time that a kernel can lose while units still have these loads, each a fraction of its present
// duration: no unit runs above its peak, and no launch is free. Unmeasured loads are left out.
double saving_above(const KernelProfile& kernel, std::initializer_list<double> remaining_loads);

// Whether the name is that of a matrix product, a convolution or attention.
bool is_named_as_matrix_work(std::string_view name);

// Points the finding at the line that holds an instruction of interest and has the most samples in these states, its
// own and those of the lines that wait for it. No states means all. Without SASS every instruction is of interest.
// Without samples there is a line only where it is the one candidate.
void point_at(Finding& finding, const SourceProfile& source, std::initializer_list<std::string_view> states,
              const std::function<bool(const SassRow&)>& is_of_interest);

}  // namespace warpsight::kernel_rules
