// The correction that puts a process's times on the clock of the lowest rank's host.
#pragma once

#include "format/table.h"

namespace warpsight {

// Never stored. A trace with ranks on several clocks gets one for each process. The reader applies it to every timed
// row, and lists it as a dictionary row whose id is the process.
struct ClockShift {
  Int process = 0;
  Int reference_rank = kUnknown;
  Int origin_ns = 0;  // on the process's own clock
  Int offset_ns = 0;  // added to a time at the origin
  Real drift = Real::of(0);
  // Both bounds are unknown where the collectives gave no correction, and 0 on the reference clock.
  Int error_ns = kUnknown;        // over the whole trace
  Int inner_error_ns = kUnknown;  // between the first collective and the last
  static const TableSpec& table();

  bool moves() const { return offset_ns != 0 || drift.value() != 0; }
  // Keeps the order of times, and keeps them valid.
  Int apply(Int time_ns) const;
};

}  // namespace warpsight
