#include "nvidia/counters/pass_session.h"

#include <algorithm>
#include <utility>

#include "nvidia/counters/range_profiler.h"

namespace warpsight::counting {

PassSession::PassSession(const ProfilerApi& api, const Chip& chip, CUcontext context, const CounterConfig& all,
                         size_t most_kernels)
    : api_(api), chip_(chip), context_(context), most_kernels_(most_kernels) {
  blank_ = blank_data(api, enable_range_profiler(api, context).get(), all, most_kernels);
  data_ = blank_;
  scratch_.resize(api.session_scratch_size({.counterDataImageSize = data_.size(), .pCounterDataImage = data_.data()})
                      .counterDataScratchBufferSize);
  clear_scratch();
  api.session_begin({.ctx = context,
                     .counterDataImageSize = data_.size(),
                     .pCounterDataImage = data_.data(),
                     .counterDataScratchBufferSize = scratch_.size(),
                     .pCounterDataScratchBuffer = scratch_.data(),
                     .range = CUPTI_AutoRange,
                     .replayMode = CUPTI_UserReplay,
                     .maxRangesPerPass = most_kernels,
                     .maxLaunchesPerPass = most_kernels});
}

PassSession::~PassSession() {
  if (pass_) {
    api_.session_end_pass.regardless({.ctx = context_});
    api_.session_unset_config.regardless({.ctx = context_});
  }
  api_.session_end.regardless({.ctx = context_});
}

void PassSession::clear_scratch() {
  api_.session_clear_scratch({.counterDataImageSize = data_.size(),
                              .pCounterDataImage = data_.data(),
                              .counterDataScratchBufferSize = scratch_.size(),
                              .pCounterDataScratchBuffer = scratch_.data()});
}

void PassSession::open_pass(SharedConfig pass) {
  pass_ = std::move(pass);
  kernels_ = 0;
  api_.session_set_config({.ctx = context_,
                           .pConfig = pass_->image.data(),
                           .configSize = pass_->image.size(),
                           .minNestingLevel = 1,
                           .numNestingLevels = 1,
                           .targetNestingLevel = 1});
  api_.session_begin_pass({.ctx = context_});
}

void PassSession::start() {
  api_.session_start({.ctx = context_});
  ++kernels_;
}

void PassSession::stop() { api_.session_stop({.ctx = context_}); }

std::vector<std::vector<double>> PassSession::close_pass() {
  const SharedConfig pass = std::exchange(pass_, nullptr);
  if (!pass) return {};
  api_.session_end_pass({.ctx = context_});
  api_.session_flush({.ctx = context_});
  std::vector<std::vector<double>> values = values_in(api_, chip_, *pass, data_);
  std::copy(blank_.begin(), blank_.end(), data_.begin());
  clear_scratch();
  api_.session_unset_config({.ctx = context_});
  return values;
}

}  // namespace warpsight::counting
