// The driver and its GPUs, as CUDA, NVML, the kernel module and the PCI bus each tell of them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "doctor/answers.h"
#include "doctor/system_files.h"
#include "nvidia/versions.h"

namespace warpsight::setup {

struct GpuFacts {
  Int cuda_index = kUnknown;  // unknown where CUDA programs don't see it
  Int nvml_index = kUnknown;  // the number in nvidia-smi
  std::string name, uuid;
  Version capability;
  // The probe's answers, with the keys of probe/main.cpp.
  Fact cuda, nvml;

  // As in "GPU 0 (NVIDIA L4)".
  std::string label() const;
  bool mig() const { return nvml.number("mig") == 1; }
};

// cuInit's results that have a fix of their own.
enum CudaResult : Int {
  kCudaWorks = 0,
  kCudaStubLibrary = 34,
  kCudaNoDevice = 100,
  kCudaInvalidDevice = 101,
  kCudaSystemNotReady = 802,
  kCudaDriverMismatch = 803,
  kCudaCompatNotSupported = 804,
};

struct DriverFacts {
  // False for a copy of another machine's files, and in a build without the probe: only files speak then.
  bool asked = false;
  std::string library;  // the libcuda that was loaded
  Int result = kUnknown;
  std::string result_name;
  std::string failure;  // why it could not be loaded, or gave no answer
  bool stuck = false;   // it hung or crashed
  bool nvml_mismatch = false;
  // For WSL 2, whose files tell neither the driver's version nor the GPUs: nothing shows that they are missing.
  bool may_be_in_windows = false;

  std::string module_version;  // of the kernel module, as in "580.65.06"
  std::string version;         // that, or else NVML's
  Version cuda;                // the newest that it supports

  std::vector<GpuFacts> gpus;            // those that CUDA sees first, in its order
  std::map<Int, Int> unopened;           // NVML's error, by its number, for each GPU that it counts and can't open
  std::vector<std::string> pci_devices;  // addresses of NVIDIA's GPUs on the bus
  std::vector<Version> pci_generations;  // their architectures' lowest capabilities, each once, in rising order

  bool works() const { return result == kCudaWorks; }
  // Whether CUDA's GPU 0, on which the trials run, is a MIG instance.
  bool tests_mig() const { return !gpus.empty() && gpus.front().mig(); }
  int branch() const { return Version::parse(version).major; }
  // Of the GPUs that CUDA sees; of all where it sees none.
  std::vector<GpuFacts> usable_gpus() const;
  std::vector<Version> capabilities() const;
  // Those, or where no driver tells them, the newest architecture on the bus. Good for choosing what to install.
  std::vector<Version> generations() const;
};

DriverFacts survey_driver(const SystemFiles& files, Int limit_ns);

// NAME=VALUE that tells the collector the GPUs' capabilities, so that it can pass over a CUPTI that does not know them.
// The collector is loaded inside cuInit, too early to ask. The value is empty where there is no choice of copies.
std::string capabilities_variable();

}  // namespace warpsight::setup
