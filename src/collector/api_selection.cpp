#include "collector/api_selection.h"

#include <algorithm>

#include "base/text.h"
#include "format/api_names.h"

namespace warpsight {
namespace {

constexpr CUpti_CallbackId kMostFunctions = 2048;

// Recording only these is what keeps tracing cheap: PyTorch makes twenty other calls for each of them.
bool matters(std::string_view name) {
  constexpr std::string_view kPrefixes[] = {"Launch",
                                            "GraphLaunch",
                                            "GraphInstantiate",
                                            "GraphExecUpdate",
                                            "Memcpy",
                                            "Memset",
                                            "Malloc",
                                            "Free",
                                            "HostAlloc",
                                            "HostRegister",
                                            "HostUnregister",
                                            "MemAlloc",
                                            "MemFree",
                                            "MemHostAlloc",
                                            "MemHostRegister",
                                            "MemHostUnregister",
                                            "MemCreate",
                                            "MemRelease",
                                            "MemMap",
                                            "MemUnmap",
                                            "MemSetAccess",
                                            "MemAddress",
                                            "MemPrefetch",
                                            "StreamWaitValue",
                                            "StreamBatchMemOp",
                                            "StreamAddCallback",
                                            "WaitExternalSemaphores",
                                            "StreamWaitEvent",
                                            "StreamBeginCapture",
                                            "StreamEndCapture",
                                            "ModuleLoad",
                                            "LibraryLoad",
                                            "LinkComplete",
                                            "DeviceReset",
                                            "CtxCreate",
                                            "ProfilerSt"};
  if (!name.starts_with("cu")) return false;
  name.remove_prefix(name.starts_with("cuda") ? 4 : 2);
  return name.ends_with("Synchronize") ||
         std::any_of(std::begin(kPrefixes), std::end(kPrefixes), [&](auto prefix) { return name.starts_with(prefix); });
}

std::vector<ApiFunction> functions_of(const Cupti& cupti, CUpti_CallbackDomain domain) {
  std::vector<ApiFunction> functions;
  for (CUpti_CallbackId id = 1; id < kMostFunctions; ++id) {
    const char* raw = nullptr;
    if (cupti.get_callback_name(domain, id, &raw) != CUPTI_SUCCESS || raw == nullptr) continue;
    std::string_view name = raw;
    for (const std::string_view suffix : {"_v", "_pts", "_ptd"}) name = name.substr(0, name.find(suffix));
    functions.resize(id + 1);
    functions[id] = {std::string(name), matters(name),
                     launches_kernel(api_verb(name)) || launches_graph(api_verb(name))};
  }
  return functions;
}

}  // namespace

ApiFunctions::ApiFunctions(const Cupti& cupti)
    : runtime(functions_of(cupti, CUPTI_CB_DOMAIN_RUNTIME_API)),
      driver(functions_of(cupti, CUPTI_CB_DOMAIN_DRIVER_API)) {}

}  // namespace warpsight
