#include "collector/extension.h"

#include "collector/compilers/compiler_hooks.h"
#include "collector/counters/cold_launches.h"
#include "collector/counters/counting.h"
#include "collector/counters/gpu_metrics.h"
#include "collector/detail/detail_switch.h"
#include "collector/failed_requests.h"
#include "collector/fault_hint.h"
#include "collector/graphs/graph_sampling.h"
#include "collector/own_kernels.h"
#include "collector/session.h"
#include "collector/stacks/call_stacks.h"
#include "collector/torch/torch_watch.h"
#include "collector/unseen_graphs.h"
#include "collector/waits/event_waits.h"
#include "collector/waits/garbage_collections.h"
#include "collector/waits/standing_order.h"

namespace warpsight {

Extensions make_extensions(Session& session) {
  // Each returns null where its setting is off.
  const std::vector<std::unique_ptr<Extension> (*)(Session&)> makers = {
      // clang-format off
      make_graph_sampling,  // first: a graph's launch that it missed could crash
      make_detail_switch,
      make_call_stacks,
      make_torch_watch,
      make_event_waits,
      make_standing_order,
      make_garbage_collections,
      make_compiler_hooks,
      make_failed_requests,
      make_counting,
      make_cold_launches,
      make_fault_hint,
      make_gpu_metrics,
      make_unseen_graphs,
      make_own_kernels,
      // clang-format on
  };
  Extensions extensions;
  for (const auto make : makers) {
    if (auto extension = make(session)) extensions.push_back(std::move(extension));
  }
  return extensions;
}

}  // namespace warpsight
