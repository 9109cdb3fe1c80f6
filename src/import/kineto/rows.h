// Turns one process's events in a PyTorch profiler trace into rows. The events may come in any order.
#pragma once

#include <set>

#include "import/kineto/event_numbers.h"
#include "import/kineto/hip_launches.h"
#include "import/kineto/links.h"
#include "import/kineto/names.h"
#include "import/kineto/own_columns.h"
#include "import/kineto/pairs.h"
#include "import/kineto/zero_times.h"

namespace warpsight {

class KinetoRows {
 public:
  KinetoRows(Output& output, Int process) : output_(output), process_(process) {}

  void set_base(Int base_ns) { base_ns_ = base_ns; }
  // A file from `export --to chrome` lists its processes, and describes them itself, so it needs only one of these.
  void add_own_process(JsonValue process);
  bool has_own_processes() const { return own_processes_ > 0; }

  void add(const KinetoEvent& event, kineto::Category category);
  // Whether any event was of a category that Kineto writes, and whether any was not.
  bool saw_kineto() const { return saw_kineto_; }
  bool saw_others() const { return !other_categories_.empty(); }
  const std::set<Int>& devices() const { return devices_; }
  void finish();

 private:
  // The event in hand, with what every kind of row takes from it.
  struct Current {
    const KinetoEvent& event;
    Part& part;
    std::string_view name;
    kineto::Category category;
    Int ts_ns, start_ns, end_ns;
  };
  struct FirstAllocation {
    Int time_ns = kForever;
    Int bytes_before = 0;
  };

  void add_span(const Current& now);
  void add_edge(const Current& now, bool begins);
  void add_kernel(const Current& now);
  void add_copy(const Current& now);
  void add_call(const Current& now);
  void add_wait(const Current& now);
  void add_range(const Current& now, RangeKind kind);
  void add_allocation(const Current& now);
  void add_failed_allocation(const Current& now);
  void add_name(const Current& now);
  template <typename Row>
  void add_row(const Current& now, Row row);
  template <typename Row>
  void add_gpu_row(const Current& now, Row row);
  void add_inputs(const Current& now, Range& range);
  void describe_process();

  Output& output_;
  Int process_;
  Int base_ns_ = 0;
  Int own_processes_ = 0;
  std::map<Int, Int> process_by_pid_;
  bool saw_kineto_ = false;
  bool saw_operator_ = false, saw_autograd_ = false;
  std::map<std::string, Int, std::less<>> other_categories_;

  Int pid_ = kUnknown;
  std::map<Int, std::string> process_names_;
  std::map<Int, std::string> thread_names_;
  std::set<Int> devices_;  // that ran work
  std::set<Int> autograd_threads_;
  std::map<Int, FirstAllocation> first_allocations_;  // by device
  std::string inputs_key_;
  std::string scratch_;
  OwnRows own_rows_;
  OperatorStacks stacks_;
  Collectives collectives_;
  HipLaunches hip_launches_;
  EventPairs pairs_;
  EventNumbers event_numbers_;
  ZeroTimes zero_times_;
};

}  // namespace warpsight
