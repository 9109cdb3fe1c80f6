// The stand-in driver's GPU, which runs nothing but keeps time, and what the stand-in CUPTI hears from it.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

// The driver's opaque types.
struct CUctx_st {
  std::uint32_t id = 1;
};
struct CUevent_st {
  std::uint64_t done_ns = 0;
};
struct CUfunc_st {
  std::string name;
};

namespace fake {

struct Work {
  enum Kind { kKernel, kUpload, kDownload, kMemset } kind = kKernel;
  const char* name = nullptr;
  std::uint64_t bytes = 0;
  std::uint64_t duration_ns = 1000;
  unsigned grid[3] = {1, 1, 1};
  unsigned block[3] = {1, 1, 1};
  unsigned shared_bytes = 0;
  std::uint64_t graph_node = 0;
  bool is_in_block = false;
  bool follows_node = false;  // in a replay, whose time the host has no part in
  // Set when it is queued.
  std::uint32_t stream = 0;
  std::uint32_t correlation = 0;
  std::uint64_t start_ns = 0;
};

// One driver call, from its construction to its destruction.
struct Call {
  Call(CUpti_CallbackId id, const void* parameters = nullptr, const char* symbol = nullptr);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  CUpti_CallbackId id;
  const void* parameters;
  const char* symbol;
  std::uint32_t correlation;
  bool is_outer;
  std::uint64_t start_ns;
  CUresult result = CUDA_SUCCESS;
  std::uint64_t clients_data = 0;
};

class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_call(Call& call, CUpti_ApiCallbackSite site) = 0;
  virtual void on_work(const Work& work) = 0;
  virtual bool times_blocks() = 0;
  // `whole` spans the graph's nodes.
  virtual void on_block(const Work& whole) = 0;
  virtual void on_memory(const Call& call, CUdeviceptr address, std::size_t bytes, bool is_managed,
                         bool is_release) = 0;
  virtual void on_resource(CUpti_CallbackId id, void* descriptor) = 0;
};

void listen(Listener* listener);
Listener* listener();

std::uint64_t now_ns();
CUcontext context();
// Runs after the stream's earlier work, or becomes a graph node while the stream is captured. Returns it as queued.
Work submit(Work work, CUstream stream, const Call& call, bool blocks = false);
void wait_for(CUstream stream);
std::uint64_t all_free_ns();
void wait_for_all();
// Once a kernel named "fault" has been launched.
bool has_faulted();
// Held while cuMemFree waits for the GPU. As with the real libraries, a flush waits for it.
std::recursive_mutex& freeing_mutex();
// Other threads that are between the callbacks of a call of this function.
int others_inside(CUpti_CallbackId id);
std::uint32_t stream_id(CUstream stream);
std::uint64_t node_id(CUgraphNode node);

// A switch in FAKE_CUDA, a comma-separated list of NAME or NAME=NUMBER. 0 where it is not set.
std::int64_t fault(const char* name);

}  // namespace fake

struct CUgraphNode_st {
  fake::Work work;
  CUDA_HOST_NODE_PARAMS on_host{};
  int is_device_updatable = 0;
  const CUgraphNode_st* original = nullptr;
  bool is_enabled = true;
};
struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};
struct CUgraphExec_st : CUgraph_st {
  cuuint64_t flags = 0;
  bool suits_blocks = false;  // made while CUPTI timed blocks, and never timed node by node
  std::uint64_t done_ns = 0;
};
