#include "nvidia/driver_api.h"

#include "base/gpu_uuid.h"
#include "base/text.h"

namespace warpsight {

Driver::Driver() : library_(kDriverLibrary) {
  library_.require("cuDriverGetVersion", get_version_);
  library_.require("cuDeviceGetCount", get_count_);
  library_.require("cuDeviceGet", get_device_);
  library_.require("cuDeviceGetName", get_name_);
  library_.require("cuDeviceGetAttribute", get_attribute_);
  library_.require("cuDeviceGetUuid_v2", get_uuid_);
  library_.require("cuDeviceTotalMem_v2", get_memory_);
}

int Driver::cuda_version() const {
  int version = 0;
  return get_version_(&version) == CUDA_SUCCESS ? version : 0;
}

int Driver::device_count() const {
  int count = 0;
  return get_count_(&count) == CUDA_SUCCESS ? count : 0;
}

std::vector<DeviceFacts> Driver::devices() const {
  const int count = device_count();
  std::vector<DeviceFacts> all(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) all[ordinal] = describe(ordinal);
  return all;
}

DeviceFacts Driver::describe(int ordinal) const {
  DeviceFacts facts{.row = {.device = ordinal}};
  CUdevice device = 0;
  if (get_device_(&device, ordinal) != CUDA_SUCCESS) return facts;
  char name[256] = {};
  if (get_name_(name, sizeof name - 1, device) == CUDA_SUCCESS) facts.name = name;
  if (CUuuid uuid; get_uuid_(&uuid, device) == CUDA_SUCCESS) facts.uuid = uuid_text({uuid.bytes, sizeof uuid.bytes});
  Device& row = facts.row;
  if (size_t bytes = 0; get_memory_(&bytes, device) == CUDA_SUCCESS) row.memory_bytes = static_cast<Int>(bytes);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    return get_attribute_(&value, which, device) == CUDA_SUCCESS ? value : kUnknown;
  };
  row.major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  row.minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  row.sms = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  row.clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  row.l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  row.threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  row.blocks_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  row.registers_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  row.shared_bytes_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  row.copy_engines = attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
  const Int memory_khz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  const Int bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  // Two transfers a clock.
  if (memory_khz > 0 && bus_bits > 0) row.memory_bytes_per_s = 2 * memory_khz * 1000 * bus_bits / 8;
  return facts;
}

}  // namespace warpsight
