#include "device.h"

#include <cupti.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

namespace scenario {
namespace {

std::mutex mutex;
CUcontext context = nullptr;
auto& functions = *new std::map<std::string, CUfunction>;

constexpr const char* kSpin = R"(
  mov.u64 %rd2, %globaltimer;
  add.u64 %rd1, %rd1, %rd2;
AGAIN:
  mov.u64 %rd2, %globaltimer;
  setp.lt.u64 %p, %rd2, %rd1;
  @%p bra AGAIN;)";
constexpr const char* kStore = "st.global.u64 [%rd1], %rd1;";

CUfunction function_named(const std::string& name) {
  const std::lock_guard lock(mutex);
  CUfunction& function = functions[name];
  if (function != nullptr) return function;
  const std::string ptx =
      ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry " + name +
      "(.param .u64 argument) {\n.reg .u64 %rd<3>;\n.reg .pred %p;\nld.param.u64 %rd1, [argument];\n" +
      (name == "fault" || name == "store" ? kStore : kSpin) + "\nret;\n}\n";
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, ptx.c_str()));
  check(cuModuleGetFunction(&function, module, name.c_str()));
  return function;
}

#define FROM_CUPTI(name) reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcupti.so.13", RTLD_NOW), #name))

// For what is deprecated, or is in the stand-in only where it has counters.
template <typename... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  check(reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))(arguments...));
}

std::atomic<std::int64_t> own_records = 0;

void lend_buffer(std::uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = 1 << 20;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*size));
  *most_records = 0;
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, size_t /*size*/, size_t used) {
  for (CUpti_Activity* record = nullptr;
       FROM_CUPTI(cuptiActivityGetNextRecord)(buffer, used, &record) == CUPTI_SUCCESS;) {
    ++own_records;
  }
  std::free(buffer);
}

}  // namespace

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* name = "";
  cuGetErrorName(result, &name);
  std::fprintf(stderr, "scenario: %s\n", name);
  std::exit(70);
}

void use_gpu() {
  const std::lock_guard lock(mutex);
  if (context == nullptr) {
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
  }
  check(cuCtxSetCurrent(context));
}

void reset_gpu() {
  check(cuDevicePrimaryCtxReset(0));
  context = nullptr;
  functions.clear();
}

void launch(const std::string& name, std::int64_t count, std::uint64_t duration_ns, CUstream stream) {
  use_gpu();
  CUfunction function = function_named(name);
  void* arguments[] = {&duration_ns};
  for (std::int64_t done = 0; done < count; ++done)
    check(cuLaunchKernel(function, 2, 3, 1, 32, 2, 1, 512, stream, arguments, nullptr));
}

void launch_too_large() {
  use_gpu();
  std::uint64_t duration_ns = 0;
  void* arguments[] = {&duration_ns};
  cuLaunchKernel(function_named("too_large"), 1, 1, 1, 4096, 1, 1, 0, nullptr, arguments, nullptr);
}

void launch_the_old_way(const std::string& name) {
  use_gpu();
  call_driver("cuLaunchGrid", function_named(name), 1, 1);
}

void let_gpu_update([[maybe_unused]] CUgraph graph) {
#if CUDA_VERSION >= 12040
  CUgraphNode node = nullptr;
  size_t count = 1;
  call_driver("cuGraphGetNodes", graph, &node, &count);
  CUkernelNodeAttrValue value{};
  value.deviceUpdatableKernelNode.deviceUpdatable = 1;
  call_driver("cuGraphKernelNodeSetAttribute", node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value);
#endif
}

void disable_a_node(CUgraphExec executable, CUgraph graph) {
  CUgraphNode node = nullptr;
  size_t count = 1;
  call_driver("cuGraphGetNodes", graph, &node, &count);
  check(cuGraphNodeSetEnabled(executable, node, 0));
}

float time_launches(const std::string& name, std::int64_t count, std::uint64_t duration_ns, CUstream stream) {
  use_gpu();
  function_named(name);
  CUevent start = nullptr, end = nullptr;
  for (CUevent* event : {&start, &end}) call_driver("cuEventCreate", event, 0U);
  call_driver("cuEventRecord", start, stream);
  launch(name, count, duration_ns, stream);
  call_driver("cuEventRecord", end, stream);
  check(cuStreamSynchronize(stream));
  float milliseconds = 0;
  call_driver("cuEventElapsedTime", &milliseconds, start, end);
  return milliseconds;
}

void copy_both_ways(size_t bytes) {
  use_gpu();
  std::vector<char> host(bytes);
  CUdeviceptr device = 0;
  check(cuMemAlloc(&device, bytes));
  check(cuMemcpyHtoD(device, host.data(), bytes));
  check(cuMemsetD8(device, 1, bytes));
  check(cuMemcpyDtoH(host.data(), device, bytes));
  check(cuMemFree(device));
}

void touch_managed(size_t bytes) {
  use_gpu();
  CUdeviceptr memory = 0;
  check(cuMemAllocManaged(&memory, bytes, CU_MEM_ATTACH_GLOBAL));
  std::memset(reinterpret_cast<void*>(memory), 1, bytes);
  launch("store", 1, memory, nullptr);
  check(cuCtxSynchronize());
  check(cuMemFree(memory));
}

std::int64_t profile_itself(std::int64_t count) {
  CUpti_SubscriberHandle handle = nullptr;
  const auto ignore = [](void* /*data*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                         const void* /*call*/) {};
  if (FROM_CUPTI(cuptiSubscribe)(&handle, ignore, nullptr) != CUPTI_SUCCESS) return -1;
  FROM_CUPTI(cuptiActivityRegisterCallbacks)(lend_buffer, take_buffer);
  FROM_CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  launch("own", count, 0, nullptr);
  check(cuCtxSynchronize());
  FROM_CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  FROM_CUPTI(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  return own_records;
}

}  // namespace scenario
