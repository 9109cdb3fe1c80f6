#include "collector/tracer.h"

#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "collector/cupti_choice.h"
#include "collector/guard.h"
#include "collector/session.h"

namespace warpsight {
namespace {

// How long a kernel that is still running may hold up the program's exit.
constexpr Int kDrainNs = kSecond;
// About half a million launches.
constexpr size_t kMostHeldBuffers = 128;
// CUPTI_CB_DOMAIN_STATE and its fatal-error callback, which older headers lack.
constexpr auto kStateDomain = static_cast<CUpti_CallbackDomain>(6);
constexpr CUpti_CallbackId kFatalError = 1;

// CUPTI's buffer callbacks carry no pointer of ours.
std::atomic<Tracer*> attached = nullptr;

}  // namespace

Tracer::Tracer(Session& session, const std::string& cupti_path)
    : session_(session),
      cupti_(cupti_path),
      functions_(cupti_),
      gates_(functions_),
      last_replays_(cupti_),
      translator_(cupti_, functions_, session.settings(), extensions_, last_replays_),
      activities_(cupti_, functions_, gates_, session.settings().all_api_calls, session.is_in_place()),
      held_(cupti_, buffers_, translator_, session.output()) {}

void Tracer::attach() {
  cupti_.check(cupti_.subscribe(&subscriber_, on_callback, this), "cuptiSubscribe");
  attached = this;
  // Until cuInit has finished.
  if (!session_.is_in_place()) gates_.enter(CallGates::kContexts);
  try {
    cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    set_buffer_attributes(true);
    cupti_.check(cupti_.register_buffer_callbacks(lend_buffer, take_buffer), "cuptiActivityRegisterCallbacks");
    enable_callbacks();
    // Also where the capture window opens later: this shows now whether this copy works here.
    activities_.set(true);
  } catch (const Error&) {
    activities_.retire();
    release();
    throw;
  }
}

void Tracer::start_extensions() {
  Extensions made = make_extensions(session_);
  // Under the lock, because records may be arriving already.
  session_.output().write([&](Writer& /*writer*/) { extensions_ = std::move(made); });
  has_extensions_ = true;
  looker_.start("warpsight-held", HeldRecords::kLookPeriodNs, [this] { look_at_held_records(); });
}

void Tracer::meet_context() {
  has_context_ = true;
  activities_.meet_context();
  if (driver_.device_count() != 1) activities_.add_peer_copies();
}

void Tracer::follow_window(bool is_open, bool keeps_records) {
  const bool hides = !is_open && keeps_records;
  if (!hides) activities_.set(is_open);
  if (is_open && has_context_ && !stopped_ && !activities_.is_on() && !known(late_since_ns_))
    late_since_ns_ = wall_clock_ns();
  // Records that go off for good leave the calls hidden, since that takes a moment.
  if (hides == hides_calls_ || (!is_open && !hides)) return;
  hides_calls_ = hides;
  HiddenCalls& calls = translator_.hidden_calls();
  hides ? calls.hide_from(next_correlation()) : calls.show_after(next_correlation());
}

void Tracer::settle() {
  activities_.settle();
  const Int since_ns = known(late_since_ns_) && activities_.is_on() ? late_since_ns_.exchange(kUnknown) : kUnknown;
  if (!known(since_ns)) return;
  session_.output().write([&](Writer& writer) {
    const StringId reason = writer.intern("Tracing began only once the program had made its new context.");
    writer.add(Gap{.start_ns = since_ns, .end_ns = wall_clock_ns(), .reason = reason, .planned = 1});
  });
}

// CUPTI tells it only to a callback, so this makes a call of its own, which on_driver_call() hears.
Int Tracer::next_correlation() {
  if (CUcontext context = nullptr; has_context_ && get_context_ != nullptr) get_context_(&context);
  return value_or(translator_.correlations().newest(), 0);
}

void Tracer::enable_callbacks() {
  for (const auto id : {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
                        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  for (const auto id : {CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop}) {
    cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  cupti_.enable_callback(1, subscriber_, kStateDomain, kFatalError);
  if (session_.window().can_reopen()) {
    driver_.library().bind("cuCtxGetCurrent", get_context_);
    cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent);
  }
  blocking_launches_.listen(cupti_, subscriber_, functions_);
  for (CUpti_CallbackId id = 0; id < functions_.driver.size(); ++id) {
    if (gates_.gate_of(id)) cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

void Tracer::set_buffer_attributes(bool are_ours) {
  std::uint8_t value = are_ours ? 1 : 0;
  size_t size = sizeof value;
  cupti_.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &value);
  // With its times in the GPU's memory, an older CUPTI can end the context where several threads launch graphs.
  if (cupti_.version < kCupti13Update1)
    cupti_.set_attribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, &size, &value);
}

void Tracer::lend_buffer(std::uint8_t** buffer, size_t* size, size_t* most_records) {
  // A forked child inherits CUPTI's state, and perhaps a held lock of ours.
  *buffer = attached.load()->session_.is_current() ? attached.load()->buffers_.lend() : nullptr;
  *size = *buffer == nullptr ? 0 : BufferPool::kBufferBytes;
  *most_records = 0;
}

void Tracer::take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, size_t /*size*/, size_t used) {
  Tracer& tracer = *attached;
  if (!tracer.session_.is_current()) return;
  if (buffer != nullptr && !BufferPool::is_ours(buffer)) {
    if (tracer.displaced_client_.exchange(true)) return;
    return guarded([&] {
      tracer.session_.output().note(NoteKind::kWarning,
                                    "The program had a profiler of its own running. CUPTI serves one at a time, so "
                                    "that one gets no more records until it starts again.");
    });
  }
  guarded([&] {
    tracer.session_.output().write([&](Writer& writer) {
      const CUptiResult result = tracer.held_.take_rest(buffer, used, writer);
      if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) tracer.uncounted_loss_ = result;
    });
    tracer.count_dropped(context, stream);
  });
  tracer.buffers_.take_back(buffer);
}

void Tracer::count_dropped(CUcontext context, std::uint32_t stream) {
  size_t dropped = 0;
  const CUptiResult result = cupti_.get_dropped_records(context, stream, &dropped);
  if (result != CUPTI_SUCCESS) uncounted_loss_ = result;
  dropped_ += static_cast<Int>(dropped);
}

void Tracer::report_losses() {
  if (const Int dropped = dropped_.exchange(0); dropped > 0) {
    session_.output().note(NoteKind::kLoss, "CUPTI dropped records, so totals are too low and idle time is unknown.",
                           dropped);
  }
  if (uncounted_loss_ != CUPTI_SUCCESS && !reported_uncounted_loss_.exchange(true)) {
    session_.output().note(NoteKind::kLoss,
                           text("CUPTI gave {} when asked for its records or losses: the number lost is unknown.",
                                cupti_.result_name(uncounted_loss_)));
  }
}

void Tracer::on_callback(void* tracer, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  Tracer& self = *static_cast<Tracer*>(tracer);
  if (!self.session_.is_current()) return;
  if (Extension* maker = OwnCalls::maker()) return guarded([&] { maker->on_callback(domain, id, data); });
  // Also once stopped, since stopping needs the gates.
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
    guarded([&] { self.on_driver_call(id, *static_cast<const CUpti_CallbackData*>(data)); });
  if (self.stopped_) return;
  guarded([&] {
    if (self.has_extensions_) {
      for (const auto& extension : self.extensions_) extension->on_callback(domain, id, data);
    }
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) self.on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
      self.on_profiler_call(id, *static_cast<const CUpti_CallbackData*>(data));
      self.blocking_launches_.on_driver_call(id, *static_cast<const CUpti_CallbackData*>(data));
    }
    if (domain == kStateDomain && id == kFatalError) {
      // CUpti_StateData begins with the result.
      const std::string cause = self.cupti_.result_name(*static_cast<const CUptiResult*>(data));
      self.session_.output().note(NoteKind::kLoss,
                                  text("CUPTI stopped with {}. Try another copy, with --cupti PATH.", cause));
    }
  });
}

void Tracer::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  switch (id) {
    case CUPTI_CBID_RESOURCE_CU_INIT_FINISHED:
      if (!session_.is_in_place()) migration_result_ = activities_.add_migrations();
      gates_.leave(CallGates::kContexts);
      settle();
      break;
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
      cost_.add_context(data.context);
      meet_context();
      break;
    // As for cudaDeviceReset: the context's records and kernel names go with it.
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      cost_.remove_context(data.context);
      cupti_.flush_all(0);
      break;
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED:
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED:
      add_graph_node(*static_cast<const CUpti_GraphData*>(data.resourceDescriptor),
                     id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
      break;
    default: break;
  }
}

void Tracer::on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (get_context_ != nullptr) translator_.correlations().widen(call.correlationId);
  const std::optional<CallGates::Gate> gate = gates_.gate_of(id);
  if (!gate) return;
  const bool replays = functions_.driver[id].name == "cuGraphLaunch";
  CUgraphExec executable = replays ? static_cast<const cuGraphLaunch_params*>(call.functionParams)->hGraph : nullptr;
  if (call.callbackSite == CUPTI_API_ENTER) {
    gates_.enter(*gate);
    if (replays && !activities_.is_on()) last_replays_.begin_untraced(executable);
    return;
  }
  const bool was_traced = activities_.is_on();
  gates_.leave(*gate);
  if (replays && was_traced) last_replays_.end_traced(executable, translator_.correlations().widen(call.correlationId));
  // A program that is always in such a call would never let a tick do it.
  if (gates_.are_empty()) settle();
}

void Tracer::on_profiler_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart && call.callbackSite == CUPTI_API_EXIT) {
    session_.window().on_profiler_call(true);
  } else if (id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop && call.callbackSite == CUPTI_API_ENTER) {
    session_.window().on_profiler_call(false);
  }
}

void Tracer::add_graph_node(const CUpti_GraphData& graph, bool is_copy) {
  const auto id_of = [&](CUgraphNode node) {
    std::uint64_t id = 0;
    return node != nullptr && cupti_.get_graph_node_id(node, &id) == CUPTI_SUCCESS ? static_cast<Int>(id) : kUnknown;
  };
  const Int now_ns = wall_clock_ns();
  const GraphNode row{.start_ns = now_ns,
                      .end_ns = now_ns,
                      .node = id_of(graph.node),
                      .original = is_copy ? id_of(graph.originalNode) : kUnknown,
                      .thread = this_thread_id()};
  session_.output().write([&](Writer& writer) { writer.add(row); });
}

void Tracer::describe_devices() {
  if (!has_context_ || described_.exchange(true)) return;
  std::vector<DeviceFacts> devices = driver_.devices();
  if (const std::string warning = misfit_warning(cupti_, driver_, devices); !warning.empty())
    session_.output().note(NoteKind::kWarning, warning);
  session_.output().write([&](Writer& writer) {
    for (DeviceFacts& facts : devices) {
      facts.row.name = writer.intern(facts.name);
      facts.row.uuid = writer.intern(facts.uuid);
      writer.add(facts.row);
    }
  });
}

void Tracer::collect() {
  settle();
  if (stopped_) return;
  describe_devices();
  if (has_extensions_) {
    for (const auto& extension : extensions_) extension->on_tick();
  }
  flush_finished();
  // A kernel that runs for good, beside other work, would keep all of that from ever being timed. Its own time is given
  // up once a flight recorder would have dropped its start anyway, or before the buffers exhaust the memory.
  if (const Int since_ns = holds_other_streams_since_ns_; since_ns != kForever) {
    const Int now_ns = wall_clock_ns();
    const bool has_expired = now_ns - since_ns > value_or(session_.settings().keep_last_ns, kForever);
    if (has_expired || buffers_.loans_before(now_ns).size() > kMostHeldBuffers) force_flush();
  }
  report_losses();
}

void Tracer::flush_finished() {
  cupti_.flush_all(0);
  ++flushes_;
}

void Tracer::look_at_held_records() {
  const bool is_cupti_blocked = std::exchange(flushes_at_last_look_, flushes_) == flushes_;
  // A counted launch is long for another reason, and has a watchdog of its own.
  const bool takes_launches = session_.window().is_open() && !session_.settings().counters.enabled;
  const auto launches =
      blocking_launches_.begun_before(takes_launches ? wall_clock_ns() - HeldRecords::kLookPeriodNs : 0);
  const HeldRecords::Blockage blockage = held_.look(is_cupti_blocked, launches);
  holds_other_streams_since_ns_ = blockage.holds_other_streams ? blockage.since_ns : kForever;
  if (blockage.since_ns == kForever) return;
  for (const auto& extension : extensions_) extension->on_stuck_work();
}

// It never synchronises: a kernel may not end, and a synchronisation would break a stream capture.
bool Tracer::drain() {
  const Int start_ns = wall_clock_ns();
  for (flush_finished(); buffers_.oldest_loan_ns() <= start_ns; flush_finished()) {
    if (wall_clock_ns() > start_ns + kDrainNs) return false;
    usleep(2000);
  }
  return true;
}

// Unfinished work arrives with no times, and never gets them. The row says until when it was unfinished.
void Tracer::force_flush() {
  const Int start_ns = wall_clock_ns();
  cupti_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  holds_other_streams_since_ns_ = kForever;
  session_.output().write([&](Writer& writer) {
    writer.add(Overhead{.start_ns = start_ns, .end_ns = start_ns, .name = writer.intern("profiler forced flush")});
  });
}

void Tracer::catch_up(bool ends_window) {
  if (stopped_) return;
  describe_devices();
  if (!drain() && (ends_window || holds_other_streams_since_ns_ != kForever)) force_flush();
  report_losses();
}

void Tracer::begin_file() {
  if (!has_extensions_ || stopped_) return;
  for (const auto& extension : extensions_) extension->on_new_file();
}

// Only once the GPU has finished all of the program's work, and every record of it is in the file.
void Tracer::measure_cost() {
  flush_finished();
  if (buffers_.oldest_loan_ns() != kForever || !(translator_.saw_kernel() || translator_.saw_graph()) ||
      session_.output().ended())
    return;
  translator_.drop_the_rest();
  session_.output().flush(wall_clock_ns());
  cost_.measure(driver_, activities_, translator_.saw_graph(), session_.output());
}

void Tracer::stop(bool measures_cost) {
  if (stopping_.exchange(true)) return;
  describe_devices();
  // Callbacks go on meanwhile, so that an extension sees the end of a call that it is in the middle of.
  if (has_extensions_) {
    for (const auto& extension : extensions_) extension->on_stop();
  }
  stopped_ = true;
  if (measures_cost) measure_cost();
  activities_.retire();
  if (!drain()) force_flush();
  looker_.stop();
  cupti_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  if (has_context_) count_dropped(nullptr, 0);
  report_losses();
  if (has_extensions_) {
    session_.output().write([&](Writer& writer) {
      for (const auto& extension : extensions_) extension->on_last_record(writer);
    });
  }
  if (translator_.saw_managed_memory() && session_.is_in_place()) {
    session_.output().note(
        NoteKind::kRemark,
        "The program uses managed memory. Its migrations are recorded only where `warpsight record` starts it.");
  } else if (translator_.saw_managed_memory() && migration_result_ != CUPTI_SUCCESS) {
    session_.output().note(NoteKind::kRemark,
                           text("The program uses managed memory, but this device does not report its migrations ({}).",
                                cupti_.result_name(migration_result_)));
  }
}

void Tracer::stop_early() {
  stop();
  if (!has_extensions_ || !stopped_) return;
  for (const auto& extension : extensions_) extension->on_outlived();
}

void Tracer::release() {
  if (released_.exchange(true)) return;
  activities_.leave();
  activities_.remove_migrations();
  set_buffer_attributes(false);
  cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
  cupti_.unsubscribe(subscriber_);
  buffers_.free_spares();
}

}  // namespace warpsight
