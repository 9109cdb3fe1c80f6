// Finds a step that has no kernel of its own. Cut at any kernel, such a step falls into pieces, and `piece` is that
// kernel. The step is then the shortest round of several pieces that repeats.
#pragma once

#include "model/steps/pattern.h"

namespace warpsight {

// For rounds whose kernels do not simply repeat one piece, as a small network's last layer has no activation.
std::optional<StepPattern> find_round_by_order(std::span<const Token> tokens, std::int32_t piece);

// For rounds that upload and download, as a solver's sweeps lie between its input and its output. One of the two is
// not enough, since programs feed a loop or look at its results now and then.
std::optional<StepPattern> find_round_by_transfers(std::span<const Token> tokens, std::int32_t piece);

}  // namespace warpsight
