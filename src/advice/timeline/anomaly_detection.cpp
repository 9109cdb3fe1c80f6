// anomaly-detection: autograd checks each gradient for NaN, and keeps a Python traceback for each operator.
#include "advice/timeline/sites.h"
#include "model/graph/median.h"

namespace warpsight {
namespace {

// Formatting one traceback takes well under this, and one launch can follow a few operators.
constexpr Int kLongestTracebacksNs = 3 * kMillisecond;

class AnomalyDetection : public Detector {
 public:
  explicit AnomalyDetection(const WorkCosts& costs) : costs_(costs) {}

  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    if (std::ranges::none_of(slice.calls, [&](auto& call) { return role_of(trace, call.ranges) == kProof; }))
      return false;
    // The backward pass keeps no tracebacks, so it shows how long this host takes from one launch to the next.
    std::vector<Int> gaps_ns;
    for (Index index = 0; index < std::ssize(slice.calls); ++index) {
      const HostCall& call = slice.calls[index];
      const Role role = role_of(trace, call.ranges);
      if (role == kBackward && call.work != kNoIndex) gaps_ns.push_back(plan.calls()[index].gap_ns);
      if (role != kCheck && role != kProof) continue;
      plan.remove(slice, index);
      if (call.gap == GapKind::kDispatch) plan.call(index).gap_ns = 0;
      checks_ += call.kind == ApiClass::kSync ? 1 : 0;
      sites_.add_call(slice, index, call.end_ns - call.gap_start_ns, {call.gap_start_ns, call.end_ns});
    }
    drop_tracebacks(trace, slice, median_or(gaps_ns, kForever), plan);
    return true;
  }

  bool holds(const Setting& setting) const override { return checks_ > 1 && setting.recurs(checks_); }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = "Autograd's anomaly detection is on", .changes_results = false, .removes_waits = true};
    finding.evidence = text(
        "The backward pass checks a gradient for NaN and waits for the answer: {}, taking {}. Keeping a traceback for "
        "each forward operator takes about {}.",
        setting.rate(checks_, "time"), setting.share(sites_.total_ns()), setting.share(tracebacks_ns_));
    finding.fix =
        "Turn anomaly detection off, since it is only for debugging. Remove torch.autograd.set_detect_anomaly(True), "
        "`with torch.autograd.detect_anomaly()`, or `detect_anomaly=True` from Lightning's Trainer.";
    finding.figures = {{"occurrences", checks_}, {"host_ns", sites_.total_ns()}, {"traceback_ns", tracebacks_ns_}};
    sites_.locate(setting, finding);
    return finding;
  }

 private:
  // A backward function of the user's may call isnan() or item() too, but inside its own range.
  enum Role : std::uint8_t { kUnseen, kOther, kBackward, kCheck, kProof };

  Role role_of(const Trace& trace, PathId path) {
    if (path == kNoRange) return kOther;
    if (path >= roles_.size()) roles_.resize(path + 1, kUnseen);
    if (roles_[path] != kUnseen) return roles_[path];
    const PathNode& range = costs_.paths()[path];
    const std::string& name = trace.string(range.name);
    Role role = role_of(trace, range.parent);
    if (role == kOther && runs_backward_node(name)) {
      role = kBackward;
    } else if (role == kBackward && checks_gradient(name) &&
               runs_backward_node(trace.string(costs_.paths()[range.parent].name))) {
      role = is_only_for_anomalies(name) ? kProof : kCheck;
    }
    return roles_[path] = role;
  }

  void drop_tracebacks(const Trace& trace, const Slice& slice, Int usual_ns, Plan& plan) {
    for (size_t index = 0; index < slice.calls.size(); ++index) {
      const HostCall& call = slice.calls[index];
      const bool is_in_operator = costs_.paths()[call.ranges].kind == RangeKind::kOperator;
      if (!is_in_operator || role_of(trace, call.ranges) != kOther || call.work == kNoIndex ||
          costs_[call.work].kind == KernelClass::kOptimizer ||
          (call.gap != GapKind::kDispatch && call.gap != GapKind::kHostWork))
        continue;
      Int& gap_ns = plan.call(index).gap_ns;
      const Int traceback_ns = std::clamp<Int>(gap_ns - usual_ns, 0, kLongestTracebacksNs);
      gap_ns -= traceback_ns;
      accumulate(tracebacks_ns_, traceback_ns);
    }
  }

  const WorkCosts& costs_;
  std::vector<Role> roles_;  // by path
  Sites sites_;
  Int checks_ = 0, tracebacks_ns_ = 0;
};

}  // namespace

Rule anomaly_detection_rule() { return timeline_rule<AnomalyDetection>("anomaly-detection", Need::kIdleTime); }

}  // namespace warpsight
