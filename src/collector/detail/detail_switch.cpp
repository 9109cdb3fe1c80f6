#include "collector/detail/detail_switch.h"

#include <utility>

#include "base/error.h"
#include "base/process.h"
#include "base/units.h"
#include "collector/failed_requests.h"
#include "collector/session.h"
#include "collector/stacks/call_stacks.h"
#include "collector/stacks/python.h"
#include "collector/waits/event_waits.h"
#include "format/api_names.h"
#include "format/profiler_costs.h"

namespace warpsight {
namespace {

constexpr int kMostResumed = 6;
// One launch is no loop.
constexpr Int kFewestMissed = 2;
// A program that captures in every step must not stay in detail for good. A server's graphs have far fewer nodes.
constexpr Int kMostCapturedCalls = 500'000;
// A flight recorder drops its detail with the rest, and takes it anew for at most one part in this many of the time.
constexpr Int kRestFactor = 20;

struct ThreadCalls {
  std::uint64_t last = 0, before_last = 0;
  std::uint32_t correlation = 0;
  bool begins_capture = false;
  DetailSwitch::Level level = DetailSwitch::Level::kLight;
};
thread_local ThreadCalls this_thread;

DetailSwitch* current_switch = nullptr;

}  // namespace

DetailSwitch::Role DetailSwitch::role_of(std::string_view name) {
  const std::string_view verb = api_verb(name);
  if (verb.starts_with("StreamBeginCapture")) return Role::kBeginsCapture;
  if (verb.starts_with("StreamEndCapture")) return Role::kEndsCapture;
  if (verb.starts_with("Profiler")) return Role::kProfiler;
  if (asks_for_memory(name)) return Role::kRequest;
  if (launches_kernel(verb)) return Role::kLaunch;
  const bool is_in_sequence =
      launches_graph(verb) || verb.starts_with("Memcpy") || verb.starts_with("Memset") || verb.ends_with("Synchronize");
  return is_in_sequence ? Role::kInSequence : Role::kAside;
}

DetailSwitch::DetailSwitch(Session& session) : session_(session), began_ns_(wall_clock_ns()) {
  const ApiFunctions& all = session.tracer()->functions();
  for (const auto& [functions, roles] :
       {std::pair(&all.runtime, &runtime_roles_), std::pair(&all.driver, &driver_roles_)}) {
    for (const ApiFunction& function : *functions)
      roles->push_back(function.matters ? role_of(function.name) : Role::kNone);
  }
  for (size_t id = 0; id < all.driver.size(); ++id) {
    if (records_event(all.driver[id].name)) driver_roles_[id] = Role::kRecordsEvent;
  }
  session.output().write([](Writer& writer) { writer.property(kDetailProperty, "auto"); });
  session.window().on_change([this](bool is_open) {
    const std::lock_guard lock(mutex_);
    is_traced_ = is_open;
    // A window that stays open would leave the operators' callbacks on while nothing is traced.
    if (!is_open && is_on()) finder_.close_if_idle(kForever);
    apply(wall_clock_ns());
  });
}

DetailSwitch::Level DetailSwitch::level_of_this_call() { return this_thread.level; }

// Captures are always heard. Callbacks that others need too stay on. So do those of calls without records where a
// window would turn them off again and again, since CUPTI would one day miss the end of such a call.
void DetailSwitch::listen(bool on) {
  if (is_listening_ == on) return;
  is_listening_ = on;
  if (!on && (session_.settings().stacks || environment_value("CUDA_LAUNCH_BLOCKING") == "1")) return;
  breaks_ += on ? 0 : 1;
  Tracer& tracer = *session_.tracer();
  for (const auto& [domain, roles] : {std::pair(CUPTI_CB_DOMAIN_RUNTIME_API, &runtime_roles_),
                                      std::pair(CUPTI_CB_DOMAIN_DRIVER_API, &driver_roles_)}) {
    for (CUpti_CallbackId id = 0; id < roles->size(); ++id) {
      const Role role = (*roles)[id];
      const bool stays = role == Role::kBeginsCapture || role == Role::kEndsCapture || role == Role::kProfiler ||
                         role == Role::kRequest || (role == Role::kRecordsEvent && session_.window().can_reopen()) ||
                         (domain == CUPTI_CB_DOMAIN_DRIVER_API && tracer.gates().gate_of(id));
      if (role != Role::kNone && (on || !stays)) tracer.cupti().enable_callback(on, tracer.subscriber(), domain, id);
    }
  }
}

void DetailSwitch::write_window(Int until_ns) {
  const Int from_ns = std::exchange(written_until_ns_, until_ns);
  detailed_ns_ += until_ns - from_ns;
  session_.output().write([&](Writer& writer) {
    writer.add(Overhead{.start_ns = from_ns, .end_ns = until_ns, .name = writer.intern(kDetailWindow)});
  });
}

void DetailSwitch::apply(Int now_ns) {
  if (is_stopped_) return;
  const bool captures = captures_ > 0 && captured_calls_ < kMostCapturedCalls;
  const bool wanted = is_traced_ && (captures || finder_.is_open());
  is_watching_ = !finder_.is_done();
  listen(is_traced_ && (captures || is_watching_));
  if (is_on_.exchange(wanted) == wanted) return;
  if (!wanted) return write_window(now_ns);
  written_until_ns_ = now_ns;
}

DetailSwitch::Level DetailSwitch::take_call(Role role, std::uint64_t token, const CUpti_CallbackData& call) {
  const Int now_ns = wall_clock_ns();
  const std::uint64_t in_context = mix(mix(token, this_thread.last), this_thread.before_last);
  const std::lock_guard lock(mutex_);
  bool is_new = false;
  if (role == Role::kBeginsCapture || role == Role::kEndsCapture) {
    captures_ = std::max(captures_ + (role == Role::kBeginsCapture ? 1 : -1), 0);
  } else if (captures_ > 0 && captured_calls_ < kMostCapturedCalls) {
    ++captured_calls_;
  } else if (!is_watching_ || !is_traced_) {
    return Level::kLight;
  } else if (role == Role::kLaunch || role == Role::kInSequence) {
    is_new = finder_.take(in_context, now_ns);
    this_thread.before_last = std::exchange(this_thread.last, token);
  } else {
    is_new = finder_.is_new(in_context);
  }
  apply(now_ns);
  if (!is_on()) return is_new ? Level::kStack : Level::kLight;
  detailed_calls_[call.correlationId % detailed_calls_.size()] = call.correlationId;
  return Level::kFull;
}

void DetailSwitch::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  const CUpti_CallbackData* call = traced_call(session_, domain, id, data);
  if (call == nullptr) return;
  const Role role = (domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_roles_ : driver_roles_)[id];
  if (call->callbackSite == CUPTI_API_EXIT) {
    if (role != Role::kBeginsCapture || !std::exchange(this_thread.begins_capture, false)) return;
    if (*static_cast<const int*>(call->functionReturnValue) != 0) take_call(Role::kEndsCapture, 0, *call);
    return;
  }
  // The driver calls inside a runtime call share its id.
  if (std::exchange(this_thread.correlation, call->correlationId) == call->correlationId) return;
  this_thread.begins_capture = role == Role::kBeginsCapture;
  // CUPTI keeps one copy of each kernel's name.
  const auto kernel = role == Role::kLaunch ? reinterpret_cast<std::uintptr_t>(call->symbolName) : 0;
  this_thread.level = take_call(role, mix(mix(domain, id), kernel), *call);
}

void DetailSwitch::on_kernel(Kernel& row, Writer& /*writer*/) {
  if (!known(row.name) || known(row.graph_node)) return;
  if (row.name >= std::ssize(kernels_)) kernels_.resize(row.name + 1);
  Kernels& kernel = kernels_[row.name];
  const auto id = static_cast<std::uint32_t>(row.correlation);
  kernel.was_detailed = kernel.was_detailed || detailed_calls_[id % detailed_calls_.size()] == id;
  if (kernel.was_detailed || is_watching_ || ++kernel.missed < kFewestMissed) return;
  kernel.missed = 0;
  has_missed_ = true;
}

void DetailSwitch::begin_again(Int now_ns) {
  finder_ = {};
  began_ns_ = now_ns;
  detailed_ns_ = 0;
  resumed_ = 0;
  apply(now_ns);
}

void DetailSwitch::on_tick() {
  const std::lock_guard lock(mutex_);
  const Int now_ns = wall_clock_ns();
  // In pieces, so that a kill loses little of it.
  if (is_on()) write_window(now_ns);
  finder_.close_if_idle(now_ns);
  if (has_missed_.exchange(false) && !is_watching_ && resumed_ < kMostResumed) {
    ++resumed_;
    finder_.resume();
  }
  apply(now_ns);
  const Int kept_ns = session_.settings().keep_last_ns;
  if (known(kept_ns) && !is_on() && now_ns - began_ns_ > std::max(kept_ns / 2, kRestFactor * detailed_ns_))
    begin_again(now_ns);
}

void DetailSwitch::take_anew() {
  const std::lock_guard lock(mutex_);
  begin_again(wall_clock_ns());
}

void DetailSwitch::on_stop() {
  const std::lock_guard lock(mutex_);
  is_traced_ = false;
  apply(wall_clock_ns());
  is_stopped_ = true;
}

DetailSwitch* detail_switch() { return current_switch; }

std::unique_ptr<Extension> make_detail_switch(Session& session) {
  const CollectorSettings& settings = session.settings();
  current_switch = nullptr;
  // Counters serialise and repeat launches from inside the same callbacks, so no step is light there.
  if (settings.no_detail || settings.torch || settings.counters.enabled || !CheckedMemory::works()) return nullptr;
  try {
    Python::find();
  } catch (const Error&) {
    session.output().note(NoteKind::kRemark, "There are no lines or operators: they need CPython 3.10 to 3.14.");
    return nullptr;
  }
  auto made = std::make_unique<DetailSwitch>(session);
  current_switch = made.get();
  return made;
}

}  // namespace warpsight
