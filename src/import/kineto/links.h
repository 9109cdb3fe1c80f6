// What an operator says of the launches inside it, joined by "External id" whichever comes first in the file.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "format/host_rows.h"
#include "import/kineto/event.h"
#include "import/output.h"

namespace warpsight {

using CallVisitor = std::function<void(const ApiCall&)>;

// Traces until 2022 give each operator's Python stack as one string, in place of events for Python calls.
class OperatorStacks {
 public:
  void add_operator(Part& part, const KinetoEvent& event);
  // Keeps the call, on disk once there are many, until every operator has been seen.
  void add_call(const ApiCall& call, Int external_id);
  // `visit` sees each call that was kept.
  void finish(Output& output, Int process, const CallVisitor& visit);

 private:
  struct WaitingCall {
    ApiCall call;
    Int external_id;
  };

  Int define_stack(Part& part, std::string_view stack);
  void write_waiting(Output& output, Int process, const CallVisitor& visit);

  std::map<std::string, Int, std::less<>> stack_ids_;
  size_t stack_text_bytes_ = 0;
  std::vector<std::int32_t> stacks_;  // by external id
  std::vector<WaitingCall> waiting_;
  std::optional<File> spill_;
};

// Since 2024 an NCCL kernel describes its collective itself. Before that, only the operator around its launch does,
// which some versions of Kineto fail to link to the kernel. It is then found by the launch's thread and time.
class Collectives {
 public:
  void add_operator(Part& part, const KinetoEvent& event, std::string_view name, const Range& range);
  void add_kernel(Part& part, const KinetoEvent& event, std::string_view name, Int correlation);
  // Only after all operators and kernels.
  void add_call(const ApiCall& call);
  void finish(Part& part);

 private:
  bool is_communication(std::string_view name);

  std::unordered_map<size_t, bool> communicates_;  // by the hash of a kernel's name
  std::map<Int, Collective> by_external_id_;
  std::map<std::pair<Int, Int>, std::pair<Int, Int>> spans_;  // of NCCL's operators, by thread and start: end and id
  std::map<Int, Int> undescribed_;  // by a kernel's correlation, its operator's external id; may be unknown
};

}  // namespace warpsight
