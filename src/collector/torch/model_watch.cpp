#include "collector/torch/model_watch.h"

#include "base/units.h"
#include "collector/guard.h"
#include "collector/session.h"
#include "collector/torch/model_walk.h"

namespace warpsight {
namespace {

// Of each occasion, with no rest between them. The first step differs from the others, and a step may train two models.
constexpr Int kEarlyLooks = 3;
// After those, an occasion's looks take at most one part in this many of the time.
constexpr Int kRestFactor = 2000;

}  // namespace

ModelWatch::ModelWatch(Session& session, const Python& python, const TorchLibrary& torch, ModuleTree& modules)
    : session_(session), python_(python), torch_(torch), modules_(modules) {
  const bool is_possible = VariableWalk::is_possible() && Python::bind("Py_AddPendingCall", add_pending_call_);
  for (Turn& turn : turns_) {
    turn.watch = this;
    if (!is_possible) turn.rest_until_ns = kForever;
  }
}

void ModelWatch::ask(Turn& turn) {
  if (turn.rest_until_ns.exchange(kForever) == kForever) return;
  if (!python_.is_running() || add_pending_call_(on_pending_call, &turn) != 0) turn.rest_until_ns = 0;
}

int ModelWatch::on_pending_call(void* turn) {
  ModelWatch& self = *static_cast<Turn*>(turn)->watch;
  // A forked child inherits the request, and perhaps a held lock.
  if (self.session_.is_current() && self.python_.is_running()) guarded([&] { self.look(*static_cast<Turn*>(turn)); });
  return 0;
}

void ModelWatch::look(Turn& turn) {
  const Int start_ns = wall_clock_ns();
  const std::vector<ModuleTensors> found = tensors_of_models(VariableWalk(python_), modules_, torch_);
  session_.output().write([&](Writer& writer) {
    for (const ModuleTensors& module : found) {
      const StringId name = module.tensors.empty() ? kUnknown : writer.intern(module.module);
      for (const auto& [role, extent] : module.tensors)
        writer.add(ModelTensor{0, start_ns, start_ns, name, role, static_cast<Int>(extent.address), extent.bytes});
    }
    writer.add(Overhead{.start_ns = start_ns,
                        .end_ns = wall_clock_ns(),
                        .name = writer.intern("profiler looking at models"),
                        .thread = this_thread_id()});
  });
  turn.rest_until_ns = ++turn.looks < kEarlyLooks ? 0 : start_ns + kRestFactor * (wall_clock_ns() - start_ns);
}

}  // namespace warpsight
