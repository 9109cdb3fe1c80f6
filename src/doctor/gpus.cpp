#include "doctor/gpus.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "nvidia/cupti_search.h"

namespace warpsight::setup {
namespace {

constexpr Int kNvmlVersionMismatch = 18;

std::string module_version(const SystemFiles& files) {
  const std::string banner = files.read("/proc/driver/nvidia/version");
  for (const std::string_view word : split(std::string_view(banner).substr(0, banner.find('\n')), ' ')) {
    if (contains(word, ".") && Version::parse(word).major >= 100) return std::string(trim(word));
  }
  return files.read("/sys/module/nvidia/version");
}

std::vector<std::string> pci_devices(const SystemFiles& files) {
  std::vector<std::string> addresses;
  for (const std::string& folder : files.glob("/sys/bus/pci/devices/*")) {
    // Class 03 is display controllers, which leaves out the cards' audio functions and NVSwitch.
    if (files.read(folder + "/vendor") == "0x10de" && files.read(folder + "/class").starts_with("0x03")) {
      addresses.push_back(file_name(folder));
    }
  }
  return addresses;
}

std::vector<Version> pci_generations(const SystemFiles& files) {
  std::set<Version> found;
  for (const std::string& address : pci_devices(files)) {
    const long id = std::strtol(files.read(text("/sys/bus/pci/devices/{}/device", address)).c_str(), nullptr, 16);
    if (id > 0) found.insert(capability_of_pci_device(id));
  }
  return {found.begin(), found.end()};
}

GpuFacts named_by(const Fact& fact) {
  const auto part = [&](const char* key) { return static_cast<int>(value_or(fact.number(key), 0)); };
  return {.name = fact.word("name"), .uuid = fact.word("uuid"), .capability = {part("major"), part("minor")}};
}

// CUDA numbers only the visible GPUs, in an order of its own, so the UUID is all that the two lists share. For a MIG
// instance CUDA gives the instance's UUID, which NVML writes with another prefix.
std::vector<GpuFacts> join_by_uuid(const std::vector<Fact>& cuda, const std::vector<Fact>& nvml) {
  std::vector<GpuFacts> gpus;
  std::vector<bool> joined(nvml.size());
  for (const Fact& seen : cuda) {
    GpuFacts gpu = named_by(seen);
    gpu.cuda_index = static_cast<Int>(gpus.size());
    gpu.cuda = seen;
    const std::string digits = gpu.uuid.substr(gpu.uuid.find('-') + 1);
    for (size_t index = 0; index < nvml.size() && !digits.empty(); ++index) {
      if (!contains(nvml[index].word("uuid") + nvml[index].word("mig_uuids"), digits)) continue;
      gpu.nvml_index = static_cast<Int>(index);
      gpu.nvml = nvml[index];
      joined[index] = true;
    }
    gpus.push_back(gpu);
  }
  for (size_t index = 0; index < nvml.size(); ++index) {
    if (joined[index] || nvml[index].number("status") > 0) continue;
    gpus.push_back(named_by(nvml[index]));
    gpus.back().nvml_index = static_cast<Int>(index);
    gpus.back().nvml = nvml[index];
  }
  return gpus;
}

void ask_libraries(DriverFacts& driver, const SystemFiles& files, Int limit_ns) {
  if (!path_exists(probe_path())) return;
  const Answers cuda = ask({probe_path(), "cuda"}, limit_ns);
  const Answers nvml = cuda.hung ? Answers{} : ask({probe_path(), "nvml"}, limit_ns);
  const std::string library = cuda.first("library").word("path");
  const std::string version = nvml.first("init").word("driver");
  // A copy of files may be from another machine: our driver speaks for it only if it could be the same one.
  const bool other_driver = !version.empty() && !driver.module_version.empty() && version != driver.module_version;
  if (files.is_copy() && (contains(cuda.failure, "No such file") || other_driver)) return;

  driver.asked = true;
  driver.library = library;
  driver.result = cuda.first("init").number("result");
  driver.result_name = cuda.first("init").word("name");
  driver.failure = cuda.failure;
  driver.stuck = cuda.hung || cuda.crashed;
  driver.nvml_mismatch = nvml.first("init").number("result") == kNvmlVersionMismatch;
  if (driver.version.empty()) driver.version = version;
  if (driver.result == kCudaWorks || driver.result == kCudaNoDevice) {
    driver.cuda = Version::of_cuda(value_or(cuda.first("version").number("cuda"), 0));
  }
  const std::vector<Fact> counted = nvml.all("gpu");
  driver.gpus = join_by_uuid(cuda.all("gpu"), counted);
  for (Int index = 0; index < std::ssize(counted); ++index) {
    if (const Int status = counted[index].number("status"); status > 0) driver.unopened[index] = status;
  }
}

}  // namespace

std::string GpuFacts::label() const {
  const Int index = value_or(cuda_index, nvml_index);
  return known(index) ? text("GPU {} ({})", index, name) : name;
}

std::vector<GpuFacts> DriverFacts::usable_gpus() const {
  std::vector<GpuFacts> seen = gpus;
  std::erase_if(seen, [](const GpuFacts& gpu) { return !known(gpu.cuda_index); });
  return seen.empty() ? gpus : seen;
}

std::vector<Version> DriverFacts::capabilities() const {
  std::vector<Version> all;
  for (const GpuFacts& gpu : usable_gpus()) {
    if (gpu.capability && std::find(all.begin(), all.end(), gpu.capability) == all.end()) all.push_back(gpu.capability);
  }
  return all;
}

std::vector<Version> DriverFacts::generations() const {
  std::vector<Version> all = capabilities();
  // An older card beside it usually only drives the display.
  if (all.empty() && !pci_generations.empty()) all.push_back(pci_generations.back());
  return all;
}

DriverFacts survey_driver(const SystemFiles& files, Int limit_ns) {
  DriverFacts driver{.module_version = module_version(files),
                     .pci_devices = pci_devices(files),
                     .pci_generations = pci_generations(files)};
  driver.version = driver.module_version;
  ask_libraries(driver, files, limit_ns);
  const bool lacks_library = files.has("/usr/lib/wsl/lib") && !files.has("/usr/lib/wsl/lib/libcuda.so.1");
  driver.may_be_in_windows = !driver.asked && !lacks_library;
  if (!driver.cuda) driver.cuda = cuda_of_driver(driver.branch());
  // Read even where the libraries have answered, so that a bundle holds them.
  std::vector<GpuFacts> listed;
  for (const std::string& path : files.glob("/proc/driver/nvidia/gpus/*/information")) {
    listed.push_back({.name = files.field(path, "Model"), .uuid = files.field(path, "GPU UUID")});
  }
  if (driver.gpus.empty()) driver.gpus = listed;
  return driver;
}

std::string capabilities_variable() {
  constexpr Int kLimitNs = 10 * kSecond;
  std::vector<Version> capabilities;
  const auto is_file = [](const std::string& name) { return contains(name, "/"); };
  if (std::ranges::count_if(cupti_candidates(0), is_file) > 1) {
    capabilities = pci_generations(SystemFiles());
    // Starting CUDA is slow, but only it knows which of several kinds of GPU is visible, or any under WSL.
    if (capabilities.size() != 1) {
      const DriverFacts driver{.gpus = join_by_uuid(ask({probe_path(), "cuda"}, kLimitNs).all("gpu"), {})};
      capabilities = driver.capabilities();
    }
  }
  std::string variable = text("{}=", kCapabilitiesVariable);
  for (const Version capability : capabilities) variable += capability.str() + " ";
  return variable;
}

}  // namespace warpsight::setup
