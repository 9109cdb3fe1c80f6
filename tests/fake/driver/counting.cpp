// What counting and the sampling of graphs ask of the stand-in driver: the insides of graphs, a function's attributes,
// and timers.
#include <cstdio>

#include "driver/gpu.h"

namespace {

CUfunction function_of(const fake::Work& work) {
  CUfunction function = nullptr;
  cuModuleGetFunction(&function, nullptr, work.name);
  return function;
}

// A kernel's one argument is its duration, less the microsecond that every kernel takes.
struct Arguments {
  std::uint64_t asked_ns = 0;
  void* pointer = &asked_ns;
};
auto& arguments = *new std::deque<Arguments>;

}  // namespace

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** given, void** extra) {
  return cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                        config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream, given, extra);
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  *name = function->name.c_str();
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 8 : 0;
  return CUDA_SUCCESS;
}

// By the name that every driver has.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  const cuEventElapsedTime_params parameters{milliseconds, start, end};
  const fake::Call call(CUPTI_DRIVER_TRACE_CBID_cuEventElapsedTime, &parameters);
  *milliseconds = static_cast<float>(static_cast<double>(end->done_ns - start->done_ns) / 1e6);
  return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext /*context*/, CUevent event) {
  event->done_ns = fake::all_free_ns();
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) { return fake::now_ns() < event->done_ns ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; }

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  *graph = new CUgraph_st;
  return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph* copy, CUgraph graph) {
  if (fake::fault("conditional-graph") != 0) return CUDA_ERROR_NOT_SUPPORTED;
  *copy = new CUgraph_st(*graph);
  if (fake::fault("tells-clones") != 0) std::puts("cloned");
  // The header says that this attribute can't be copied from node to node.
  for (CUgraphNode_st& node : (*copy)->nodes) node.is_device_updatable = 0;
  return CUDA_SUCCESS;
}

// Only for the two above: captured graphs last as long as the process.
CUresult cuGraphDestroy(CUgraph graph) {
  if (fake::fault("tells-clones") != 0) std::puts("destroyed");
  delete graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/, size_t /*count*/,
                            const CUDA_HOST_NODE_PARAMS* call) {
  *node = &graph->nodes.emplace_back(CUgraphNode_st{{}, *call});
  return CUDA_SUCCESS;
}

// Last first, so that only the edges give the order.
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  *count = nodes == nullptr ? graph->nodes.size() : std::min(*count, graph->nodes.size());
  for (size_t index = 0; nodes != nullptr && index < *count; ++index) nodes[index] = &graph->nodes[*count - 1 - index];
  return CUDA_SUCCESS;
}

extern "C" CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* /*kinds*/,
                                       size_t* count) {
  *count = graph->nodes.empty() ? 0 : graph->nodes.size() - 1;
  for (size_t index = 0; from != nullptr && index < *count; ++index) {
    from[index] = &graph->nodes[index];
    to[index] = &graph->nodes[index + 1];
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode /*node*/, CUgraphNodeType* type) {
  *type = CU_GRAPH_NODE_TYPE_KERNEL;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* launch) {
  const fake::Work& work = node->work;
  Arguments& given = arguments.emplace_back();
  given.asked_ns = work.duration_ns - 1000;
  *launch = {function_of(work), work.grid[0],  work.grid[1],      work.grid[2],  work.block[0],
             work.block[1],     work.block[2], work.shared_bytes, &given.pointer};
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID id, CUkernelNodeAttrValue* value) {
  *value = {};
  if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
    value->deviceUpdatableKernelNode.deviceUpdatable = node->is_device_updatable;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id, const CUkernelNodeAttrValue* value) {
  if (id != CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE) return CUDA_ERROR_INVALID_VALUE;
  node->is_device_updatable = value->deviceUpdatableKernelNode.deviceUpdatable;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t* flags) {
  *flags = executable->flags;
  return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec /*executable*/, CUstream /*stream*/) {
  return fake::fault("no-room-for-graph") != 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  *id = fake::stream_id(stream);
  return CUDA_SUCCESS;
}
