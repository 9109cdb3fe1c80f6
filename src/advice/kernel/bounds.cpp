#include "advice/kernel/bounds.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace warpsight {

bool has_waves(const KernelProfile& kernel) { return measured(kernel.occupancy.waves); }

double busiest_load(const KernelProfile& kernel) { return kernel.loads.busiest().second.of_peak; }

double traffic_load(const KernelProfile& kernel) {
  return largest_of({kernel.loads.dram.of_peak, kernel.loads.l2.of_peak, kernel.loads.l1.of_peak});
}

double saving_above(const KernelProfile& kernel, std::initializer_list<double> remaining_loads) {
  const double floor = largest_of({largest_of(remaining_loads), quotient(kLaunchFloorNs, kernel.duration_ns()), 0});
  return 1 - std::min(floor, 1.0);
}

double expected_saving(const KernelProfile& kernel, double saving_at_peak) {
  return measured(busiest_load(kernel)) ? std::max(1 - (1 - saving_at_peak) / kReachedLoad, 0.0) : kUnmeasured;
}

void point_at(Finding& finding, const SourceProfile& source, std::initializer_list<std::string_view> states,
              const std::function<bool(const SassRow&)>& is_of_interest) {
  std::set<std::pair<std::string_view, Int>> candidates;
  for (const SassRow& row : source.instructions) {
    if (!source.has_sass || is_of_interest(row)) candidates.emplace(row.file, row.line);
  }
  if (source.has_sass && candidates.size() == 1) std::tie(finding.file, finding.line) = *candidates.begin();
  double most = 0;
  for (const LineRow& row : source.lines) {
    const double own = as_real(row.samples) * (states.size() == 0 ? 1 : first_of({share_of(row.stalls, states), 0}));
    const double samples = own + (states.size() == 0 ? 0 : as_real(row.awaited));
    if (samples <= most || !candidates.contains({row.file, row.line})) continue;
    most = samples;
    finding.file = row.file;
    finding.line = row.line;
  }
}

}  // namespace warpsight
