#include "nvidia/nvml_inventory.h"

#include "nvidia/library.h"

// nvml.h comes apart from the toolkit's other headers and is often missing, so the few layouts needed are stated here.
namespace warpsight {
namespace {

using Handle = void*;

struct MemoryUse {
  unsigned long long total, free, used;
};

struct ProcessUse {
  unsigned pid;
  unsigned long long used_bytes;
  unsigned gpu_instance, compute_instance;
};

constexpr int kFunctionNotFound = 13;
constexpr Int kVirtualGpuMode = 2;
constexpr unsigned kTextBytes = 128;
constexpr unsigned kMostProcesses = 1024;

class Queries {
 public:
  template <typename... Arguments>
  int call(const char* name, Arguments... arguments) const {
    int (*function)(Arguments...) = nullptr;
    library_.bind(name, function);
    return function != nullptr ? function(arguments...) : kFunctionNotFound;
  }

  template <typename... Device>
  Int number(const char* name, Device... device) const {
    unsigned value = 0;
    return call(name, device..., &value) == 0 ? value : kUnknown;
  }

  template <typename... Device>
  std::string words(const char* name, Device... device) const {
    char value[kTextBytes] = {};
    return call(name, device..., &value[0], kTextBytes - 1) == 0 ? value : "";
  }

 private:
  Library library_{"libnvidia-ml.so.1"};
};

std::vector<std::string> mig_uuids(const Queries& nvml, Handle device) {
  std::vector<std::string> uuids;
  const Int slots = nvml.number("nvmlDeviceGetMaxMigDeviceCount", device);
  for (unsigned slot = 0; slot < slots; ++slot) {
    if (Handle slice = nullptr; nvml.call("nvmlDeviceGetMigDeviceHandleByIndex", device, slot, &slice) == 0) {
      uuids.push_back(nvml.words("nvmlDeviceGetUUID", slice));
    }
  }
  return uuids;
}

std::optional<std::vector<Int>> compute_pids(const Queries& nvml, Handle device) {
  std::vector<ProcessUse> processes(kMostProcesses);
  unsigned count = kMostProcesses;
  if (nvml.call("nvmlDeviceGetComputeRunningProcesses_v2", device, &count, processes.data()) != 0) return {};
  std::vector<Int> pids;
  for (unsigned index = 0; index < count && index < kMostProcesses; ++index) pids.push_back(processes[index].pid);
  return pids;
}

NvmlGpu describe(const Queries& nvml, unsigned index) {
  NvmlGpu gpu;
  Handle device = nullptr;
  gpu.status = nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device);
  if (gpu.status != 0) return gpu;
  gpu.name = nvml.words("nvmlDeviceGetName", device);
  gpu.uuid = nvml.words("nvmlDeviceGetUUID", device);
  if (int major = 0, minor = 0; nvml.call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor) == 0) {
    gpu.major = major;
    gpu.minor = minor;
  }
  if (MemoryUse memory{}; nvml.call("nvmlDeviceGetMemoryInfo", device, &memory) == 0) {
    gpu.memory_bytes = static_cast<Int>(memory.total);
    gpu.used_bytes = static_cast<Int>(memory.used);
  }
  gpu.pcie_generation = nvml.number("nvmlDeviceGetMaxPcieLinkGeneration", device);
  gpu.pcie_lanes = nvml.number("nvmlDeviceGetMaxPcieLinkWidth", device);
  gpu.power_limit_mw = nvml.number("nvmlDeviceGetEnforcedPowerLimit", device);
  gpu.compute_mode = nvml.number("nvmlDeviceGetComputeMode", device);
  gpu.virtual_gpu = nvml.number("nvmlDeviceGetVirtualizationMode", device) == kVirtualGpuMode;
  unsigned current = 0;
  unsigned pending = 0;
  gpu.mig = nvml.call("nvmlDeviceGetMigMode", device, &current, &pending) == 0 && current == 1;
  if (gpu.mig) gpu.mig_uuids = mig_uuids(nvml, device);
  gpu.compute_pids = compute_pids(nvml, device);
  return gpu;
}

}  // namespace

NvmlInventory take_nvml_inventory() {
  const Queries nvml;
  NvmlInventory inventory{.status = nvml.call("nvmlInit_v2")};
  if (inventory.status != 0) return inventory;
  inventory.driver_version = nvml.words("nvmlSystemGetDriverVersion");
  const Int count = nvml.number("nvmlDeviceGetCount_v2");
  for (unsigned index = 0; index < count; ++index) inventory.gpus.push_back(describe(nvml, index));
  nvml.call("nvmlShutdown");
  return inventory;
}

}  // namespace warpsight
