// The ranges of an Nsight Systems export, and what NCCL's own ranges say of the kernels launched inside them.
#pragma once

#include "import/nsys/session.h"

namespace warpsight {

class NvtxRanges {
 public:
  // Adds every range and mark.
  explicit NvtxRanges(NsysSession& session);

  // Adds a collective where the call is a launch inside an NCCL function.
  void describe_launch(Part& part, Int global_id, const ApiCall& call) const;

 private:
  struct NcclCall {
    Int start_ns, end_ns;
    bool ends_group;
    Collective collective;
    std::string operation = {};  // empty where it moves no data
  };

  void read_names();
  void add(const DatabaseRow& record);
  std::string payload_of(const DatabaseRow& record);
  void add_nccl_call(Part& part, const DatabaseRow& record, const Range& range, std::string_view name);
  std::string nccl_field(const DatabaseRow& record, std::string_view field);
  void join_groups();

  NsysSession& session_;
  std::map<std::pair<Int, Int>, std::string> domains_;        // by process and id
  std::map<std::pair<Int, std::string>, Int> field_offsets_;  // by payload schema and name
  std::map<Int, std::vector<NcclCall>> nccl_calls_;           // by global id
  size_t nccl_call_count_ = 0;
};

}  // namespace warpsight
