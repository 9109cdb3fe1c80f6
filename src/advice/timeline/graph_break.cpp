// graph-break: torch.compile ends a graph in mid-function, and the GPU waits while Python gets to the next one.
#include <algorithm>
#include <unordered_map>

#include "advice/explanation.h"
#include "advice/timeline/detector.h"
#include "base/file.h"
#include "format/compiler_rows.h"
#include "trace/code_owner.h"

namespace warpsight {
namespace {

constexpr size_t kBreaksNamed = 5;

struct Break {
  std::string file, function, reason;
  Int line = kUnknown;
  Int count = 0, idle_ns = 0;
  Window moment;
  Int process = kUnknown, device = kUnknown;

  std::string label() const { return text("{}:{} in {}", file_name(file), line, function); }
  std::string with_cost() const {
    return text("{} ({}{})", label(), reason,
                count > 0 ? text("; the GPU idles for {} each time", show_ns(idle_ns / count)) : "");
  }
};

// Where a call was made, by its stack.
struct Caller {
  bool is_compiled = false;   // somewhere under torch.compile
  bool is_resumed = false;    // in the rest of a function, after a break
  StringId graph = kUnknown;  // the generated file that made it
};

class GraphBreaks : public Detector {
 public:
  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    if (!std::exchange(is_read_, true)) read_breaks(trace, breaks_, &ends_);
    if (ends_.empty()) return false;
    const Int before = count_;
    // For each thread, its last call from a graph, and the last break that it passed.
    std::map<Int, Index> latest;
    std::map<Int, Break*> passed;
    for (Index index = 0; index < static_cast<Index>(slice.calls.size()); ++index) {
      const HostCall& call = slice.calls[index];
      const Caller caller = caller_of(trace, slice, call);
      if (!caller.is_compiled || call.gap == GapKind::kCompiling) latest.erase(call.thread);
      if (!known(caller.graph) || call.work == kNoIndex) continue;
      const Index last = std::exchange(latest.try_emplace(call.thread, index).first->second, index);
      const StringId earlier = caller_of(trace, slice, slice.calls[last]).graph;
      if (earlier == caller.graph) continue;
      // A break in a called function also splits each of its callers, so more graphs follow it than one.
      const auto end = ends_.find(file_name(trace.string(earlier)));
      const bool is_at_break = end != ends_.end();
      if (is_at_break) passed[call.thread] = &breaks_[end->second];
      Break* at = passed[call.thread];
      if (at == nullptr || !(is_at_break || caller.is_resumed)) continue;
      mend(slice, last, index, *at, plan);
      at->count += is_at_break ? 1 : 0;
      count_ += is_at_break ? 1 : 0;
    }
    return count_ > before;
  }

  bool holds(const Setting& setting) const override { return count_ > 1 && setting.recurs(count_); }

  Finding word(const Setting& setting) const override {
    const std::vector<Break> breaks = by_cost(breaks_);
    const Break& first = breaks.front();
    Finding finding{.title = "torch.compile breaks the graph, and the GPU waits for the next one"};
    finding.evidence = text("The program passes {}: {}. The gain leaves out what fusing across them would save.",
                            setting.rate(count_, "graph break"), listed(breaks));
    finding.fix =
        "Keep tensors' values out of Python inside the compiled function: use torch.where or torch.cond for `if`, and "
        "move .item(), print and NumPy outside it. With fullgraph=True, torch.compile explains each break.";
    Int idle_ns = 0;
    for (const Break& each : breaks) accumulate(idle_ns, each.idle_ns);
    finding.figures = {{"occurrences", count_}, {"places", breaks.size()}, {"idle_ns", idle_ns}};
    finding.where = first.label();
    std::tie(finding.file, finding.line, finding.process, finding.device) =
        std::tie(first.file, first.line, first.process, first.device);
    std::tie(finding.start_ns, finding.end_ns) = std::tie(first.moment.from_ns, first.moment.to_ns);
    return finding;
  }

  std::string remark(const Setting& setting, const Finding* ranked) const override {
    if (ranked != nullptr && ranked->share >= ExplainOptions().least_share) return "";
    std::vector<Break> breaks = breaks_;
    if (!is_read_) read_breaks(setting.trace, breaks, nullptr);
    return breaks.empty() ? "" : text("torch.compile breaks its graph at {}.", listed(by_cost(breaks)));
  }

 private:
  using Ends = std::map<std::string, size_t, std::less<>>;

  // A break in a called function is met again in each of its callers, and the first has the best words for it.
  static void read_breaks(const Trace& trace, std::vector<Break>& breaks, Ends* ends) {
    std::map<std::pair<StringId, Int>, size_t> places;
    trace.each<GraphBreak>([&](const GraphBreak& row) {
      if (!known(row.file) || !known(row.line)) return;
      const auto [place, is_new] = places.try_emplace({row.file, row.line}, breaks.size());
      if (is_new)
        breaks.push_back({trace.string(row.file), trace.string(row.function), trace.string(row.reason), row.line});
      if (ends != nullptr && known(row.generated_file))
        ends->try_emplace(trace.string(row.generated_file), place->second);
    });
  }

  static std::vector<Break> by_cost(std::vector<Break> breaks) {
    std::ranges::stable_sort(breaks, std::greater(), &Break::idle_ns);
    return breaks;
  }

  static std::string listed(const std::vector<Break>& breaks) {
    std::vector<std::string> parts;
    for (const Break& each : std::span(breaks).first(std::min(breaks.size(), kBreaksNamed)))
      parts.push_back(each.with_cost());
    if (breaks.size() > kBreaksNamed)
      parts.push_back(text("and {} more in the SQL table graph_breaks", breaks.size() - kBreaksNamed));
    return join(parts, ", ");
  }

  // A CUDA graph's nodes have the stacks of their capture.
  Caller caller_of(const Trace& trace, const Slice& slice, const HostCall& call) {
    const Int stack =
        call.kind == ApiClass::kGraphLaunch && call.work != kNoIndex ? slice.work[call.work].stack : call.stack;
    const auto [found, is_new] = callers_.try_emplace(stack);
    Caller& caller = found->second;
    for (Int id = stack; is_new && known(id);) {
      const auto frame = trace.lookup<Frame>(id);
      const std::string& file = trace.string(frame.file);
      // The outermost is the graph's. A kernel's own file can lie within it.
      if (is_from_inductor(file)) caller.graph = frame.file;
      caller.is_resumed |= contains(trace.string(frame.function), "torch_dynamo_resume_in_");
      caller.is_compiled |= file.ends_with("/_dynamo/eval_frame.py");
      id = frame.caller < id ? frame.caller : kUnknown;
    }
    return caller;
  }

  // In one graph, nothing would be read back or awaited, and each launch would follow the last at once.
  void mend(const Slice& slice, Index last, Index next, Break& at, Plan& plan) {
    const Int usual_gap_ns = std::min(plan.calls()[last].gap_ns, kUsualGapNs);
    for (Index index = last + 1; index <= next; ++index) {
      const HostCall& call = slice.calls[index];
      if (call.thread != slice.calls[next].thread) continue;
      const GpuWork* work = call.work == kNoIndex ? nullptr : &slice.work[call.work];
      const bool is_read = work != nullptr && work->kind == WorkKind::kDownload && work->size <= kSmallCopyBytes;
      const bool goes = is_read || call.kind == ApiClass::kSync;
      if (goes) plan.remove(slice, index);
      if (goes) plan.call(index).waits = false;
      // Longer work on the host stays, wherever it is moved.
      if (call.gap == GapKind::kDispatch)
        plan.call(index).gap_ns = std::min(plan.call(index).gap_ns, goes ? 0 : usual_gap_ns);
    }
    const Index from = slice.calls[last].work, to = slice.calls[next].work;
    Int busy_until_ns = slice.work[from].end_ns;
    for (Index index = from + 1; index <= to; ++index) {
      accumulate(at.idle_ns, std::max<Int>(slice.work[index].start_ns - busy_until_ns, 0));
      busy_until_ns = std::max(busy_until_ns, slice.work[index].end_ns);
    }
    at.moment = {slice.calls[last].start_ns, slice.work[to].end_ns};
    at.process = slice.process;
    at.device = slice.work[to].device;
  }

  // Between two launches of one graph.
  static constexpr Int kUsualGapNs = 20 * kMicrosecond;

  bool is_read_ = false;
  std::vector<Break> breaks_;
  Ends ends_;  // by the name of the generated file of the graph that ends there
  std::unordered_map<Int, Caller> callers_;
  Int count_ = 0;
};

}  // namespace

Rule graph_break_rule() { return timeline_rule<GraphBreaks>("graph-break", Need::kIdleTime); }

}  // namespace warpsight
