// What NVML says of the machine's GPUs. It lists them all, in its own order, whatever CUDA_VISIBLE_DEVICES holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/int.h"

namespace warpsight {

struct NvmlGpu {
  int status = 0;  // NVML also counts GPUs that it can't open, and then nothing else is known
  std::string name, uuid;
  Int major = kUnknown, minor = kUnknown;
  Int memory_bytes = kUnknown, used_bytes = kUnknown;
  Int pcie_generation = kUnknown, pcie_lanes = kUnknown;  // the most that this slot allows
  Int power_limit_mw = kUnknown;
  Int compute_mode = kUnknown;  // 0 shared, 2 prohibited, 3 one process at a time
  bool mig = false;
  bool virtual_gpu = false;
  std::vector<std::string> mig_uuids;
  std::optional<std::vector<Int>> compute_pids;  // under MIG, those of all instances
};

struct NvmlInventory {
  int status = 0;  // nvmlInit's result
  std::string driver_version;
  std::vector<NvmlGpu> gpus;
};

// Throws where the library can't be loaded.
NvmlInventory take_nvml_inventory();

}  // namespace warpsight
