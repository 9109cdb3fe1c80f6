// Takes the place of counters/ and graphs/ in a build whose CUDA headers are too old.
#include "collector/counters/cold_launches.h"
#include "collector/counters/counting.h"
#include "collector/counters/gpu_metrics.h"
#include "collector/graphs/graph_sampling.h"
#include "collector/session.h"

namespace warpsight {

std::unique_ptr<Extension> make_counting(Session& session) {
  if (session.settings().counters.enabled || session.settings().counters.gpu_metrics) {
    session.output().note(NoteKind::kWarning,
                          "No counters or GPU metrics: this Warpsight was built without them. Build it with the "
                          "toolkit of CUDA 12.6 Update 2 or later.");
  }
  return nullptr;
}

std::unique_ptr<Extension> make_cold_launches(Session& /*session*/) { return nullptr; }

std::unique_ptr<Extension> make_gpu_metrics(Session& /*session*/) { return nullptr; }

std::unique_ptr<Extension> make_graph_sampling(Session& /*session*/) { return nullptr; }

}  // namespace warpsight
