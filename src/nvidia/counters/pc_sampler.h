// CUPTI's PC sampling, held on a context and started around chosen launches.
#pragma once

#include <map>
#include <memory>

#include "base/int.h"
#include "nvidia/counters/profiler_api.h"

namespace warpsight::counting {

struct StallSample {
  std::uint64_t cubin_crc = 0;
  std::string function;  // mangled
  Int offset = 0;
  std::string reason;  // as in long_scoreboard
  Int samples = 0;
};

// It gives nothing unless kernels are being traced, nor once the range profiler has been used in the context.
class PcSampler {
 public:
  // Each multiprocessor gives a sample every 2^`period_power` cycles.
  PcSampler(const ProfilerApi& api, CUcontext context, unsigned period_power);

  void start();
  // Only once the sampled work has finished.
  std::vector<StallSample> stop();
  // Whether the last stop() lacked samples, because the hardware's buffer was full or it dropped most of them.
  bool has_overflowed() const { return has_overflowed_; }

 private:
  // CUPTI fills one of these as it goes, and copies from it into another on request.
  struct Buffer {
    void allocate(size_t reasons);

    CUpti_PCSamplingData data{};
    std::vector<CUpti_PCSamplingPCData> places;
    std::vector<CUpti_PCSamplingStallReason> stalls;
  };

  std::vector<std::uint32_t> list_reasons();
  void configure(std::vector<std::uint32_t>& reasons, unsigned period_power);

  const ProfilerApi& api_;
  std::map<std::uint32_t, std::string> reason_names_;
  std::vector<std::uint32_t> reasons_;
  bool has_overflowed_ = false;
  Buffer filled_;
  Buffer taken_;
  std::shared_ptr<CUctx_st> context_;  // disables sampling; last, so that the buffers outlive it
};

}  // namespace warpsight::counting
