#include "catalog/bus_traffic.h"

#include "base/text.h"

namespace warpsight::catalog {

// From doc/PERFORMANCE.md of NVIDIA's nccl-tests.
std::optional<double> bus_factor(std::string_view operation, Int ranks, MessageSize size) {
  std::string name = lowercase(operation);
  std::erase(name, '_');
  if (name == "send" || name == "recv") return 1;
  if (ranks < 2) return {};
  const auto others = static_cast<double>(ranks - 1);
  if (name.starts_with("allreduce")) return 2 * others / ranks;
  if (name == "broadcast" || name == "reduce") return 1;
  // What a rank gives to an all-to-all is the whole message. For the other two, the input may be one of a list.
  if (name.starts_with("alltoall")) return size == MessageSize::kOneShare ? others : others / ranks;
  const bool has_shares = name.starts_with("allgather") || name.starts_with("reducescatter");
  if (!has_shares || size == MessageSize::kUnknown) return {};
  return size == MessageSize::kOneShare ? others : others / ranks;
}

}  // namespace warpsight::catalog
