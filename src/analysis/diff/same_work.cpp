#include "analysis/diff/same_work.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/kernel_name.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// Shares of a run's kernel time. An optimisation can replace most kernels, but leaves some as they were. Two programs
// share a library's kernels, but seldom give them the same amount of work.
constexpr double kNegligibleShare = 0.02;
constexpr double kTellingShare = 0.1;
constexpr double kNearlyAll = 0.9;
// Programs with fewer kernels than this can be rewritten whole.
constexpr size_t kManyKernels = 10;
constexpr double kFewestRepeats = 3;
// Any two programs may upload a flag or two.
constexpr double kTellingBytes = 4096;

// "sgemm" for sgemm_naive_kernel, and none for ProfilerStep.
std::set<std::string> telling_words(const std::string& name) {
  constexpr size_t kShortest = 3;
  constexpr std::string_view kCommon =
      " kernel void cuda gpu device native naive simple basic tiled shared fast slow opt optimized fused vectorized "
      "elementwise triton poi red per float half forward backward fwd bwd main run test bench compute profiler step "
      "iter iteration batch epoch loop train training frame ";
  std::set<std::string> words;
  std::string word;
  for (size_t at = 0; at <= name.size(); ++at) {
    const bool is_small = name[at] >= 'a' && name[at] <= 'z', is_capital = name[at] >= 'A' && name[at] <= 'Z';
    if (!is_small && (!is_capital || (at > 0 && name[at - 1] >= 'a'))) {
      word = lowercase(word);
      if (word.size() >= kShortest && !contains(kCommon, text(" {} ", word))) words.insert(word);
      word.clear();
    }
    if (is_small || is_capital) word += name[at];
  }
  return words;
}

// Without their namespaces, which a library's kernels all share.
bool share_a_word(const std::string& one, const std::string& other) {
  const auto words_of = [](const std::string& name) { return telling_words(name.substr(name.rfind(':') + 1)); };
  const std::set<std::string> words = words_of(one);
  return one != other &&
         std::ranges::any_of(words_of(other), [&](const std::string& word) { return words.contains(word); });
}

bool is_near(double one, double other, double tolerance = 0.02) {
  return std::fabs(one - other) <= tolerance * std::max(one, other);
}

struct Launches {
  std::string name;
  double calls = 0, amount = 0, time_ns = 0;
};

Launches launches_of(const WorkByName& all, const std::vector<std::string>& names) {
  Launches sum;
  for (const std::string& name : names) {
    const auto found = all.find(name);
    if (found == all.end()) continue;
    sum = {name, std::max(sum.calls, as_real(found->second.calls)), sum.amount + found->second.amount,
           sum.time_ns + found->second.total.value_or(RunTime()).within.value};
  }
  return sum;
}

// One kernel in two runs.
struct Row {
  Launches first, second;

  bool is_shared() const { return first.calls > 0 && second.calls > 0; }
  bool is_as_often() const { return is_shared() && is_near(first.calls, second.calls); }
  // In fewer and larger launches, or the reverse.
  bool is_batched() const {
    return is_shared() && !is_as_often() && first.amount > 0 && is_near(first.amount, second.amount);
  }
  bool is_kept() const { return is_as_often() || is_batched(); }
  bool is_as_large() const {
    return is_shared() && is_near(first.amount / first.calls, second.amount / second.calls, 0.1);
  }
};

class RunPair {
 public:
  RunPair(const RunFigures& first, const RunFigures& second, bool is_other_side, const std::vector<NamePair>& pairs,
          bool has_all_work)
      : first_(first), second_(second) {
    for (const NamePair& pair : pairs)
      add({launches_of(first.kernels, pair.before),
           launches_of(second.kernels, is_other_side ? pair.after : pair.before)});
    if (!has_all_work) return;
    // An optimisation removes and merges copies, so they count only for a program that does nothing else.
    std::set<std::string> others{kGraphLaunches};
    for (const RunFigures* run : {&first, &second}) {
      for (const auto& [name, work] : run->copies) {
        if (pairs.empty() && !run->copies.contains(kGraphLaunches)) others.insert(name);
      }
    }
    for (const std::string& name : others) add({launches_of(first.copies, {name}), launches_of(second.copies, {name})});
  }

  bool are_other_programs() const { return !first_.program.empty() && !second_.program.empty() && !is_same_program(); }

  std::string why_not_at_all() const {
    if (first_.is_timed_alone != second_.is_timed_alone ||
        (first_.is_timed_alone && first_.timing != second_.timing && contains(first_.timing, "cache") &&
         contains(second_.timing, "cache"))) {
      return text(
          "{} were timed in different ways, which alone can change a kernel's time severalfold. Record both in the "
          "same way.",
          both());
    }
    const std::string &gpus = first_.setup.at("number of GPUs"), &other_gpus = second_.setup.at("number of GPUs");
    if (gpus == other_gpus) return "";
    return text(
        "{} hold the work of different numbers of GPUs, {} and {}, so they may not be the same work. Add any rank that "
        "is missing, or compare one with --rank or --device. {}",
        both(), gpus, other_gpus, how_to_vouch());
  }

  std::string why_not_steps(bool is_vouched_for) const {
    for (const RunFigures* run : {&first_, &second_}) {
      if (run->steps.kinds.empty()) return text("No repeating step was found in {}.", run->path);
    }
    if (is_vouched_for || has_same_steps()) return "";
    return text(
        "The steps that repeat are not known to be the same work: {}. An NVTX range around each step, named with "
        "--step, would settle it.",
        step_counts());
  }

  std::string why_not_whole() const {
    if (!is_related(1)) {
      const std::string programs = are_other_programs() ? text(", {} and {},", first_.program, second_.program) : "";
      return text(
          "{} seem to be different programs{} with little work in common. Pair kernels that were renamed with "
          "--match OLD=NEW. {}",
          both(), programs, how_to_vouch());
    }
    const Row* row = other_work();
    if (row == nullptr) return "";
    const auto show = [](const Launches& own, const Launches& other) {
      return text("{} of {}", counted(as_int(own.calls), "call"), short_name(own.name.empty() ? other.name : own.name));
    };
    const bool is_replaced = !row->is_shared() && heaviest_new() != nullptr;
    const Launches& second = is_replaced ? heaviest_new()->second : row->second;
    return text(
        "{} may not have done the same work: {} against {}. Run both for the same steps, or mark each step with an "
        "NVTX range and name it with --step. {}",
        both(), show(row->first, second), show(second, row->first), how_to_vouch());
  }

 private:
  void add(const Row& row) {
    if (row.first.calls == 0 && row.second.calls == 0) return;
    rows_.push_back(row);
    first_ns_ += row.first.time_ns;
    second_ns_ += row.second.time_ns;
  }

  // Of each run's time, the smaller first.
  template <typename Test>
  std::pair<double, double> shares(Test test) const {
    double first = 0, second = 0;
    for (const Row& row : rows_) {
      if (!std::invoke(test, row)) continue;
      first += row.first.time_ns / std::max(first_ns_, 1.0);
      second += row.second.time_ns / std::max(second_ns_, 1.0);
    }
    return {std::min(first, second), std::max(first, second)};
  }

  template <typename Test>
  bool is_telling(Test test) const {
    return shares(test).second >= kTellingShare;
  }

  template <typename Weigh>
  const Row* heaviest(Weigh weigh) const {
    double all_ns = 0;
    for (const Row& row : rows_) all_ns += weigh(row);
    if (all_ns <= kNegligibleShare * std::min(first_ns_, second_ns_)) return nullptr;
    return &*std::ranges::max_element(rows_, {}, weigh);
  }

  const Row* heaviest_new() const {
    return heaviest([](const Row& row) { return row.first.calls == 0 ? row.second.time_ns : 0; });
  }

  bool is_small() const { return std::min(first_.kernels.size(), second_.kernels.size()) < kManyKernels; }
  bool is_same_program() const { return !first_.program.empty() && first_.program == second_.program; }

  bool copies_as_much(CopyKind kind, double least_bytes) const {
    const std::vector names{std::string(label(kind))};
    const double bytes = launches_of(first_.copies, names).amount;
    return bytes >= least_bytes && bytes == launches_of(second_.copies, names).amount;
  }

  // Another way to solve the same problem still takes the same input and gives the same output.
  bool has_same_transfers() const {
    return copies_as_much(CopyKind::kHostToDevice, kTellingBytes) && copies_as_much(CopyKind::kDeviceToHost, 1);
  }

  // A small program can lose all of its kernels to a fix. Where the traces do not name the programs, something else
  // must have stayed: that both have as many steps, or that the profiler numbered them, is no sign.
  bool is_rewritten() const {
    if (!is_small() || are_other_programs()) return false;
    const auto main_of = [&](Launches Row::*side) {
      const auto time_of = [&](const Row& row) { return (row.*side).time_ns; };
      return rows_.empty() ? "" : own_name((*std::ranges::max_element(rows_, {}, time_of).*side).name);
    };
    const auto range_of = [](const RunSteps& steps) { return steps.are_marked ? steps.kinds[0].range : ""; };
    const auto has_as_many = [&](const auto& entry) {
      const auto found = second_.operators.find(entry.first);
      return found != second_.operators.end() && entry.second.amount > 0 && found->second.amount == entry.second.amount;
    };
    return share_a_word(main_of(&Row::first), main_of(&Row::second)) ||
           (range_of(first_.steps) == range_of(second_.steps) && !telling_words(range_of(first_.steps)).empty()) ||
           (copies_as_much(CopyKind::kHostToDevice, kTellingBytes) && copies_as_much(CopyKind::kDeviceToHost, 0)) ||
           2 * std::ranges::count_if(first_.operators, has_as_many) > std::ssize(first_.operators);
  }

  // `length` is the second run's work for each of the first's.
  bool is_related(double length) const {
    const double alike = shares(are_other_programs() ? &Row::is_as_large : &Row::is_shared).first;
    // What a library launches for the set-up is much the same in any program, so only kernels that repeat tell.
    const double fewest = std::min(as_real(first_.steps.all), as_real(second_.steps.all));
    const auto repeats = [&](const Row& row) {
      return row.is_shared() && std::max(row.first.calls, row.second.calls) >= fewest;
    };
    const auto does_as_much = [&](const Row& row) {
      const bool is_known = row.first.amount > 0 && row.second.amount > 0;
      return repeats(row) && (is_known ? is_near(row.first.amount * length, row.second.amount)
                                       : is_near(row.first.calls * length, row.second.calls));
    };
    // Two models of one family run as many matrix products, on grids that follow the GPU and not the problem.
    const bool needs_most = are_other_programs() && !is_small();
    const bool has_most = 2 * std::ranges::count_if(rows_, does_as_much) >= std::ranges::count_if(rows_, repeats);
    return is_same_program() || has_same_transfers() || alike >= kNearlyAll || is_rewritten() ||
           (is_telling(does_as_much) && (has_most || !needs_most));
  }

  double most_steps() const { return as_real(std::max(first_.steps.all, second_.steps.all)); }

  // Kernels of the loop did as much work on both sides. Those of the set-up say nothing of how long the loop ran.
  bool has_loop() const {
    const double fewest = std::max(kFewestRepeats, kNearlyAll * most_steps());
    return is_telling(
        [&](const Row& row) { return row.is_kept() && std::max(row.first.calls, row.second.calls) >= fewest; });
  }

  // The same work in fewer steps, each with as many more launches or as much larger ones, or the reverse. A solver may
  // check its result after 11 sweeps in place of 10, or a batch may grow by a little.
  bool is_cut_otherwise() const {
    const RunSteps &one = first_.steps, &other = second_.steps;
    if (is_near(as_real(one.all), as_real(other.all)) || !has_loop()) return false;
    const double more_steps = std::log(quotient(other.all, one.all));
    const auto follows = [&](double ratio) {
      return std::fabs(std::log(ratio) - more_steps) < std::fabs(more_steps) / 2;
    };
    return follows(quotient(one.kinds[0].events, other.kinds[0].events)) ||
           is_telling([&](const Row& row) { return row.is_batched() && follows(row.second.calls / row.first.calls); });
  }

  bool has_same_steps() const {
    if (is_cut_otherwise()) return false;
    const RunSteps &one = first_.steps, &other = second_.steps;
    const double length = as_real(other.all) / as_real(one.all);
    // A fix often changes how long the warm-up is.
    if (are_as_many(one.kinds[0].steps, other.kinds[0].steps) || are_as_many(as_real(one.all), as_real(other.all))) {
      return is_related(1) || is_related(length);
    }
    // Twice the batch makes half as many steps, each longer.
    if (is_telling(&Row::is_batched)) return false;
    if (one.are_marked && other.are_marked) return is_related(length);
    // A pattern says nothing of how much work a step is, so it must be the very same.
    return one.kinds[0].events == other.kinds[0].events && shares(&Row::is_as_large).first >= kNearlyAll;
  }

  // The kernel whose number of calls suggests that the runs did different amounts of work, if any.
  const Row* other_work() const {
    const auto recounted = [&](bool only_fewer) {
      return heaviest([&](const Row& row) {
        if (!row.is_shared() || row.is_kept() || (only_fewer && row.second.calls > row.first.calls)) return 0.0;
        const Launches& more = row.first.calls > row.second.calls ? row.first : row.second;
        return more.time_ns * std::fabs(row.first.calls - row.second.calls) / more.calls;
      });
    };
    const Row* came = heaviest_new();
    // Calls that went are accounted for where a new kernel took them over.
    if (has_loop()) return came == nullptr ? recounted(true) : nullptr;
    if (const Row* row = recounted(false)) return row;
    const Row* gone = heaviest([](const Row& row) { return row.second.calls == 0 ? row.first.time_ns : 0; });
    return gone != nullptr && (came == nullptr || !is_near(gone->first.calls, came->second.calls)) ? gone : nullptr;
  }

  std::string both() const { return text("{} and {}", first_.path, second_.path); }

  std::string step_counts() const {
    const auto show = [](const StepFigures& kind) {
      return text("{} of {}", counted(as_int(kind.steps), "step"), show_ns(as_int(kind.each.within.value)));
    };
    return text("{} against {}", show(first_.steps.kinds[0]), show(second_.steps.kinds[0]));
  }

  std::string how_to_vouch() const {
    const char* whole = first_.span && second_.span ? "span" : "total";
    std::string ways = text("If the whole runs are the same work, add --by {}.", whole);
    if (!first_.steps.kinds.empty() && !second_.steps.kinds.empty())
      return text("{} If a step is ({}), add --by step.", ways, step_counts());
    return is_telling(&Row::is_shared) ? ways + " If a call is, add --by call." : ways;
  }

  const RunFigures &first_, &second_;
  std::vector<Row> rows_;
  double first_ns_ = 0, second_ns_ = 0;
};

}  // namespace

Likeness judge_likeness(const DiffSide& before, const DiffSide& after, const std::vector<NamePair>& pairs,
                        const DiffOptions& options) {
  const bool by_steps = options.measure == Measure::kStep || options.measure == Measure::kTypical;
  const bool are_named = !options.selection.ranges.empty();
  Likeness likeness;
  for (const DiffSide* side : {&after, &before}) {
    for (const RunFigures& run : side->runs) {
      const RunPair two(before.runs[0], run, side == &after, pairs, options.selection.filters.kernels.empty());
      if (likeness.why_not_at_all.empty()) likeness.why_not_at_all = two.why_not_at_all();
      if (likeness.why_not_steps.empty())
        likeness.why_not_steps = two.why_not_steps(by_steps || (are_named && !two.are_other_programs()));
      if (likeness.why_not_whole.empty()) likeness.why_not_whole = two.why_not_whole();
    }
  }
  return likeness;
}

}  // namespace warpsight
