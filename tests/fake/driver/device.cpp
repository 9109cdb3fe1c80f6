// Starting the stand-in driver, and its one device and context.
#include <dlfcn.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <thread>

#include "driver/gpu.h"
#include "driver/machine.h"

namespace {

std::atomic<pid_t> initialised_in = 0;
std::atomic<bool> has_context = false;

void announce(CUpti_CallbackId id) {
  if (fake::listener() != nullptr) fake::listener()->on_resource(id, nullptr);
}

// As the real driver's thread does. A wait that is cut short or fails shows that a debugger has done harm.
void start_event_thread() {
  std::thread thread([] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    while (poll(nullptr, 0, 100) == 0) continue;
    std::abort();
  });
  pthread_setname_np(thread.native_handle(), "cuda-EvtHandlr");
  thread.detach();
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  if (pid_t none = 0; !initialised_in.compare_exchange_strong(none, getpid())) {
    return none == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;  // CUDA does not survive a fork
  }
  const char* tool = std::getenv("CUDA_INJECTION64_PATH");
  if (void* library = tool == nullptr ? nullptr : dlopen(tool, RTLD_NOW)) {
    reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  }
  if (const int result = fake::scripted_init_result(); result != 0) return static_cast<CUresult>(result);
  if (fake::fault("event-thread") != 0) start_event_thread();
  announce(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = fake::fault("driver") != 0 ? static_cast<int>(fake::fault("driver")) : 13000;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(fake::visible_gpus().size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, size, "Stand-in GPU%s", fake::fault("mig") != 0 ? " MIG 1g.10gb" : "");
  return CUDA_SUCCESS;
}

extern "C" CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  std::memset(uuid->bytes, fake::uuid_byte(fake::visible_gpus().at(device), fake::fault("mig") != 0),
              sizeof uuid->bytes);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  *bytes = size_t{80} << 30;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  const std::map<CUdevice_attribute, int> h100 = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, fake::capability() / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, fake::capability() % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1980000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2619000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233472},
      {CU_DEVICE_ATTRIBUTE_MPS_ENABLED, fake::fault("mps")}};
  if (!h100.contains(attribute)) return CUDA_ERROR_INVALID_VALUE;
  *value = h100.at(attribute);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  const fake::Call call(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain);
  if (fake::fault("context") != 0) return static_cast<CUresult>(fake::fault("context"));
  if (fake::fault("fragile") != 0 && !has_context) usleep(200'000);
  *context = fake::context();
  if (!has_context.exchange(true)) announce(CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) { return CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  *flags = 0;
  *is_active = static_cast<int>(device == 0 && has_context);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice /*device*/) {
  const fake::Call call(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2);
  fake::wait_for_all();
  if (has_context.exchange(false)) announce(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext /*context*/) {
  const fake::Call call(CUPTI_DRIVER_TRACE_CBID_cuCtxSetCurrent);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  const fake::Call call(CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent);
  *context = has_context ? fake::context() : nullptr;
  return CUDA_SUCCESS;
}

extern "C" CUresult cuProfilerStart() {
  const fake::Call call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
  return CUDA_SUCCESS;
}

extern "C" CUresult cuProfilerStop() {
  const fake::Call call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
  return CUDA_SUCCESS;
}
