// The stand-in NVML's list of GPUs. driver/machine.h lists its switches. A handle is the GPU's number plus one.
#include <cstdio>

#include "driver/gpu.h"
#include "driver/machine.h"

namespace {

using Handle = std::uintptr_t;
constexpr Handle kMigInstance = 0x100;
constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;

struct ProcessUse {
  unsigned pid;
  unsigned long long used_bytes;
  unsigned gpu_instance, compute_instance;
};

template <typename Value>
int give(Value* target, std::int64_t value) {
  *target = static_cast<Value>(value);
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return static_cast<int>(fake::fault("nvml-init")); }
int nvmlShutdown() { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return give(count, fake::gpu_count()); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* device) {
  const auto failure = static_cast<int>(fake::fault("first-handle"));
  return index == 0 && failure != 0 ? failure : give(device, index + 1);
}

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  const auto branch = static_cast<int>(fake::fault("nvml-driver"));
  std::snprintf(version, size, "%d.65.06", branch != 0 ? branch : 580);
  return 0;
}

int nvmlDeviceGetName(Handle /*device*/, char* name, unsigned size) {
  std::snprintf(name, size, "Stand-in GPU");
  return 0;
}

int nvmlDeviceGetUUID(Handle device, char* uuid, unsigned size) {
  const bool instance = device > kMigInstance;
  const int pair = 0x101 * fake::uuid_byte(static_cast<int>(device % kMigInstance) - 1, instance);
  std::snprintf(uuid, size, "%s-%04x%04x-%04x-%04x-%04x-%04x%04x%04x", instance ? "MIG" : "GPU", pair, pair, pair, pair,
                pair, pair, pair, pair);
  return 0;
}

int nvmlDeviceGetCudaComputeCapability(Handle /*device*/, int* major, int* minor) {
  return give(major, fake::capability() / 10) + give(minor, fake::capability() % 10);
}

int nvmlDeviceGetMaxPcieLinkGeneration(Handle /*device*/, unsigned* generation) { return give(generation, 5); }
// It differs from GPU to GPU, to show which of them a row was joined to.
int nvmlDeviceGetMaxPcieLinkWidth(Handle device, unsigned* lanes) { return give(lanes, 32 >> device); }
int nvmlDeviceGetComputeMode(Handle /*device*/, unsigned* mode) { return give(mode, fake::fault("compute-mode")); }
int nvmlDeviceGetVirtualizationMode(Handle /*device*/, unsigned* mode) { return give(mode, 2 * fake::fault("vgpu")); }
int nvmlDeviceGetMaxMigDeviceCount(Handle /*device*/, unsigned* count) { return give(count, 7); }

int nvmlDeviceGetMigMode(Handle /*device*/, unsigned* current, unsigned* pending) {
  const std::int64_t mode = fake::fault("mig") | fake::fault("mig-empty");
  return give(current, mode) + give(pending, mode);
}

int nvmlDeviceGetMigDeviceHandleByIndex(Handle device, unsigned slot, Handle* instance) {
  return slot == 2 && fake::fault("mig") != 0 ? give(instance, static_cast<std::int64_t>(device + kMigInstance))
                                              : kNotFound;
}

int nvmlDeviceGetComputeRunningProcesses_v2(Handle device, unsigned* count, ProcessUse* processes) {
  if (fake::fault("no-pids") != 0) return kNotSupported;
  processes[0] = {static_cast<unsigned>(fake::fault("other-pid"))};
  return give(count, device == 1 && processes[0].pid != 0 ? 1 : 0);
}
}
