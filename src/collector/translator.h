// Turns CUPTI's activity records into rows.
#pragma once

#include <atomic>
#include <unordered_map>

#include "collector/api_selection.h"
#include "collector/call_ids.h"
#include "collector/extension.h"
#include "collector/last_replays.h"
#include "collector/output.h"

namespace warpsight {

// Widens CUPTI's 32-bit correlation ids, which wrap within hours. Ids may come in any order, from any thread.
class CorrelationIds {
 public:
  Int widen(std::uint32_t id);
  Int newest() const { return newest_; }

 private:
  std::atomic<Int> newest_ = kUnknown;
};

class Translator {
 public:
  Translator(const Cupti& cupti, const ApiFunctions& functions, const CollectorSettings& settings,
             const Extensions& extensions, LastReplays& last_replays);

  // Only inside output.write(), which makes it the one caller.
  void translate(const CUpti_Activity& record, Output& output, Writer& writer);
  // The same for GPU work that has no times yet, and that translate() may be given later.
  void translate_unfinished(const CUpti_Activity& record, Output& output, Writer& writer);

  CorrelationIds& correlations() { return correlations_; }
  HiddenCalls& hidden_calls() { return hidden_calls_; }
  // A CUPTI time on the wall clock; unknown for 0, which means "not collected".
  Int time_of(std::uint64_t stamp) const { return stamp == 0 ? kUnknown : static_cast<Int>(stamp + clock_offset_ns_); }
  // The calls of the collector's own thread are not the program's.
  void ignore_thread(Int thread) { ignored_thread_ = thread; }
  // Nor is anything from now on.
  void drop_the_rest() { drops_all_ = true; }
  bool saw_kernel() const { return saw_kernel_; }
  bool saw_graph() const { return saw_graph_; }
  bool saw_managed_memory() const { return saw_managed_memory_; }

 private:
  struct KnownKernel {
    std::string mangled;
    StringId name = kUnknown;
    Cells<Shape> last_shape{};
    Int last_shape_id = kUnknown;
  };

  bool is_hidden(const CUpti_Activity& record);
  bool meet_call(const ApiRecord& record, bool launches, Output& output);
  Int correlation_of(std::uint32_t id);
  template <typename Row, typename Record>
  Row gpu_row(const Record& record);
  template <typename Record>
  Memcpy copy_row(const Record& record);
  template <typename Row>
  void add_work(const Row& row, Output& output, Writer& writer);
  KnownKernel& known_kernel(const char* mangled, Writer& writer);
  void add_kernel(const KernelRecord& record, Output& output, Writer& writer);
  void add_block(const BlockRecord& record, Writer& writer);
  void add_api_call(const ApiRecord& record, Output& output, Writer& writer);
  void add_allocation(const MemoryRecord& record, Writer& writer);
  void add_migration(const MigrationRecord& record, Writer& writer);
  void add_overhead(const OverheadRecord& record, Writer& writer);

  const ApiFunctions& functions_;
  const Extensions& extensions_;
  LastReplays& last_replays_;
  bool all_api_calls_;
  bool adds_launches_;  // inside the program's calls, as counters do
  bool is_unfinished_ = false;
  Int clock_offset_ns_ = 0;
  CorrelationIds correlations_;
  HiddenCalls hidden_calls_;
  Int last_call_ = kUnknown;
  StuckIds stuck_ids_;
  std::atomic<Int> ignored_thread_ = kUnknown;
  std::atomic<bool> saw_managed_memory_ = false, saw_kernel_ = false, saw_graph_ = false, drops_all_ = false;
  std::unordered_map<const char*, KnownKernel> kernels_;
  size_t kernel_name_bytes_ = 0;
  std::vector<StringId> runtime_names_;
  std::vector<StringId> driver_names_;
};

}  // namespace warpsight
