// Optional collecting that rides on the timeline, such as counters and stacks. Each kind is a line in extension.cpp.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "format/gpu_rows.h"
#include "format/host_rows.h"
#include "format/writer.h"
#include "nvidia/cupti_api.h"

namespace warpsight {

class Session;

using NodeRow = std::variant<Kernel, Memcpy, Memset>;

// Made inside cuInit once tracing works, so a constructor may use CUPTI but not the driver. Never destroyed.
class Extension {
 public:
  virtual ~Extension() = default;

  // Every callback that anything enabled through Tracer::subscriber(), on the program's own threads.
  virtual void on_callback(CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* /*data*/) {}
  // Just before the row is written, inside Output::write().
  virtual void on_kernel(Kernel& /*row*/, Writer& /*writer*/) {}
  // When a kernel has another shape than on its last launch.
  virtual void on_shape(StringId /*kernel*/, const Shape& /*shape*/, Int /*shape_id*/) {}
  // Of each kernel, copy and memset.
  virtual void on_gpu_work(Int /*correlation*/) {}
  // Of each one that a graph ran, as it is written.
  virtual void on_graph_node(const NodeRow& /*row*/) {}
  // Of a graph's launch that was timed as one block. True where this has written its nodes.
  virtual bool on_graph_block(const GraphBlock& /*block*/, Writer& /*writer*/) { return false; }
  // A call whose name is set to unknown is left out.
  virtual void on_api_call(ApiCall& /*row*/, Writer& /*writer*/) {}
  // On the collector's thread, before each flush.
  virtual void on_tick() {}
  // On the collector's thread, when a window of a long run has been saved and what follows goes to another trace.
  virtual void on_new_file() {}
  // Again and again while some GPU work makes no progress, always on the same thread.
  virtual void on_stuck_work() {}
  // Once, before the last flush: at exit, or when tracing ends early.
  virtual void on_stop() {}
  // After that, and maybe often, where the program runs on: gives back what it holds of the driver's.
  virtual void on_outlived() {}
  // Once, after that flush, inside Output::write().
  virtual void on_last_record(Writer& /*writer*/) {}
};

// While it lives, this thread's CUDA calls are one extension's own, and nothing else hears of them.
class OwnCalls {
 public:
  explicit OwnCalls(Extension& maker) { maker_ = &maker; }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() { maker_ = nullptr; }

  static Extension* maker() { return maker_; }

 private:
  static inline thread_local Extension* maker_ = nullptr;
};

using Extensions = std::vector<std::unique_ptr<Extension>>;

// Those that the session's settings ask for.
Extensions make_extensions(Session& session);

}  // namespace warpsight
