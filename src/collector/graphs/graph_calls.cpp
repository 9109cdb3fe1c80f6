#include "collector/graphs/graph_calls.h"

#include "base/units.h"
#include "collector/tracer.h"

namespace warpsight {
namespace {

constexpr std::uint32_t kFirstThatOverwrites = 130001;
// More graphs than any server keeps. Only a program that makes one in every step gets here.
constexpr size_t kMostGraphs = size_t{1} << 14;

}  // namespace

GraphCalls::Role GraphCalls::role_of(std::string_view function) {
  if (function == "cuGraphLaunch") return Role::kReplays;
  const bool holds_executable = function.starts_with("cuGraphInstantiate") || function.starts_with("cuGraphExec") ||
                                function == "cuGraphUpload" || function == "cuGraphNodeSetEnabled";
  return holds_executable ? Role::kOther : Role::kNone;
}

GraphCalls::GraphCalls(Tracer& tracer, GraphGate& gate) : tracer_(tracer), gate_(gate) {
  for (const ApiFunction& function : tracer.functions().driver) roles_.push_back(role_of(function.name));
}

void GraphCalls::listen() {
  for (CUpti_CallbackId id = 0; id < roles_.size(); ++id) {
    if (roles_[id] != Role::kNone)
      tracer_.cupti().enable_callback(1, tracer_.subscriber(), CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

void GraphCalls::on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (!hears(id)) return;
  const bool is_entering = call.callbackSite == CUPTI_API_ENTER;
  if (is_entering) gate_.enter();
  const bool is_traced = tracer_.activities().has_kernels_on();
  if (!is_entering) gate_.leave();
  if (roles_[id] != Role::kReplays || tracer_.cupti().version < kFirstThatOverwrites) return;
  CUgraphExec executable = static_cast<const cuGraphLaunch_params*>(call.functionParams)->hGraph;
  if (is_entering && !is_traced) begin_untraced_replay(executable);
  if (!is_entering && is_traced)
    end_traced_replay(executable, tracer_.translator().correlations().widen(call.correlationId));
}

void GraphCalls::end_traced_replay(CUgraphExec executable, Int correlation) {
  const std::lock_guard lock(mutex_);
  if (last_traced_.size() >= kMostGraphs) last_traced_.clear();
  last_traced_[executable] = correlation;
}

void GraphCalls::begin_untraced_replay(CUgraphExec executable) {
  std::unique_lock lock(mutex_);
  const auto last = last_traced_.extract(executable);
  if (!last) return;
  if (followed_.size() >= kMostGraphs) followed_.erase(followed_.begin());
  followed_[last.mapped()].followed_ns = wall_clock_ns();
  lock.unlock();
  // This saves the times of a replay that has finished.
  tracer_.cupti().flush_all(0);
}

bool GraphCalls::leaves_out(Int correlation, Int start_ns, Int end_ns, Output& output, Writer& writer) {
  const std::lock_guard lock(mutex_);
  const auto found = followed_.find(correlation);
  if (found == followed_.end() || end_ns <= found->second.followed_ns) return false;
  constexpr std::string_view kReason =
      "A graph's last replay in the capture window is left out, since the next replay overwrote its times.";
  output.keep_remark(kReason);
  LastReplay& replay = found->second;
  if (known(start_ns) && start_ns < std::min(replay.followed_ns, replay.gap_start_ns)) {
    replay.gap_start_ns = start_ns;
    writer.add(Gap{.start_ns = start_ns, .end_ns = replay.followed_ns, .reason = writer.intern(kReason), .planned = 1});
  }
  return true;
}

}  // namespace warpsight
