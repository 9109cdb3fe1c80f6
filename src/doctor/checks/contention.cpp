// Who else has the GPU or its counters: MIG, MPS, DCGM, other processes, another profiler?
#include "base/process.h"
#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"

namespace warpsight::setup {
namespace {

constexpr Int kComputeProhibited = 2;
constexpr Int kComputeExclusive = 3;

std::vector<std::string> other_processes(const Survey& survey, const GpuFacts& gpu) {
  constexpr size_t kMostListed = 6;
  std::vector<std::string> names;
  const std::string pids = gpu.nvml.word("pids");
  for (const std::string_view pid : split(trim(pids), ' ')) {
    if (pid.empty()) continue;
    if (names.size() == kMostListed) return names.emplace_back("more"), names;
    // NVML gives the host's ids, which mean other processes inside a container.
    const std::string name = survey.host.in_container() ? "" : survey.files.read(text("/proc/{}/comm", pid));
    names.push_back(text("{} {}", name.empty() ? "process" : name, pid));
  }
  return names;
}

void check_sharing(const Survey& survey, const GpuFacts& gpu, Check& check) {
  const Who owner = machine_owner(survey.host);
  const Int mode = gpu.nvml.number("compute_mode");
  const Fix share{owner, "Let every process use it:", {text("sudo nvidia-smi -i {} -c DEFAULT", gpu.nvml_index)}};
  if (gpu.mig()) {
    check.warn(text("{} is split by MIG: counters of the units that instances share will be missing.", gpu.label()),
               {owner,
                "For all counters, use a whole GPU, or turn MIG off:",
                {text("sudo nvidia-smi -i {} -mig 0", gpu.nvml_index)}});
  }
  if (gpu.nvml.number("virtual") == 1 && !survey.counters.has_counters()) {
    check.warn(text("{} is a vGPU, where profiling is off by default.", gpu.label()),
               {Who::kHostAdministrator, "Set the vGPU's enable_profiling parameter to 1 in the hypervisor."});
  }
  if (mode == kComputeProhibited) check.fail(text("{} is set to refuse compute work.", gpu.label()), share);
  const std::vector<std::string> others = other_processes(survey, gpu);
  if (others.empty()) return;
  const std::string detail = text("{} is in use by {}", gpu.label(), join(others, ", "));
  const Fix wait{Who::kYou,
                 "Wait for them, or pick a free GPU with CUDA_VISIBLE_DEVICES. This shows which is free:",
                 {"nvidia-smi"}};
  if (gpu.mig()) return check.warn(detail + ": only those on your instance will be in your times.", wait);
  if (mode != kComputeExclusive) return check.warn(detail + ": their work will be in your times and counters.", wait);
  check.warn(detail + ", and admits one process at a time.", wait);
  check.also(share);
}

std::string first_running(const Survey& survey, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const std::vector<std::string> ids = survey.files.processes_named(name);
    if (!ids.empty()) return text("{}, process {}", name, ids.front());
  }
  return "";
}

}  // namespace

void check_contention(const Survey& survey, Check& check) {
  for (const GpuFacts& gpu : survey.driver.usable_gpus()) check_sharing(survey, gpu, check);
  if (!survey.driver.asked) {
    for (const std::string& path : survey.files.glob("/proc/driver/nvidia/capabilities/gpu*/mig/gi*")) {
      if (!survey.files.has(path) || check.status == Status::kWarn) continue;
      check.warn("A GPU is split by MIG: counters of the units that instances share will be missing.",
                 {machine_owner(survey.host),
                  "For all counters, use a whole GPU, or turn MIG off:",
                  {"sudo nvidia-smi -mig 0"}});
    }
  }
  if (const std::string mps = first_running(survey, {"nvidia-cuda-mps"}); !mps.empty()) {
    check.warn(text("MPS is running ({}): its clients get a timeline and no counters.", mps), stop_mps(survey.host));
  }
  if (const std::string dcgm = first_running(survey, {"nv-hostengine", "dcgm-exporter"}); !dcgm.empty()) {
    survey.counters.has_counters()
        ? check.note(text("DCGM is running ({}), and is not holding the counters now.", dcgm))
        : check.warn(text("DCGM is running ({}): it holds the counters while it profiles.", dcgm),
                     pause_dcgm(survey.host));
  }
  if (const std::string tool = environment_value("CUDA_INJECTION64_PATH");
      !tool.empty() && !contains(tool, "warpsight")) {
    check.warn(text("CUDA_INJECTION64_PATH loads {} into CUDA programs; recording replaces it.", tool),
               {Who::kYou, "Run outside the other tool, or remove the variable:", {"unset CUDA_INJECTION64_PATH"}});
  }
  if (!check.details.empty()) return;
  if (survey.driver.gpus.empty()) return check.skip("There is no GPU to contend for.");
  const GpuFacts& first = survey.driver.gpus.front();
  if (!known(first.nvml_index))
    return check.note("No MPS or DCGM is running. NVML, which knows the rest, gave no answer.");
  check.note(first.nvml.number("lists_pids") == 1
                 ? "No MIG, MPS, DCGM or other process is in the way."
                 : "No MIG, MPS or DCGM is in the way. NVML does not list the processes on this GPU.");
}

}  // namespace warpsight::setup
