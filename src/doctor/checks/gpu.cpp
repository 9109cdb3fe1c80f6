// Is there a GPU, and do CUDA programs see it?
#include <cstdlib>
#include <map>

#include "base/process.h"
#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"

namespace warpsight::setup {
namespace {

// As in "8 x NVIDIA H100".
std::string tally(const std::vector<GpuFacts>& gpus) {
  std::map<std::string, int> counts;
  for (const GpuFacts& gpu : gpus) ++counts[gpu.name.empty() ? "unnamed GPU" : gpu.name];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(count == 1 ? name : text("{} x {}", count, name));
  return join(parts, ", ");
}

void describe_numbering(const DriverFacts& driver, Check& check) {
  std::vector<std::string> moved;
  Int hidden = 0;
  for (const GpuFacts& gpu : driver.gpus) {
    hidden += known(gpu.cuda_index) ? 0 : 1;
    if (known(gpu.cuda_index) && known(gpu.nvml_index) && gpu.cuda_index != gpu.nvml_index) {
      moved.push_back(text("CUDA's GPU {} is nvidia-smi's GPU {}", gpu.cuda_index, gpu.nvml_index));
    }
  }
  if (!moved.empty()) check.note(join(moved, ", ") + ".");
  if (hidden > 0) check.note(text("CUDA does not see {}.", counted(hidden, "other GPU")));
  if (const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES"))
    check.note(text("CUDA_VISIBLE_DEVICES is '{}'.", chosen));
}

void explain_hidden(const Survey& survey, Check& check) {
  const std::string found = text("The driver has {}, but CUDA sees no GPU", tally(survey.driver.gpus));
  if (const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES")) {
    return check.fail(text("{}: CUDA_VISIBLE_DEVICES is '{}'.", found, chosen),
                      {Who::kYou, "Name a GPU that exists, or remove the variable:", {"unset CUDA_VISIBLE_DEVICES"}});
  }
  for (const GpuFacts& gpu : survey.driver.gpus) {
    if (!gpu.mig() || !gpu.nvml.word("mig_uuids").empty()) continue;
    return check.fail(found + ": MIG is on, with no instance.",
                      {machine_owner(survey.host),
                       "Turn MIG off, or create an instance with `nvidia-smi mig -cgi PROFILE -C`:",
                       {text("sudo nvidia-smi -i {} -mig 0", gpu.nvml_index)}});
  }
  check.fail(found + ".",
             survey.host.in_container()
                 ? pass_gpu_to_container(survey.host)
                 : Fix{Who::kAdministrator, "Let this user open the GPU's device files:", {"ls -l /dev/nvidia*"}});
}

void explain_none(const Survey& survey, Check& check) {
  const Host& host = survey.host;
  const std::vector<std::string>& bus = survey.driver.pci_devices;
  const std::string on_bus =
      text("The PCI bus has {} ({})", counted(static_cast<Int>(bus.size()), "NVIDIA GPU"), join(bus, ", "));
  if (!survey.files.is_copy() && !environment_value("SLURM_JOB_ID").empty()) {
    check.fail("This Slurm job has no GPU.", {Who::kYou, "Ask for one:", {"srun --gpus=1 warpsight doctor"}});
  } else if (host.wsl != 0) {
    check.fail("Windows passes no NVIDIA GPU to WSL.", install_driver(survey));
  } else if (!bus.empty() && host.in_container()) {
    check.fail(on_bus + ", but this container has none.", pass_gpu_to_container(host));
  } else if (!bus.empty() && survey.driver.module_version.empty()) {
    check.fail(on_bus + ", with no driver.", install_driver(survey));
  } else if (!bus.empty()) {
    check.fail(on_bus + ", but the driver has taken none.",
               {Who::kAdministrator,
                "The kernel's log says why, such as a GPU that this driver does not support:",
                {"sudo dmesg | grep NVRM"}});
  } else if (!survey.files.is_copy() && !host.in_container() && find_program("srun")) {
    check.fail("No NVIDIA GPU was found. This looks like a Slurm login node.",
               {Who::kYou, "Check a node that has one:", {"srun --gpus=1 warpsight doctor"}});
  } else {
    check.fail("No NVIDIA GPU was found.", record_elsewhere());
    if (host.in_container()) check.also(pass_gpu_to_container(host));
  }
}

void describe_unopened(const Survey& survey, Check& check) {
  constexpr Int kNoPermission = 4;
  constexpr Int kLost = 15;
  for (const auto& [index, status] : survey.driver.unopened) {
    if (status == kNoPermission) {
      check.note(text("This user may not open NVML's GPU {}.", index));
      continue;
    }
    check.warn(text("NVML's GPU {} {}.", index,
                    status == kLost ? "has fallen off the bus" : text("can't be opened (NVML error {})", status)),
               {machine_owner(survey.host), "The kernel's log says why:", {"sudo dmesg | grep NVRM"}});
  }
}

void describe_opened(const Survey& survey, Check& check) {
  const DriverFacts& driver = survey.driver;
  if (driver.gpus.empty() && survey.host.wsl == 2 && driver.may_be_in_windows)
    return check.skip("WSL's files do not list its GPUs.");
  if (driver.gpus.empty()) return explain_none(survey, check);
  if (driver.result == kCudaNoDevice || driver.result == kCudaInvalidDevice) return explain_hidden(survey, check);
  check.note(tally(driver.usable_gpus()) + ".");
  if (driver.works()) describe_numbering(driver, check);
}

}  // namespace

void check_gpu(const Survey& survey, Check& check) {
  describe_opened(survey, check);
  describe_unopened(survey, check);
}

}  // namespace warpsight::setup
