// What NCCL calls its functions and their payloads' fields in NVTX, for the collector and the importers alike.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/text.h"

namespace warpsight::nccl {

inline constexpr std::string_view kDomain = "NCCL";
inline constexpr std::string_view kSizeField = "Message size [bytes]";
// That of a broadcast, send or receive, in the versions whose payloads name no communicator.
inline constexpr std::string_view kOldSizeField = "Bytes";
inline constexpr std::string_view kCommunicatorField = "NCCL communicator ID";
inline constexpr std::string_view kRanksField = "No. of ranks";

// "allreduce" for ncclAllReduce, and empty for a function that moves no data. ncclBcast only calls ncclBroadcast.
inline std::string operation_of(std::string_view function) {
  constexpr std::string_view kPrefix = "nccl", kVariant = "Config";
  constexpr std::string_view kOperations[] = {"allreduce", "allgather", "reducescatter", "broadcast", "reduce",
                                              "send",      "recv",      "alltoall",      "gather",    "scatter"};
  if (!function.starts_with(kPrefix)) return "";
  if (function.ends_with(kVariant)) function.remove_suffix(kVariant.size());
  const std::string operation = lowercase(function.substr(kPrefix.size()));
  return std::ranges::find(kOperations, operation) != std::end(kOperations) ? operation : "";
}

// Of two operations that one group launches together.
inline std::string_view mixture_of(std::string_view first, std::string_view second) {
  const auto is_to_peer = [](std::string_view it) { return it == "send" || it == "recv" || it == "sendrecv"; };
  return first == second ? first : is_to_peer(first) && is_to_peer(second) ? "sendrecv" : "group";
}

}  // namespace warpsight::nccl
