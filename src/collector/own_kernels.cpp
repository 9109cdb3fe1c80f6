#include "collector/own_kernels.h"

#include <unwind.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "catalog/kernels.h"
#include "catalog/name_patterns.h"
#include "collector/session.h"
#include "collector/stacks/call_stacks.h"
#include "collector/stacks/thread_stacks.h"
#include "cubin/code_counts.h"

namespace warpsight {
namespace {

// Copies are kept until the end, when it is known which kernels matter.
constexpr size_t kLargestCubinBytes = 4 << 20, kMostBytes = 16 << 20;
// A kernel with a smaller part of the kernels' time has nothing to gain that would be listed.
constexpr Int kLeastPart = 50;
constexpr size_t kMostFrames = 48;
// What is loaded from inside one of these is not the program's to change.
constexpr std::string_view kLibraries =
    "libcublas libcudnn libcufft libcurand libcusolver libcusparse libcutensor libcudss libnccl libnpp libnvinfer "
    "libnvjpeg libonnxruntime libtensorflow xla_cuda";

class OwnKernels : public Extension {
 public:
  OwnKernels(Session& session, LoadedCode& code) : code_(code) {
    const Tracer& tracer = *session.tracer();
    tracer.cupti().enable_callback(1, tracer.subscriber(), CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  }

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) override {
    if (domain != CUPTI_CB_DOMAIN_RESOURCE || id != CUPTI_CBID_RESOURCE_MODULE_LOADED) return;
    const auto& module =
        *static_cast<const CUpti_ModuleResourceData*>(static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
    if (module.pCubin == nullptr || module.cubinSize > kLargestCubinBytes || is_inside_library()) return;
    const std::string_view cubin(module.pCubin, module.cubinSize);
    const std::lock_guard lock(mutex_);
    if (bytes_ + cubin.size() > kMostBytes || std::ranges::count(cubins_, cubin) > 0) return;
    bytes_ += cubins_.emplace_back(cubin).size();
  }

  void on_kernel(Kernel& row, Writer& /*writer*/) override {
    if (!known(row.name) || !known(row.start_ns) || !known(row.end_ns)) return;
    if (row.name >= std::ssize(times_ns_)) times_ns_.resize(row.name + 1);
    accumulate(times_ns_[row.name], row.end_ns - row.start_ns);
    accumulate(total_ns_, row.end_ns - row.start_ns);
  }

  void on_last_record(Writer& writer) override {
    const auto matters = [&](const std::string& name) {
      const StringId id = writer.find(name);
      return known(id) && id < std::ssize(times_ns_) && times_ns_[id] > total_ns_ / kLeastPart &&
             !kernel_facts(name).is_prebuilt();
    };
    const std::lock_guard lock(mutex_);
    for (const std::string& cubin : std::exchange(cubins_, {})) write_code_counts(cubin, matters, writer);
  }

 private:
  bool is_inside_library() {
    std::vector<Address> frames;
    frames.reserve(kMostFrames);
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* list) {
          auto& found = *static_cast<std::vector<Address>*>(list);
          found.push_back(_Unwind_GetIP(context));
          return found.size() < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        &frames);
    code_.refresh();
    return std::ranges::any_of(frames, [&](Address frame) {
      return holds_any(file_name(code_.site_at(code_.facts_at(frame).binary, frame).binary), kLibraries);
    });
  }

  LoadedCode& code_;
  std::mutex mutex_;
  std::vector<std::string> cubins_;
  size_t bytes_ = 0;
  std::vector<Int> times_ns_;  // by name; this and the total are used under the output's lock
  Int total_ns_ = 0;
};

}  // namespace

std::unique_ptr<Extension> make_own_kernels(Session& session) {
  ProcessStacks* stacks = process_stacks();
  // Counters tell more. To hear of its modules would cost a PyTorch process nearly 100 MB.
  if (stacks == nullptr || session.settings().counters.enabled || session.is_in_place() ||
      !stacks->code.path_of("libtorch_cpu.so").empty())
    return nullptr;
  return std::make_unique<OwnKernels>(session, stacks->code);
}

}  // namespace warpsight
