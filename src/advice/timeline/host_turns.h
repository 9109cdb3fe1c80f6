// Stretches of calls in which the host has the turn: it copies, waits and works, and the GPU computes next to nothing.
#pragma once

#include "advice/timeline/detector.h"

namespace warpsight {

struct CallSpan {
  Index first, last;
};

bool is_large(const GpuWork& work, WorkKind kind);
// The first call after this one that starts GPU work, or else the slice's last.
Index next_start(const Slice& slice, Index call);
// Takes the calls out of the plan, with their work and the host's time between them. Loading and pauses stay.
void remove_turn(const Slice& slice, CallSpan turn, Plan& plan);

// Long rows of a few small kernels and reads between a model's products, as a Python loop over samples or parameters
// makes them. A solver's loop is the program itself, and each round needs the one before, so it is none of these.
std::vector<CallSpan> inner_loops(const Slice& slice, const WorkCosts& costs);
// How to write such a loop in PyTorch.
inline constexpr std::string_view kBatchTheLoop =
    "Replace the Python loop with operations on whole tensors: indexing, torch.where, index_add_ or torch.bincount for "
    "samples, and the torch._foreach_ functions or clip_grad_norm_ for parameters.";

}  // namespace warpsight
