#include "format/clock_shift.h"

#include <algorithm>

#include "format/columns.h"

namespace warpsight {

const TableSpec& ClockShift::table() {
  using namespace columns;
  static const TableSpec& spec = describe<ClockShift>(
      {15,
       "clock_shifts",
       TableKind::kDictionary,
       "The correction of a process's times",
       {number("reference_rank", "The rank whose clock all are put on"), number("origin_ns", "Where the offset holds"),
        number("offset_ns", "What is added there"), real("drift", "What is added for each later nanosecond"),
        number("error_ns", "The bound on what is left"), number("inner_error_ns", "The same, among the collectives")}});
  return spec;
}

Int ClockShift::apply(Int time_ns) const {
  constexpr Int kLatest = (Int{1} << 62) - 1;
  accumulate(time_ns, static_cast<Int>(drift.value() * static_cast<double>(time_ns - origin_ns)));
  accumulate(time_ns, offset_ns);
  return std::clamp(time_ns, -kLatest, kLatest);
}

}  // namespace warpsight
