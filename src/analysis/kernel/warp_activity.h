// What a kernel's warps did: their stalls, the schedulers, the pipes and the instruction mix.
#pragma once

#include <vector>

#include "analysis/kernel/metric_set.h"

namespace warpsight {

struct Share {
  std::string name;
  double share = kUnmeasured;
  double count = kUnmeasured;  // what the share is of; each list says what it counts
};

// Largest first, without those that are unmeasured or 0.
void rank_shares(std::vector<Share>& shares);
// The sum over these names; unmeasured for an empty list.
double share_of(const std::vector<Share>& shares, std::initializer_list<std::string_view> names);

struct WarpActivity {
  double instructions = kUnmeasured;  // executed, a warp at a time
  double threads_per_instruction = kUnmeasured;
  double cycles_per_instruction = kUnmeasured;  // between one warp's instructions
  // Of those cycles, all of them: "selected" is the one in which it issues, and "other" what nothing measured.
  std::vector<Share> stalls;
  std::vector<std::string> sampled_stalls;  // those whose share comes from samples, and not from a counter
  // For each scheduler.
  double active_warps = kUnmeasured, eligible_warps = kUnmeasured, issue_rate = kUnmeasured;
  std::vector<Share> pipes;  // of each pipe's peak; no count
  std::vector<Share> mix;    // of the instructions of single threads, by class
};

// Each reason's cycles for an instruction, under NVIDIA's name for that, where only its cycles were counted.
void add_stall_ratios(MetricSet& metrics);

// `sampled` are the stall samples by reason, which stand in for the reasons that were not counted.
WarpActivity warp_activity(const MetricSet& metrics, const std::vector<Share>& sampled);

// A few words on a stall reason, such as "global or local memory"; empty for one that is not known.
std::string_view stall_meaning(std::string_view reason);

}  // namespace warpsight
