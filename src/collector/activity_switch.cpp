#include "collector/activity_switch.h"

#include <chrono>
#include <optional>
#include <thread>
#include <utility>

namespace warpsight {

ActivitySwitch::ActivitySwitch(const Cupti& cupti, const ApiFunctions& functions, CallGates& gates, bool all_api_calls,
                               bool is_late)
    : cupti_(cupti),
      functions_(functions),
      gates_(gates),
      one_by_one_(!all_api_calls && cupti.enable_runtime_api != nullptr && cupti.enable_driver_api != nullptr),
      is_late_(is_late) {}

void ActivitySwitch::set(bool on) {
  is_wanted_ = on;
  settle();
}

void ActivitySwitch::settle() {
  const auto is_due = [this] { return !has_left_ && on_ != (is_wanted_ && !retired_); };
  while (is_due()) {
    const bool on = !on_;
    const CallGates::Shut contexts(gates_, CallGates::kContexts);
    std::optional<CallGates::Shut> graphs;
    if (!contexts || (!on && !graphs.emplace(gates_, CallGates::kGraphs))) return;
    const std::lock_guard lock(mutex_);
    if (on == on_ || !is_due()) continue;
    on_ = on;
    apply(on);
    has_traced_ |= on;
    if (!on && std::exchange(has_traced_context_, false) && !retired_) refresh_contexts();
  }
}

void ActivitySwitch::meet_context() {
  const std::lock_guard lock(mutex_);
  has_traced_context_ |= on_;
}

// A context that was made under tracing keeps its graph nodes half again as slow, until CUPTI next enables a kind that
// makes it look at all contexts. Each one tried slows launches for good, and this one least.
void ActivitySwitch::refresh_contexts() {
  cupti_.enable(CUPTI_ACTIVITY_KIND_RUNTIME);
  cupti_.disable(CUPTI_ACTIVITY_KIND_RUNTIME);
}

void ActivitySwitch::pause_kernels(bool paused) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(kernels_paused_, paused) == paused || !on_) return;
  cupti_.check((paused ? cupti_.disable : cupti_.enable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "cuptiActivityEnable");
}

void ActivitySwitch::retire() {
  retired_ = true;
  settle();
}

void ActivitySwitch::leave() {
  constexpr int kMostTries = 40;
  for (int tries = 0; on_ && tries < kMostTries; ++tries) {
    settle();
    if (on_) std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
  const std::lock_guard lock(mutex_);
  has_left_ = true;
  // An older one could deadlock.
  if (cupti_.version >= kCupti13Update1 && on_.exchange(false)) apply(false);
}

void ActivitySwitch::apply(bool on) {
  const auto turn = on ? cupti_.enable : cupti_.disable;
  for (const auto kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET}) {
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernels_paused_) continue;
    const CUptiResult result = turn(kind);
    // PC sampling is enabled, and whoever disables it resumes kernels.
    if (on && result == CUPTI_ERROR_NOT_COMPATIBLE && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && has_traced_) {
      kernels_paused_ = true;
    } else if (on) {
      cupti_.check(result, "cuptiActivityEnable");
    }
  }
  // A platform that lacks one of these still gives a timeline.
  for (const auto kind : {CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_OVERHEAD}) turn(kind);
  if (has_peers_) turn(CUPTI_ACTIVITY_KIND_MEMCPY2);
  if (one_by_one_ && !is_late_) {
    is_late_ = !on;
    return turn_api_calls(true, on);
  }
  turn(CUPTI_ACTIVITY_KIND_RUNTIME);
  turn(CUPTI_ACTIVITY_KIND_DRIVER);
  // Once CUDA has started, CUPTI accepts calls one by one and then records none. Taking away the others does work.
  if (one_by_one_ && on) turn_api_calls(false, false);
}

void ActivitySwitch::turn_api_calls(bool those_that_matter, bool on) {
  for (const auto& [functions, turn] : {std::pair(&functions_.runtime, cupti_.enable_runtime_api),
                                        std::pair(&functions_.driver, cupti_.enable_driver_api)}) {
    for (CUpti_CallbackId id = 0; id < functions->size(); ++id) {
      const ApiFunction& function = (*functions)[id];
      if (!function.name.empty() && function.matters == those_that_matter) turn(id, on ? 1 : 0);
    }
  }
}

// These stay on between capture windows: once a context exists, CUPTI can't turn them on again.
CUptiResult ActivitySwitch::add_migrations() {
  const std::lock_guard lock(mutex_);
  if (retired_ || has_migrations_) return CUPTI_SUCCESS;
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT}) {
    counters.push_back(
        {.scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, .kind = kind, .enable = 1});
  }
  CUptiResult result = cupti_.configure_migrations(counters.data(), counters.size());
  if (result == CUPTI_SUCCESS) result = cupti_.enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  has_migrations_ = result == CUPTI_SUCCESS;
  return result;
}

void ActivitySwitch::add_peer_copies() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(has_peers_, true) && on_) cupti_.enable(CUPTI_ACTIVITY_KIND_MEMCPY2);
}

void ActivitySwitch::remove_migrations() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(has_migrations_, false)) cupti_.disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

}  // namespace warpsight
