// Works out how to put the ranks of a job on one clock, from their collectives.
#pragma once

#include <vector>

#include "format/clock_shift.h"
#include "format/reader.h"

namespace warpsight {

// Empty where all ranks share a clock. It reads the kernels of about one rank on each host, two ranks at a time.
std::vector<ClockShift> find_clock_shifts(const Reader& reader);

}  // namespace warpsight
