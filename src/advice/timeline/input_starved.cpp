// input-starved: the GPU waits while the host produces the next input.
#include "advice/timeline/long_gaps.h"

namespace warpsight {
namespace {

class InputStarved : public Detector {
 public:
  bool study(const Trace& /*trace*/, const Slice& slice, Plan& plan) override {
    return gaps_.remove(slice, GapKind::kInput, plan);
  }

  std::optional<Finding> report(const Setting& setting) const override {
    if (!setting.recurs(gaps_.count())) return {};
    Finding finding{"input-starved", "The GPU waits for its input"};
    finding.evidence =
        text("The host launches nothing while it loads data or prepares an upload: {}, typically {}, {}.",
             setting.rate(gaps_.count(), "wait"), show_ns(gaps_.typical_ns()), setting.share(gaps_.total_ns()));
    finding.fix = fix(setting);
    gaps_.locate(setting, finding);
    return finding;
  }

 private:
  static const char* fix(const Setting& setting) {
    if (setting.program.generates_tokens) {
      return "These waits come before each prompt. If requests were queued, tokenise the next on another thread, or "
             "batch them. If not, the server is idle and there is nothing to fix.";
    }
    if (setting.is_pytorch()) {
      return "Prepare batches while the GPU works: give the DataLoader more num_workers, with persistent_workers=True "
             "and pin_memory=True. If the workers are all busy, cache the decoded data or move the preprocessing to "
             "the GPU.";
    }
    if (setting.is_jax()) {
      return "Prepare batches in other threads or processes, and jax.device_put the next one while the GPU works on "
             "this one.";
    }
    return "Read and prepare the next input on another thread, into a second pinned buffer, while the GPU works on "
           "this one.";
  }

  LongGaps gaps_;
};

}  // namespace

std::unique_ptr<Detector> detect_input_starved() { return std::make_unique<InputStarved>(); }

}  // namespace warpsight
