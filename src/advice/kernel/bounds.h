// What the kernel findings share: how a gain is bounded, and how a source line is chosen.
#pragma once

#include <functional>

#include "advice/rule.h"
#include "analysis/kernel/profiles.h"
#include "catalog/kernels.h"

namespace warpsight {

// A unit below this share of its peak is not what the kernel waits for.
inline constexpr double kLightLoad = 0.3;
// From this share of their peak on, the tensor cores are what the kernel is built around.
inline constexpr double kTensorLoad = 0.05;
// Where another kernel runs for more of its time than this, its grid may be small on purpose.
inline constexpr double kMostlyOverlapped = 0.5;
// A shorter kernel is a matter of launch overhead, whatever its grid.
inline constexpr double kShortestForGridNs = 5 * kLaunchFloorNs;

// The examples' fixed kernels run their busiest unit at 65% to 90% of its peak.
inline constexpr double kReachedLoad = 0.8;

// For the rules about the grid.
bool has_waves(const KernelProfile& kernel);
// The load of the busiest unit, and of the busiest level of memory.
double busiest_load(const KernelProfile& kernel);
double traffic_load(const KernelProfile& kernel);

// The most of its time that a kernel can lose while units still have these loads, each a fraction of its present
// duration: no unit runs above its peak, and no launch is free. Unmeasured loads are left out.
double saving_above(const KernelProfile& kernel, std::initializer_list<double> remaining_loads);

// The figure that holds the share of its time that a kernel is expected to lose.
inline constexpr const char* kExpectedSaving = "expected_saving_fraction";
// That share, where this would be saved with the busiest remaining unit at its peak. Unmeasured without counters.
double expected_saving(const KernelProfile& kernel, double saving_at_peak);

// Points the finding at the line that holds an instruction of interest and has the most samples in these states, its
// own and those of the lines that wait for it. No states means all. Without SASS every instruction is of interest.
// Without samples there is a line only where it is the one candidate.
void point_at(Finding& finding, const SourceProfile& source, std::initializer_list<std::string_view> states,
              const std::function<bool(const SassRow&)>& is_of_interest);

}  // namespace warpsight
