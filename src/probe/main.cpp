// Everything that `warpsight doctor` asks of NVIDIA's libraries, in a process of its own: a broken one can hang or
// crash.
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "nvidia/compute.h"
#include "nvidia/cupti_api.h"
#include "nvidia/driver_api.h"
#include "nvidia/nvml_inventory.h"
#include "probe/answer.h"
#include "probe/ceilings.h"
#include "probe/kernels.h"

namespace warpsight {
namespace {

void describe_cuda() {
  const Library library(kDriverLibrary);
  Answer("library").add("path", library.path());
  const int result = initialize_cuda(library);
  Answer("init").add("result", result).add("name", cuda_result_name(library, result));
  const Driver driver;
  Answer("version").add("cuda", driver.cuda_version());
  if (result != 0) return;
  for (const auto& [name, uuid, row] : driver.devices()) {
    Answer("gpu")
        .add("name", name)
        .add("uuid", uuid)
        .add("major", row.major)
        .add("minor", row.minor)
        .add("sms", row.sms)
        .add("clock_khz", row.clock_khz)
        .add("memory_bytes", row.memory_bytes)
        .add("memory_bytes_per_s", row.memory_bytes_per_s)
        .add("l2_bytes", row.l2_bytes)
        .add("threads_per_sm", row.threads_per_sm)
        .add("registers_per_sm", row.registers_per_sm)
        .add("shared_bytes_per_sm", row.shared_bytes_per_sm)
        .add("copy_engines", row.copy_engines);
  }
}

void describe_nvml() {
  const NvmlInventory inventory = take_nvml_inventory();
  Answer("init").add("result", inventory.status).add("driver", inventory.driver_version);
  for (const NvmlGpu& gpu : inventory.gpus) {
    std::string pids;
    for (const Int pid : gpu.compute_pids.value_or(std::vector<Int>{})) pids += text("{} ", pid);
    Answer("gpu")
        .add("status", gpu.status)
        .add("name", gpu.name)
        .add("uuid", gpu.uuid)
        .add("major", gpu.major)
        .add("minor", gpu.minor)
        .add("memory_bytes", gpu.memory_bytes)
        .add("used_bytes", gpu.used_bytes)
        .add("pcie_generation", gpu.pcie_generation)
        .add("pcie_lanes", gpu.pcie_lanes)
        .add("power_limit_mw", gpu.power_limit_mw)
        .add("compute_mode", gpu.compute_mode)
        .add("mig", gpu.mig)
        .add("mig_uuids", join(gpu.mig_uuids, " "))
        .add("virtual", gpu.virtual_gpu)
        .add("lists_pids", gpu.compute_pids.has_value())
        .add("pids", pids);
  }
}

void describe_cupti(const std::string& name) {
  Answer("library").add("path", Library(name).path());
  const Cupti cupti(name);
  Answer("version").add("release", cupti.release());
}

// Each launch lasts some tens of microseconds: enough for stall samples.
void launch_kernels() {
  constexpr int kLaunches = 20;
  constexpr unsigned kBlocks = 32;
  const Compute gpu(0);
  CUfunction kernel = gpu.compile(fma_kernel(Precision::kFp32).ptx, kProbeKernelName);
  size_t bytes = sizeof(float);
  CUdeviceptr buffer = gpu.allocate(bytes);
  unsigned rounds = 200;
  for (int launch = 0; launch < kLaunches; ++launch) {
    gpu.launch(kernel, kBlocks, kProbeBlockThreads, {&buffer, &bytes, &rounds});
  }
  gpu.wait();
  Answer("launched").add("kernels", kLaunches);
}

void measure_gpu(int ordinal) {
  const Driver driver;
  initialize_cuda(driver.library());
  measure_ceilings(driver.devices().at(ordinal).row);
}

int answer(std::string_view question, const std::string& operand) {
  if (question == "cuda") {
    describe_cuda();
  } else if (question == "nvml") {
    describe_nvml();
  } else if (question == "cupti") {
    describe_cupti(operand);
  } else if (question == "launch") {
    launch_kernels();
  } else if (question == "ceilings") {
    measure_gpu(static_cast<int>(parse_int(operand).value_or(0)));
  } else {
    std::fputs("This program is run by `warpsight doctor`.\n", stderr);
    return kExitBadInput;
  }
  return 0;
}

}  // namespace
}  // namespace warpsight

int main(int count, char** words) {
  // It must leave nothing behind: no process when its parent is killed, no core file, no entry in the driver's cache.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  try {
    return warpsight::answer(count > 1 ? words[1] : "", count > 2 ? words[2] : "");
  } catch (const std::exception& error) {
    warpsight::Answer("error").add("what", error.what());
    return warpsight::kExitCheckFailed;
  }
}
