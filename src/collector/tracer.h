// This process's use of CUPTI: its one subscription, its buffers, and what it has lost.
#pragma once

#include <atomic>

#include "collector/activity_switch.h"
#include "collector/buffer_pool.h"
#include "collector/held_records.h"
#include "collector/repeater.h"
#include "collector/tracing_cost.h"
#include "collector/translator.h"
#include "nvidia/driver_api.h"

namespace warpsight {

// No callback is enabled on a kernel's launch: that is a large part of what other tracers
// cost.
class Tracer {
 public:
  // Loads one copy of CUPTI. Throws where it is unusable.
  Tracer(Session& session, const std::string& cupti_path);

  // Inside cuInit. Throws where CUPTI refuses, and then leaves it as it was.
  void attach();
  void start_extensions();
  // For each new context, and for those from before attach().
  void meet_context();

  // Whether the calls from now on are in the trace. With `keeps_records`, CUPTI records even those that are not.
  void follow_window(bool is_open, bool keeps_records);

  // Takes the records that are finished. Never call it under a lock, or from a buffer callback.
  void collect();
  // Since when CUPTI has kept back records, because one among them is unfinished; or never.
  Int held_since_ns() const { return buffers_.oldest_loan_ns(); }
  // Waits a little for work in flight, so that the output shows where each stream has got to.
  void catch_up(bool ends_window);
  // Waits a little for work in flight, takes every record, and stops recording. Later calls do nothing.
  // With `measures_cost`, which is for a program that has ended, it first times some launches of its own.
  void stop(bool measures_cost = false);
  // Where the program runs on.
  void stop_early();
  void begin_file();
  // Leaves CUPTI as another client expects to find it.
  void release();

  const Cupti& cupti() const { return cupti_; }
  const Driver& driver() const { return driver_; }
  CUpti_SubscriberHandle subscriber() const { return subscriber_; }
  const ApiFunctions& functions() const { return functions_; }
  ActivitySwitch& activities() { return activities_; }
  CallGates& gates() { return gates_; }
  Translator& translator() { return translator_; }

 private:
  static void CUPTIAPI lend_buffer(std::uint8_t** buffer, size_t* size, size_t* most_records);
  static void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, size_t size,
                                   size_t used);
  static void CUPTIAPI on_callback(void* tracer, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

  void enable_callbacks();
  void settle();
  Int next_correlation();
  void set_buffer_attributes(bool are_ours);
  void count_dropped(CUcontext context, std::uint32_t stream);
  void report_losses();
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data);
  void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_profiler_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void add_graph_node(const CUpti_GraphData& graph, bool is_copy);
  void describe_devices();
  void look_at_held_records();
  void flush_finished();
  bool drain();
  void force_flush();
  void measure_cost();

  Session& session_;
  Driver driver_;
  Cupti cupti_;
  ApiFunctions functions_;
  Extensions extensions_;
  CallGates gates_;
  LastReplays last_replays_;
  Translator translator_;
  ActivitySwitch activities_;
  BufferPool buffers_;
  BlockingLaunches blocking_launches_;
  HeldRecords held_;
  TracingCost cost_;
  // Not the collector's own thread, which a call that waits for a stuck kernel can block inside CUPTI.
  Repeater looker_;
  std::atomic<Int> flushes_ = 0;
  Int flushes_at_last_look_ = 0;
  std::atomic<Int> holds_other_streams_since_ns_ = kForever;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  CUresult (*get_context_)(CUcontext*) = nullptr;
  std::atomic<Int> late_since_ns_ = kUnknown;  // the window is open, but records could not go on yet
  bool hides_calls_ = false;                   // under the window's lock
  std::atomic<bool> has_extensions_ = false;
  std::atomic<bool> has_context_ = false;
  std::atomic<bool> described_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> displaced_client_ = false;
  std::atomic<bool> released_ = false;
  std::atomic<CUptiResult> migration_result_ = CUPTI_ERROR_NOT_INITIALIZED;
  std::atomic<Int> dropped_ = 0;
  std::atomic<CUptiResult> uncounted_loss_ = CUPTI_SUCCESS;
  std::atomic<bool> reported_uncounted_loss_ = false;
};

}  // namespace warpsight
