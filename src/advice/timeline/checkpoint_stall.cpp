// checkpoint-stall: training stops while the model's state is copied to the host and written out.
#include <set>

#include "advice/timeline/host_turns.h"
#include "advice/timeline/sites.h"

namespace warpsight {
namespace {

// A model's state is many tensors, of at least these sizes: weights, biases and a head. A batch's results are few.
constexpr size_t kFewestTensors = 8, kFewestSizes = 3;

// Most offloaded data goes back up before more comes down. One upload of a tensor's size may be a batch, by chance.
bool is_offloaded(const Slice& slice, std::span<const Index> downloads) {
  std::multiset<Int> sizes;
  Int down_bytes = 0, up_bytes = 0;
  for (const Index index : downloads) {
    if (!is_large(slice.work[index], WorkKind::kDownload)) continue;
    sizes.insert(slice.work[index].size);
    accumulate(down_bytes, slice.work[index].size);
  }
  for (const GpuWork& work : std::span(slice.work).subspan(downloads.back() + 1)) {
    if (is_large(work, WorkKind::kDownload)) break;
    if (work.kind == WorkKind::kUpload && !sizes.extract(work.size).empty()) accumulate(up_bytes, work.size);
  }
  return up_bytes >= down_bytes / 2;
}

// A save can come so seldom that no step with detail holds one. So it is known by its downloads as well as by its
// stack.
class CheckpointStall : public Detector {
 public:
  explicit CheckpointStall(const WorkCosts& costs) : costs_(costs) {}

  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    const Int before = saves_;
    std::vector<Index> downloads;
    for (Index index = 0; index < std::ssize(slice.work); ++index) {
      const GpuWork& work = slice.work[index];
      if (work.kind == WorkKind::kDownload && work.call != kNoIndex) downloads.push_back(index);
      const bool is_upload = is_large(work, WorkKind::kUpload);
      if (!is_upload && !costs_[index].multiplies_matrices() && index + 1 < std::ssize(slice.work)) continue;
      study_save(trace, slice, downloads, plan);
      downloads.clear();
    }
    return saves_ > before;
  }

  // Every program saves once, at its end.
  bool holds(const Setting& setting) const override {
    return saves_ > 1 && (named_ > 0 || setting.program.activity == Activity::kTrains);
  }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = named_ > 0 ? "The GPU waits while a checkpoint is saved"
                                        : "The GPU waits while the model's state is copied to the host",
                    .removes_waits = true};
    finding.evidence = text(
        "The host downloads {} in {} and works on them, with no step under way: {}, of {} on average, {}. The saving "
        "is "
        "for doing that seldom.",
        show_bytes(bytes_ / saves_), counted(tensors_ / saves_, "tensor"), setting.rate(saves_, "stall"),
        show_ns(sites_.total_ns() / saves_), setting.share(sites_.total_ns()));
    finding.fix =
        "Save a checkpoint less often, such as every ten minutes, or write it in another thread, as "
        "torch.distributed.checkpoint.async_save does.";
    if (named_ == 0)
      finding.fix +=
          " If this is a moving average or a best copy of the weights, keep it on the GPU. If it is a log, write it "
          "less often.";
    finding.figures = {{"occurrences", saves_}, {"bytes", bytes_}, {"host_ns", sites_.total_ns()}};
    sites_.locate(setting, finding);
    return finding;
  }

 private:
  bool is_in_save(const Trace& trace, Int stack) {
    const auto [entry, added] = stacks_.try_emplace(stack, false);
    for (int depth = 0; added && !entry->second && known(stack) && depth < kDeepestFrame; ++depth) {
      const auto frame = trace.lookup<Frame>(stack);
      entry->second = saves_checkpoint(trace.string(frame.file)) || saves_checkpoint(trace.string(frame.function));
      stack = frame.caller;
    }
    return entry->second;
  }

  void study_save(const Trace& trace, const Slice& slice, std::span<const Index> downloads, Plan& plan) {
    const auto is_tensor = [&](Index index) { return is_large(slice.work[index], WorkKind::kDownload); };
    // The loss may be read before the save begins.
    downloads = {std::ranges::find_if(downloads, is_tensor), downloads.end()};
    if (downloads.empty()) return;
    std::set<Int> sizes;
    Int bytes = 0;
    Index placed = slice.work[downloads[0]].call;
    for (const Index index : downloads) {
      const GpuWork& copy = slice.work[index];
      sizes.insert(copy.size);
      accumulate(bytes, copy.size);
      if (!known(slice.calls[placed].stack)) placed = copy.call;
    }
    const bool is_named = is_in_save(trace, slice.calls[placed].stack);
    const bool is_state = downloads.size() >= kFewestTensors && sizes.size() >= kFewestSizes &&
                          std::ranges::count_if(downloads, is_tensor) >= std::ssize(downloads) / kLargePart;
    const Index first = slice.work[downloads[0]].call, last = slice.work[downloads.back()].call;
    if (last < first || (!is_named && (!is_state || is_offloaded(slice, downloads)))) return;
    // Writing the file follows the last download. It can look like the wait for the next batch, which it outlasts.
    const Index next = next_start(slice, last);
    remove_turn(slice, {first, std::max(last, next - 1)}, plan);
    if (const GapKind gap = slice.calls[next].gap; gap == GapKind::kHostWork || (is_named && gap == GapKind::kInput))
      plan.call(next).gap_ns = 0;
    const Window stall{slice.work[downloads[0]].start_ns,
                       std::max(slice.calls[next].start_ns, slice.calls[last].end_ns)};
    sites_.add_call(slice, placed, std::max<Int>(stall.to_ns - stall.from_ns, 0), stall);
    ++saves_;
    named_ += is_named ? 1 : 0;
    tensors_ += std::ssize(downloads);
    accumulate(bytes_, bytes);
  }

  // Libraries save from a few calls below the function that says so.
  static constexpr int kDeepestFrame = 32;
  // Each weight has a bias, and a normalisation and an optimizer add a few more small tensors.
  static constexpr Int kLargePart = 8;

  const WorkCosts& costs_;
  std::unordered_map<Int, bool> stacks_;
  Sites sites_;
  Int saves_ = 0, named_ = 0, tensors_ = 0, bytes_ = 0;
};

}  // namespace

Rule checkpoint_stall_rule() { return timeline_rule<CheckpointStall>("checkpoint-stall", Need::kIdleTime); }

}  // namespace warpsight
