// Finds a step that has no kernel of its own, by the order in which its events come.
#pragma once

#include "model/steps/pattern.h"

namespace warpsight {

// A small network runs one product and one activation in every layer, and a solver runs one kernel many times after
// each upload. Cut at any kernel, such a step falls into pieces, and `piece` is that kernel. The step is then a round
// of pieces that repeats exactly: the shortest that exchanges data with the host, or else the longest.
// With `needs_input_and_output`, only a round that uploads and downloads will do.
std::optional<StepPattern> find_round(std::span<const Token> tokens, std::int32_t piece, bool needs_input_and_output);

}  // namespace warpsight
