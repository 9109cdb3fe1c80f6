// The stand-in CUPTI's one subscriber, and its names, ids and version.
#include <cstdlib>

#include "cupti/state.h"

namespace fake {
namespace {

std::atomic<CUpti_CallbackFunc> subscriber = nullptr;
std::atomic<void*> subscribers_data = nullptr;
std::atomic<bool> wanted[CUPTI_CB_DOMAIN_SIZE][kMostIds];

std::atomic<bool> is_attached = false;

void notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (const CUpti_CallbackFunc callback = subscriber; callback != nullptr) callback(subscribers_data, domain, id, data);
}

const char* driver_call_name(CUpti_CallbackId id) {
#define NAMED(call) \
  case CUPTI_DRIVER_TRACE_CBID_##call: return #call
  switch (id) {
    NAMED(cuCtxGetCurrent);
    NAMED(cuCtxSetCurrent);
    NAMED(cuCtxSynchronize);
    NAMED(cuDevicePrimaryCtxReset_v2);
    NAMED(cuDevicePrimaryCtxRetain);
    NAMED(cuEventCreate);
    NAMED(cuEventElapsedTime);
    NAMED(cuEventRecord);
    NAMED(cuEventSynchronize);
    NAMED(cuGraphExecDestroy);
    NAMED(cuGraphInstantiateWithFlags);
    NAMED(cuGraphLaunch);
    NAMED(cuGraphNodeSetEnabled);
    NAMED(cuLaunchGrid);
    NAMED(cuLaunchKernel);
    NAMED(cuMemAllocManaged);
    NAMED(cuMemAlloc_v2);
    NAMED(cuMemFree_v2);
    NAMED(cuMemcpyDtoH_v2);
    NAMED(cuMemcpyHtoD_v2);
    NAMED(cuMemsetD8_v2);
    NAMED(cuModuleGetFunction);
    NAMED(cuModuleLoadData);
    NAMED(cuModuleUnload);
    NAMED(cuProfilerStart);
    NAMED(cuProfilerStop);
    NAMED(cuStreamBeginCapture_v2);
    NAMED(cuStreamCreate);
    NAMED(cuStreamEndCapture);
    NAMED(cuStreamSynchronize);
    NAMED(cuStreamWaitEvent);
    default: return nullptr;
  }
}

}  // namespace

void call_back(Call& call, CUpti_ApiCallbackSite site) {
  if (!wanted[CUPTI_CB_DOMAIN_DRIVER_API][call.id]) return;
  CUpti_CallbackData data{};
  data.callbackSite = site;
  data.functionName = driver_call_name(call.id);
  data.functionParams = call.parameters;
  data.functionReturnValue = &call.result;
  data.symbolName = call.symbol;
  data.context = context();
  data.contextUid = context()->id;
  data.correlationData = &call.clients_data;
  data.correlationId = call.correlation;
  notify(CUPTI_CB_DOMAIN_DRIVER_API, call.id, &data);
}

void call_back(CUpti_CallbackId resource_id, void* descriptor) {
  if (!wanted[CUPTI_CB_DOMAIN_RESOURCE][resource_id]) return;
  CUpti_ResourceData data{};
  data.context = context();
  data.resourceDescriptor = descriptor;
  notify(CUPTI_CB_DOMAIN_RESOURCE, resource_id, &data);
}

}  // namespace fake

CUptiResult cuptiGetVersion(uint32_t* version) {
#ifdef FAKE_OLD_CUPTI
  *version = 18;
#else
  *version = fake::fault("version") != 0 ? fake::fault("version") : 130000;
#endif
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** name) {
  switch (result) {
    case CUPTI_ERROR_INVALID_DEVICE: *name = "CUPTI_ERROR_INVALID_DEVICE"; break;
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES: *name = "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"; break;
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      *name = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
      break;
    case CUPTI_ERROR_UNKNOWN: *name = "CUPTI_ERROR_UNKNOWN"; break;
    default: return CUPTI_ERROR_INVALID_PARAMETER;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* stamp) {
  *stamp = fake::now_ns();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data) {
  if (fake::subscriber != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  fake::is_attached = true;
  fake::subscribers_data = data;
  fake::subscriber = callback;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&fake::subscriber);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
  for (int domain = 0; domain < CUPTI_CB_DOMAIN_SIZE; ++domain)
    cuptiEnableDomain(0, handle, static_cast<CUpti_CallbackDomain>(domain));
  fake::subscriber = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize() {
  if (fake::now_ns() < fake::all_free_ns()) std::abort();  // the real one needs the GPU to be idle
  cuptiUnsubscribe(nullptr);
  cuptiActivityRegisterCallbacks(nullptr, nullptr);
  fake::is_attached = false;
  return CUPTI_SUCCESS;
}

// For tests of what is left in a process: 0 for nothing, 1 for an idle CUPTI, and 2 for one that is in use.
extern "C" int fake_cupti_presence() {
  const bool is_in_use = fake::subscriber != nullptr || fake::enabled_kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
  return is_in_use ? 2 : static_cast<int>(fake::is_attached);
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  if (domain >= CUPTI_CB_DOMAIN_SIZE || id >= fake::kMostIds) return CUPTI_ERROR_INVALID_PARAMETER;
  fake::wanted[domain][id] = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle /*handle*/, CUpti_CallbackDomain domain) {
  for (std::atomic<bool>& wanted : fake::wanted[domain]) wanted = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  *name = domain == CUPTI_CB_DOMAIN_DRIVER_API ? fake::driver_call_name(id) : nullptr;
  return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) {
  *id = fake::node_id(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamId(CUcontext /*context*/, CUstream stream, uint32_t* id) {
  *id = fake::stream_id(stream);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t /*is_per_thread*/, uint32_t* id) {
  return cuptiGetStreamId(context, stream, id);
}
