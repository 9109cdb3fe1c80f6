#include "collector/torch/torch_watch.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "collector/detail/detail_switch.h"
#include "collector/failed_requests.h"
#include "collector/guard.h"
#include "collector/session.h"
#include "collector/stacks/call_stacks.h"
#include "collector/torch/allocator_hooks.h"
#include "collector/torch/level_log.h"
#include "collector/torch/torch_thread.h"
#include "collector/torch/variable_watch.h"
#include "format/api_names.h"

namespace warpsight {
namespace {

// Batches are often uploaded before the loop, and so outside the detail. After a copy or an allocation, this many
// operators are looked at for them, or those until the next kernel.
constexpr Int kOperatorsAfterCopy = 4096;
// Kernels that make the weights come between the uploads, so they end nothing until a model runs, or until this many.
constexpr Int kMostSetUpLaunches = 1024;
// In a process, so that a program which only copies is not slowed for good.
constexpr Int kMostLookedAt = 100'000;
// Of profile_hook_step in torch/optim/optimizer.py.
constexpr std::string_view kUpdatePrefix = "Optimizer.step#";

bool is_of_model(std::string_view name) { return name.ends_with("mm") || name == "aten::convolution"; }

class TorchWatch;
// PyTorch's callbacks carry no pointer of ours.
std::atomic<TorchWatch*> attached = nullptr;

class TorchWatch : public Extension {
 public:
  TorchWatch(Session& session, ProcessStacks& stacks) : session_(session), stacks_(stacks), only_in_(detail_switch()) {
    attach();
  }

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) override {
    const CUpti_CallbackData* call = attached == this ? traced_call(session_, domain, id, data) : nullptr;
    if (call == nullptr) return;
    if (only_in_ != nullptr && call->callbackSite == CUPTI_API_ENTER) await_uploads(api_verb(call->functionName));
    if (only_in_ != nullptr && DetailSwitch::level_of_this_call() != DetailSwitch::Level::kFull) return;
    const OwnTime::Span span(own_time());
    if (call->callbackSite == CUPTI_API_EXIT) {
      this_thread().end_cuda_call();
    } else if (session_.window().is_open()) {
      follow_operators();
      this_thread().start_cuda_call(call->correlationId);
    }
  }

  void on_tick() override {
    if (only_in_ == nullptr || only_in_->is_watching()) attach();
    for (const auto& thread : threads_.all_and_forget_exited()) thread->flush(false);
    levels_.flush(session_.output());
  }

  void on_stop() override {
    stopped_ = true;
    for (const auto& thread : threads_.all()) thread->flush(true);
    threads_.retire();
    levels_.flush(session_.output());
  }

 private:
  struct Annotation : TorchContext {
    pthread_t thread = pthread_self();
    bool is_update = false;
  };

  TorchThread& this_thread() { return threads_.mine(*process_); }

  OwnTime* own_time() const { return only_in_ == nullptr ? &stacks_.own_time : nullptr; }
  bool is_off() const { return stopped_ || (only_in_ != nullptr && !only_in_->is_on()); }

  void notice(ModelWatch::Occasion occasion) {
    if (process_->models && session_.window().is_open()) process_->models->notice(occasion, wall_clock_ns());
  }

  bool awaits_uploads() const { return !stopped_ && looked_at_ < looks_until_ && only_in_->is_watching(); }

  void await_uploads(std::string_view verb) {
    if (looked_at_ >= kMostLookedAt || !only_in_->is_watching() || !session_.window().is_open()) return;
    const bool launches = launches_kernel(verb) || launches_graph(verb);
    if (launches && ++launches_ > kMostSetUpLaunches) {
      looks_until_ = 0;
    } else if (launches || verb.starts_with("Memcpy") || verb.starts_with("Malloc") || verb.starts_with("MemMap")) {
      looks_until_ = looked_at_ + kOperatorsAfterCopy;
      follow_operators();
    }
  }

  // PyTorch changes its list under a lock, and an operator keeps the callbacks that it began with, so any thread may
  // add or remove one while others run.
  void follow_operators() {
    if (operator_callback_ != 0) return;
    const TorchLibrary& torch = process_->library;
    const std::uint64_t handle =
        torch.add_callback(TorchLibrary::Scope::kOperators, on_operator_start, on_operator_end);
    if (std::uint64_t none = 0; !operator_callback_.compare_exchange_strong(none, handle))
      torch.remove_callback(handle);
  }

  // Runs `work` unless this is a forked child, or recording has ended.
  template <typename Work>
  static void with_watch(Work work) {
    TorchWatch* watch = attached.load(std::memory_order_acquire);
    if (watch != nullptr && watch->session_.is_current() && !watch->stopped_) guarded([&] { work(*watch); });
  }

  static std::unique_ptr<TorchContext> on_operator_start(const TorchRecord* record) {
    with_watch([&](TorchWatch& watch) {
      const OwnTime::Span span(watch.own_time());
      if (watch.launches_ < kMostSetUpLaunches && is_of_model(watch.process_->library.name(record)))
        watch.launches_ = kMostSetUpLaunches;
      if (!watch.is_off()) {
        if (watch.session_.window().is_open()) watch.this_thread().start_operator(record);
      } else if (watch.awaits_uploads()) {
        ++watch.looked_at_;
        watch.this_thread().look_for_upload(record);
      }
    });
    // Here, because the collector's own thread can't know that PyTorch is not being torn down.
    if (TorchWatch& watch = *attached;
        watch.is_off() && !watch.awaits_uploads() && (watch.session_.is_current() || watch.session_.is_in_place())) {
      if (const std::uint64_t handle = watch.operator_callback_.exchange(0))
        watch.process_->library.remove_callback(handle);
    }
    return nullptr;
  }

  static void on_operator_end(const TorchRecord* record, TorchContext* /*context*/) {
    with_watch([&](TorchWatch& watch) {
      const OwnTime::Span span(watch.own_time());
      watch.this_thread().end_operator(record);
    });
  }

  // torch.profiler.record_function works as an NVTX range does, for --range too.
  static std::unique_ptr<TorchContext> on_annotation_start(const TorchRecord* record) {
    std::unique_ptr<TorchContext> context;
    with_watch([&](TorchWatch& watch) {
      const TorchLibrary& torch = watch.process_->library;
      if (torch.is_async(record)) return;
      auto annotation = std::make_unique<Annotation>();
      annotation->is_update = std::string_view(torch.name(record)).starts_with(kUpdatePrefix);
      context = std::move(annotation);
      watch.session_.ranges().push({torch.name(record), &watch.domain_});
    });
    return context;
  }

  static void on_annotation_end(const TorchRecord* /*record*/, TorchContext* context) {
    if (context == nullptr || static_cast<Annotation*>(context)->thread != pthread_self()) return;
    with_watch([&](TorchWatch& watch) {
      if (static_cast<Annotation*>(context)->is_update) watch.notice(ModelWatch::kUpdate);
      watch.session_.ranges().pop(&watch.domain_);
    });
  }

  // The blocks of a few steps would give wrong peaks, so a recording with few details has only the totals.
  static void on_block(const TorchMemory& row) {
    with_watch([&](TorchWatch& watch) {
      if (!watch.session_.window().is_open()) return;
      if (watch.only_in_ != nullptr) {
        const Int now_ns = wall_clock_ns();
        return watch.levels_.add({0, now_ns, now_ns, row.device, row.allocated_bytes, row.reserved_bytes});
      }
      const OwnTime::Span span(watch.own_time());
      watch.this_thread().add_memory(row);
      if (watch.variables_) watch.variables_->notice(row.device, row.allocated_bytes);
    });
  }

  static void on_failure(const FailedAllocation& row) {
    with_watch([&](TorchWatch& watch) {
      if (watch.session_.window().is_open()) write_failed_request(watch.session_, row);
      watch.notice(ModelWatch::kFailure);
    });
  }

  // PyTorch is nearly always loaded before CUDA starts. Otherwise a later tick finds it.
  void attach() {
    const std::string path = tried_ ? "" : stacks_.code.path_of("libtorch_cpu.so");
    if (path.empty()) return;
    tried_ = true;
    session_.output().write([](Writer& writer) { writer.property("torch", "1"); });
    try {
      process_ = std::make_unique<TorchProcess>(path, session_.output(), stacks_);
    } catch (const Error& error) {
      session_.output().note(only_in_ == nullptr ? NoteKind::kWarning : NoteKind::kRemark,
                             text("{} can't follow this PyTorch: {}. Stacks are still recorded. Use PyTorch 2.4 or "
                                  "later, or a newer Warpsight.",
                                  only_in_ == nullptr ? "--torch" : "Warpsight", error.what()));
      return;
    }
    const TorchLibrary& torch = process_->library;
    // A forked child that starts CUDA again has its parent's callbacks, and a later session those that the last left.
    TorchWatch* earlier = attached;
    if (earlier != nullptr) operator_callback_ = earlier->operator_callback_.exchange(0);
    if (only_in_ == nullptr && stacks_.python != nullptr) {
      variables_.emplace(session_, *stacks_.python, torch);
      process_->models.emplace(session_, *stacks_.python, torch, process_->modules);
    }
    attached = this;
    if (only_in_ == nullptr) follow_operators();
    if (earlier != nullptr) return;
    torch.add_callback(TorchLibrary::Scope::kAnnotations, on_annotation_start, on_annotation_end);
    hook_allocators(path, {on_block, on_failure}, !session_.is_in_place());
  }

  Session& session_;
  ProcessStacks& stacks_;
  const DetailSwitch* only_in_;  // null where every operator is recorded
  const std::string domain_ = "PyTorch";
  bool tried_ = false;
  std::unique_ptr<TorchProcess> process_;
  PerThread<TorchThread> threads_;
  LevelLog levels_;
  std::optional<VariableWatch> variables_;
  std::atomic<std::uint64_t> operator_callback_ = 0;
  std::atomic<Int> launches_ = 0, looked_at_ = 0, looks_until_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

std::unique_ptr<Extension> make_torch_watch(Session& session) {
  if ((!session.settings().torch && detail_switch() == nullptr) || process_stacks() == nullptr) return nullptr;
  return std::make_unique<TorchWatch>(session, *process_stacks());
}

}  // namespace warpsight
