// Gives ranks to a job whose trace has none, as under torch.multiprocessing.spawn or one nsys around torchrun.
#pragma once

#include <vector>

#include "trace/trace.h"

namespace warpsight {

// Numbers the processes that call collectives by their ids, in which order launchers start them. It does so only where
// two or more ran side by side on one host, and no process has a rank.
void infer_ranks(const Reader& reader, std::vector<Process>& processes);

}  // namespace warpsight
