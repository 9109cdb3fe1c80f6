#include "collector/torch/variable_watch.h"

#include <algorithm>

#include "base/units.h"
#include "collector/guard.h"
#include "collector/session.h"
#include "format/memory_rows.h"

namespace warpsight {
namespace {

// A list of scalars raises the peak by less in thousands of steps.
constexpr Int kLeastRiseBytes = Int{1} << 20;
// Looking takes at most one part in this many of the time, and a rest is at least that part of the run so far.
constexpr Int kRestFactor = 20;
// For each look, by bytes and again by graphs.
constexpr size_t kMostRows = 4;
constexpr size_t kMostRemembered = 200'000;

struct Grown {
  const VariableWalk::Node* node;
  Int bytes, graph_depth;
};

}  // namespace

VariableWatch::VariableWatch(Session& session, const Python& python, const TorchLibrary& torch)
    : session_(session), python_(python), torch_(torch) {
  if (!VariableWalk::is_possible() || !Python::bind("Py_AddPendingCall", add_pending_call_)) rest_until_ns_ = kForever;
}

void VariableWatch::notice(Int device, Int allocated_bytes) {
  std::atomic<Int>& peak = peaks_[device % peaks_.size()];
  if (allocated_bytes < peak.load(std::memory_order_relaxed) + kLeastRiseBytes) return;
  Int until_ns = rest_until_ns_;
  if (wall_clock_ns() < until_ns || !rest_until_ns_.compare_exchange_strong(until_ns, kForever)) return;
  peak = allocated_bytes;
  if (!python_.is_running() || add_pending_call_(on_pending_call, this) != 0) rest_until_ns_ = until_ns;
}

int VariableWatch::on_pending_call(void* watch) {
  auto& self = *static_cast<VariableWatch*>(watch);
  // A forked child inherits the request, and perhaps a held lock.
  if (self.session_.is_current() && self.python_.is_running()) guarded([&] { self.look(); });
  return 0;
}

void VariableWatch::look() {
  const Int start_ns = wall_clock_ns();
  VariableWalk walk(python_);
  walk.weigh(torch_);
  if (most_.size() > kMostRemembered) most_.clear();
  std::vector<Grown> grown;
  for (const VariableWalk::Node& node : walk.nodes()) {
    const Held& now = node.held;
    if (now.bytes == 0 && now.graph_depth == 0) continue;
    Held& most = most_.try_emplace(node.key, now).first->second;
    // What only leads to something that grows has no more items of its own.
    if ((node.is_tensor || now.items > most.items) && (now.bytes > most.bytes || now.graph_depth > most.graph_depth)) {
      grown.push_back(
          {&node, std::max<Int>(now.bytes - most.bytes, 0), std::max<Int>(now.graph_depth - most.graph_depth, 0)});
    }
    most = {std::max(most.bytes, now.bytes), std::max(most.graph_depth, now.graph_depth),
            std::max(most.items, now.items)};
  }
  if (grown.size() > 2 * kMostRows) {
    std::ranges::stable_sort(grown, std::greater(), &Grown::bytes);
    std::ranges::stable_sort(grown.begin() + kMostRows, grown.end(), std::greater(), &Grown::graph_depth);
    grown.resize(2 * kMostRows);
  }
  for (const Grown& each : grown) {
    const VariableWalk::Variable variable = walk.name_of(*each.node);
    session_.output().write([&](Writer& writer) {
      const auto id_of = [&](const std::string& words) { return words.empty() ? kUnknown : writer.intern(words); };
      writer.add(GrowingVariable{0, start_ns, start_ns, id_of(variable.name), id_of(variable.file),
                                 id_of(variable.function), each.bytes, each.graph_depth});
    });
  }
  first_look_ns_ = value_or(first_look_ns_, start_ns);
  rest_until_ns_ =
      start_ns + std::max(kRestFactor * (wall_clock_ns() - start_ns), (start_ns - first_look_ns_) / kRestFactor);
}

}  // namespace warpsight
