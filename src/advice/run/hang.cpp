// hang: GPU work that had been waiting to finish for a long time when the trace ended.
#include <algorithm>
#include <set>

#include "advice/place.h"
#include "advice/run/run_findings.h"
#include "analysis/stuck_collective.h"
#include "analysis/suspects.h"
#include "base/kernel_name.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/kernel_classes.h"

namespace warpsight {
namespace {

// Any recording that is cut off leaves some work unfinished, for up to a few of its flushes.
constexpr Int kShortestHangNs = kSecond;
// A kernel may simply be long: it has to take this many times the longest that it took when it finished.
constexpr Int kTimesUsual = 3;
constexpr size_t kMostListed = 8;

struct Hang {
  StreamEnd end;
  std::vector<Suspect> suspects;  // empty where CUPTI itself said which operation it is
  std::vector<std::string> resting;

  const std::string& stuck() const { return suspects.empty() ? end.unfinished : suspects[0].name; }
};

Int longest_run_ns(const Trace& trace, const std::string& name) {
  Int longest_ns = 0;
  trace.each<Kernel>([&](const Kernel& kernel) {
    if (duration_ns(kernel) > longest_ns && trace.string(kernel.name) == name) longest_ns = duration_ns(kernel);
  });
  return longest_ns;
}

// The processes that use a GPU and have nothing unfinished on it.
std::vector<std::string> resting(const Trace& trace, const std::vector<StreamEnd>& ends) {
  std::set<Int> seen;
  std::vector<std::string> labels;
  for (const StreamEnd& end : ends) {
    if (seen.insert(end.process).second && end.pending == 0) labels.push_back(trace.processes()[end.process].label());
  }
  labels.resize(std::min(labels.size(), kMostListed));
  return labels;
}

std::optional<Hang> test(const RunFacts& facts) {
  // Work behind a fault is not waiting. Other ranks may well be, for the one that faulted.
  std::vector<StreamEnd> ends = facts.ends;
  std::erase_if(ends, [&](const StreamEnd& end) { return facts.faults.contains(end.process); });
  if (ends.empty() || ends[0].waiting_ns < kShortestHangNs) return {};
  Hang hang{ends[0], {}, resting(facts.trace, ends)};
  if (!hang.end.is_certain) hang.suspects = suspects(facts.trace, hang.end.process, kForever);
  if (hang.end.waiting_ns / kTimesUsual < longest_run_ns(facts.trace, hang.stuck())) return {};
  return hang;
}

std::string evidence_of(const Hang& hang, const std::string& process) {
  const StreamEnd& end = hang.end;
  if (hang.suspects.size() == 1) return text("It is the only kernel of {} that may be unfinished.", process);
  if (!hang.suspects.empty()) {
    return text(
        "In {}, a call that waits for the GPU, such as a copy or cudaFree, kept CUPTI from saying which had finished. "
        "Latest first, they are: {}.",
        process, list_of(hang.suspects));
  }
  return text("It is the first unfinished operation on stream {} of {}, with {} queued behind it. {}", end.stream,
              process, show_count(end.pending - 1),
              end.finished.empty() ? "Nothing had finished there."
                                   : text("The last to finish there was {}.", short_name(end.finished)));
}

Finding word(const Hang& hang, const Trace& trace, CodePlaces& places) {
  const StreamEnd& end = hang.end;
  const bool is_known = hang.suspects.size() <= 1;
  const std::string name = is_known ? short_name(hang.stuck()) : list_of(hang.suspects);
  Finding finding{
      .title = text("{} had not finished after {}", is_known ? name : text("One of {} kernels", hang.suspects.size()),
                    show_ns(end.waiting_ns)),
      .recoverable_ns = end.waiting_ns,
      .evidence = evidence_of(hang, trace.processes()[end.process].label()),
      .where = name};
  if (!hang.resting.empty()) finding.evidence += text(" Nothing is unfinished in {}.", join(hang.resting, ", "));
  if (is_known) {
    const Int stack =
        hang.suspects.empty() ? end.stack : call_of(trace, end.process, hang.suspects[0].correlation).stack;
    place_at_launch(trace, places.of(stack), finding);
  }
  finding.fix =
      KernelClasses(trace.reader()).catalog().is_communication(hang.stuck())
          ? "A collective ends only when every rank has joined it. Look at a rank with nothing unfinished, or with a "
            "different operation: it has taken another branch, run out of data or failed."
          : "Check the kernel's loops and barriers, and any flag or event that its stream waits for. cuda-gdb can "
            "attach to the process and show where its threads are.";
  if (end.is_block) finding.fix = "Record with `--graphs nodes` to learn which of the graph's kernels it is.";
  finding.figures = {{"waiting_ns", static_cast<double>(end.waiting_ns)}};
  finding.start_ns = end.since_ns;
  finding.end_ns = end.since_ns + end.waiting_ns;
  finding.process = end.process;
  finding.share = std::min(1.0, static_cast<double>(end.waiting_ns) /
                                    static_cast<double>(std::max<Int>(trace.end_ns() - trace.origin_ns(), 1)));
  return finding;
}

std::string call_named(const Trace& trace, const Collective& call) {
  return trace.string(call.operation) + (known(call.bytes) ? text(" of {} bytes", show_count(call.bytes)) : "");
}

void blame_ranks(const Trace& trace, const StuckCollective& stuck, Finding& finding) {
  std::vector<std::string> calls;
  for (const auto& [call, ranks] : std::span(stuck.sides).first(std::min(stuck.sides.size(), kMostListed)))
    calls.push_back(text("{} on {}", call_named(trace, call), ranks_named(ranks)));
  const std::string which =
      stuck.calls_before == 0 ? "The call" : text("{} earlier, the call", counted(stuck.calls_before, "collective"));
  if (stuck.sides.size() > 1) {
    const StuckCollective::Side& odd = stuck.sides[1];
    const bool is_size = odd.call.operation == stuck.sides[0].call.operation;
    const bool is_tie = odd.ranks.size() == stuck.sides[0].ranks.size();
    finding.title +=
        text(": {} differs {} {}{}", is_size ? "its size" : "the order of collectives", is_tie ? "between" : "on",
             is_tie ? ranks_named(stuck.sides[0].ranks) + " and " : "", ranks_named(odd.ranks));
    finding.evidence += text(" {} is {}.", which, join(calls, ", but "));
    finding.fix = text("{} TORCH_DISTRIBUTED_DEBUG=DETAIL makes PyTorch check each collective before it runs.",
                       is_size ? "Every rank must pass the same number of elements of the same type. Look for a shape "
                                 "that depends on the data, such as a last batch, and pad it."
                               : "Every rank must make the same collectives in the same order. Look for one under a "
                                 "condition on the rank or the data, such as logging or an unused parameter.");
  } else if (!stuck.absent.empty()) {
    finding.title +=
        text(": {} {} not joined it", ranks_named(stuck.absent), stuck.absent.size() == 1 ? "has" : "have");
    finding.evidence += text(" {} is {}.", which, calls[0]);
    finding.fix = text(
        "See with `summary --rank {}` what that rank did last. It has taken another branch, run out of "
        "data, or failed.",
        stuck.absent[0]);
    if (stuck.elsewhere.empty()) return;
    const auto& [rank, call] = stuck.elsewhere[0];
    finding.evidence += text(" Rank {} waits on another communicator, in {}.", rank, call_named(trace, call));
    finding.fix =
        "Ranks must use their communicators in the same order, or each waits for the other. If that one "
        "lacks a rank too, begin with the rank that has nothing unfinished.";
  }
}

std::vector<Finding> find(const RunFacts& facts) {
  const std::optional<Hang> hang = test(facts);
  if (!hang) return {};
  Finding finding = word(*hang, facts.trace, facts.places);
  if (const auto stuck = stuck_collective(facts.trace, facts.ends, hang->end); stuck && hang->suspects.empty())
    blame_ranks(facts.trace, *stuck, finding);
  return {finding};
}

}  // namespace

Rule hang_rule() { return {"hang", Impact::kFailure, Need::kGpuWork, RunTest{find}}; }

}  // namespace warpsight
