#include "analysis/path/speedup.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/module_groups.h"
#include "base/error.h"
#include "base/kernel_name.h"
#include "base/text.h"
#include "catalog/engines.h"
#include "catalog/frameworks.h"
#include "model/steps/step_ranges.h"

namespace warpsight {
namespace {

// Within these, no time can overflow or lose all meaning.
constexpr double kLeastFactor = 0.001, kLargestFactor = 1e9;
constexpr size_t kMostSuggestions = 6;
constexpr std::string_view kKeys[] = {"kernel",    "operator",      "module", "range", "uploads",
                                      "downloads", "communication", "host",   "input", "phase"};
constexpr Phase kPhases[] = {Phase::kForward, Phase::kBackward, Phase::kOptimizer};

// The names of a trace that a change can have.
class Names {
 public:
  explicit Names(const Trace& trace) : trace_(trace), targets_(trace.string_count()) {
    const auto note = [&](StringId name, Supposition::Target target) {
      if (known(name)) targets_[name] |= 1U << target;
    };
    trace.each<Kernel>([&](const Kernel& kernel) { note(kernel.name, Supposition::kKernel); });
    trace.each<Range>([&](const Range& range) {
      if (range.kind == RangeKind::kOperator) note(range.name, Supposition::kOperator);
      if (range.kind == RangeKind::kModule) note(range.name, Supposition::kModule);
      if (is_user_range(range.kind)) note(range.name, Supposition::kRange);
    });
  }

  // A whole name goes first, then a part of the step, and only then a part of a kernel's name.
  Supposition find(const Speedup& speedup) const {
    std::string name = speedup.name;
    std::vector<Supposition::Target> tried{Supposition::kKernel, Supposition::kRange, Supposition::kOperator,
                                           Supposition::kModule};
    const auto meant = std::ranges::find_if(tried, [&](auto it) { return name.starts_with(text("{}:", kKeys[it])); });
    if (meant != tried.end() && !name.substr(kKeys[*meant].size()).starts_with("::")) {
      name.erase(0, kKeys[*meant].size() + 1);
      tried = {*meant};
    }
    for (const Supposition::Target target : tried) {
      Supposition change = where(speedup, target, [&](const std::string& own) {
        return std::ranges::count(spellings(own, target), name) > 0;
      });
      if (!change.names.empty()) return change;
    }
    if (speedup.name == kKeys[Supposition::kInput]) return {speedup, Supposition::kInput};
    for (const Phase phase : kPhases) {
      if (speedup.name == label(phase)) return {speedup, Supposition::kPhase, {}, phase};
    }
    if (tried[0] == Supposition::kKernel && !name.empty()) {
      const KernelPattern pattern(name);
      Supposition change =
          where(speedup, Supposition::kKernel, [&](const std::string& own) { return pattern.matches(own); });
      change.is_pattern = true;
      if (!change.names.empty()) return change;
    }
    throw no_match(name, tried);
  }

 private:
  bool is(size_t id, Supposition::Target target) const { return (targets_[id] >> target & 1) != 0; }

  // The last is the one to suggest.
  static std::vector<std::string> spellings(const std::string& name, Supposition::Target target) {
    if (target == Supposition::kKernel) return {name, own_name(name), short_name(name), short_name(own_name(name))};
    if (target == Supposition::kOperator) return {name};
    if (target == Supposition::kModule) {
      const std::string path = module_path(name);
      const std::string bare = path.substr(0, path.rfind(" ("));
      return {name, name.substr(0, name.rfind(" (")), path, bare, bare.substr(bare.rfind('.') + 1), module_class(name)};
    }
    const EngineStep* step = engine_step(name);
    return {name, plain_range_name(name), step == nullptr ? stem_of(name) : std::string(step->name)};
  }

  template <typename Matches>
  Supposition where(const Speedup& speedup, Supposition::Target target, Matches matches) const {
    Supposition change{speedup, target};
    for (size_t id = 0; id < targets_.size(); ++id) {
      if (!is(id, target) || !matches(trace_.string(id))) continue;
      change.names.resize(targets_.size());
      change.names[id] = true;
    }
    return change;
  }

  Error no_match(const std::string& name, const std::vector<Supposition::Target>& tried) const {
    std::set<std::string> all(std::begin(kKeys) + Supposition::kUploads, std::begin(kKeys) + Supposition::kPhase);
    for (const Phase phase : kPhases) all.emplace(label(phase));
    for (size_t id = 0; id < targets_.size(); ++id) {
      for (const Supposition::Target target : tried) {
        if (is(id, target)) all.insert(spellings(trace_.string(id), target).back());
      }
    }
    const std::vector<std::string> near = near_names(name, {all.begin(), all.end()}, kMostSuggestions);
    std::string fix = near.empty() ? "Give a name that `warpsight summary` lists, or forward, backward, optimizer, "
                                     "input, uploads, downloads, communication or host."
                                   : text("Did you mean {}?", join(near, ", "));
    if (std::ranges::none_of(targets_, [](auto bits) { return (bits >> Supposition::kOperator & 1) != 0; }))
      fix += " This trace has no operators; `record --torch` gets PyTorch's, and its modules.";
    return {text("--what-if: no {} is named '{}'",
                 tried.size() == 1 ? kKeys[tried[0]] : "kernel, operator, module or range", name),
            fix};
  }

  const Trace& trace_;
  std::vector<std::uint8_t> targets_;  // a bit for each, by string id
};

}  // namespace

Speedup parse_speedup(const std::string& typed) {
  const size_t sign = typed.rfind('=');
  const auto factor = sign == std::string::npos ? std::nullopt : parse_real(typed.substr(sign + 1));
  if (sign == 0 || !factor || !(*factor >= kLeastFactor && *factor <= kLargestFactor)) {
    throw Error(text("--what-if {}: this is not NAME=FACTOR with a factor from 0.001 to 1e9", typed),
                "Say how many times as fast it would be, as in --what-if uploads=2. Below 1 is slower.");
  }
  return {typed.substr(0, sign), *factor};
}

std::string_view key_of(Supposition::Target target) { return kKeys[target]; }

std::vector<Supposition> changes_in(const Trace& trace, const std::vector<Speedup>& speedups) {
  // The path's kinds are in the singular.
  const std::map<std::string, Supposition::Target> words{
      {"uploads", Supposition::kUploads},     {"upload", Supposition::kUploads},
      {"downloads", Supposition::kDownloads}, {"download", Supposition::kDownloads},
      {"host", Supposition::kHost},           {"communication", Supposition::kCommunication}};
  std::optional<Names> names;
  std::vector<Supposition> changes;
  for (const Speedup& speedup : speedups) {
    if (const auto word = words.find(speedup.name); word != words.end()) {
      changes.push_back({speedup, word->second});
      continue;
    }
    if (!names) names.emplace(trace);
    changes.push_back(names->find(speedup));
  }
  return changes;
}

}  // namespace warpsight
