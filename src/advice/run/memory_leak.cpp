// memory-leak: more GPU memory is held after each step, at a pace that will fill the GPU.
#include <algorithm>

#include "advice/place.h"
#include "advice/run/memory_words.h"
#include "advice/run/run_findings.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// Growth that needs both more steps and more time than these to fill a GPU, such as a list of losses, does no harm.
constexpr double kLongRunSteps = 100'000;
constexpr double kLongRunNs = 3600.0 * kSecond;
// A program that does not train, or that frees it all in the end, may mean to collect its results. That matters only
// where an input this many times larger would not fit.
constexpr double kLongerRunTimes = 100;
// Stands in where a trace does not say how large its GPU is.
constexpr Int kSmallGpuBytes = Int{16} << 30;
// A result that is kept comes from a line or two. A kept autograd graph holds something of every layer.
constexpr Int kFewestLinesOfGraph = 4;
constexpr size_t kLinesNamed = 2;

bool keeps_graph(const Leak& leak) {
  if (leak.keeper) return leak.keeper->holds_graph;
  return std::ranges::count_if(leak.lines, [](const Holding& line) { return line.owner.phase == Phase::kForward; }) >=
         kFewestLinesOfGraph;
}

bool holds(const MemoryStudy& study, const GpuMemory& gpu) {
  if (!gpu.leak || gpu.leak->is_in_doubt || gpu.leak->step_bytes == 0) return false;
  if (gpu.fatal() != nullptr && gpu.fatal()->cause == FailureCause::kGrowth) return true;
  const Leak& leak = *gpu.leak;
  const double steps_to_fill = static_cast<double>(value_or(gpu.capacity_bytes, kSmallGpuBytes)) / leak.step_bytes;
  const bool is_freed_at_end = leak.high_bytes - gpu.totals.end_bytes > 0.5 * leak.step_bytes * leak.steps;
  const bool may_collect_results =
      gpu.allocator.framework == Framework::kNone ? is_freed_at_end : !study.trains && !keeps_graph(leak);
  if (may_collect_results && !leak.is_outside) return steps_to_fill <= kLongerRunTimes * leak.last_step;
  return steps_to_fill <= kLongRunSteps || steps_to_fill * leak.step_ns <= kLongRunNs;
}

// Of the user's own line under which most grows, or else of the largest.
BlockOwner main_owner(const Leak& leak) {
  std::map<const SourcePlace*, Int> by_own_line;
  for (const Holding& line : leak.lines) {
    if (line.owner.place.own != nullptr) accumulate(by_own_line[line.owner.place.own], line.bytes);
  }
  const auto most =
      std::ranges::max_element(leak.lines, {}, [&](const Holding& line) { return by_own_line[line.owner.place.own]; });
  return most == leak.lines.end() ? BlockOwner{} : most->owner;
}

std::string keeper_words(const Keeper& keeper) {
  std::vector<std::string> lines;
  lines.reserve(keeper.lines.size());
  for (const Keeper::Line& line : keeper.lines)
    lines.push_back(text("{}:{} (`{}`)", file_name(line.file), line.line, line.text));
  return text("{} kept by {}{}{}.", keeper.holds_graph ? "Autograd's graphs are" : "It is", keeper.label(),
              lines.empty() ? "" : ", which is added to at ", join(lines, " or "));
}

std::string evidence_of(const GpuMemory& gpu, const Leak& leak) {
  std::string words =
      text("It grew through the last {}, to {}.", counted(leak.steps, "step"), show_bytes(leak.high_bytes));
  if (gpu.allocator.hides_tensors) words += " That is what the framework's pool took from CUDA.";
  if (leak.is_outside) words += " That is all that the process took from CUDA, and what grows lies outside PyTorch.";
  if (known(leak.full_step) && gpu.fatal() == nullptr) {
    const double left_ns = static_cast<double>(leak.full_step - leak.last_step) * leak.step_ns;
    words += text(" At this pace the GPU's {} run out in step {}, {} after the last one here.",
                  show_bytes(gpu.capacity_bytes), show_count(leak.full_step),
                  show_ns(static_cast<Int>(std::min(left_ns, 0x1p62))));
  }
  if (leak.keeper) words += " " + keeper_words(*leak.keeper);
  if (gpu.leaks_into_pool()) {
    const bool has_line = !leak.lines.empty() && leak.lines[0].owner.place.source != nullptr;
    return has_line ? words + " The line is the one under which the pool grew." : words;
  }
  // A line can have a part in each phase.
  std::vector<std::pair<const SourcePlace*, Int>> sources;
  for (const Holding& line : leak.lines) {
    const SourcePlace* source = line.owner.place.source;
    if (source == nullptr) continue;
    const auto same = std::ranges::find(sources, source, [](const auto& it) { return it.first; });
    if (same != sources.end()) {
      accumulate(same->second, line.bytes);
    } else if (sources.size() < kLinesNamed) {
      sources.emplace_back(source, line.bytes);
    }
  }
  std::vector<std::string> lines;
  lines.reserve(sources.size());
  for (const auto& [source, bytes] : sources) lines.push_back(text("{} from {}", show_bytes(bytes), source->label()));
  return lines.empty() ? words : text("{} Each step keeps {}.", words, join(lines, ", and "));
}

std::string fix_of(const GpuMemory& gpu, const Leak& leak) {
  if (gpu.allocator.framework == Framework::kNone || leak.is_outside)
    return "Free it in the step that allocates it, or allocate it once before the loop.";
  if (gpu.allocator.framework != Framework::kPyTorch)
    return "Find the list, dict or attribute that collects arrays in the loop, and move them to the host or drop them.";
  if (leak.keeper && leak.keeper->holds_graph) {
    return text(
        "Give `{}` a value from `.item()` or `.detach()`, which leave the step's graph behind, and use "
        "torch.no_grad() where no backward pass follows.",
        leak.keeper->name);
  }
  if (leak.keeper)
    return text("Keep `.item()` or `.detach().cpu()` in `{}`, or only the last few tensors.", leak.keeper->name);
  if (keeps_graph(leak)) {
    return "Each step's autograd graph is kept, by a result that outlives the step, as in `total += loss`. Keep "
           "`loss.item()` or `loss.detach()`, and use torch.no_grad() where no backward pass follows.";
  }
  return "Find the list, dict or sum that collects tensors in the loop, as in `history.append(out)` or `total += "
         "loss`. Keep `.item()` or `.detach().cpu()` there, or only the last few. `.detach()` alone is not enough, "
         "since even one number, such as F.mse_loss's, can hold on to the large buffer that it was computed in.";
}

Finding word(const Trace& trace, const MemoryStudy& study, const GpuMemory& gpu, const Leak& leak) {
  Finding finding{
      .title = text("Each step leaves {} more on {}", show_bytes(leak.step_bytes), gpu_words(trace, study, gpu)),
      .bytes = leak.step_bytes,
      .evidence = evidence_of(gpu, leak),
      .fix = fix_of(gpu, leak)};
  const BlockOwner owner = main_owner(leak);
  place_finding(trace, owner.place, owner.place.own != nullptr ? owner.place.own->label() : owner.label(trace),
                finding);
  finding.locate = how_to_see_more(trace, gpu.allocator, owner.place);
  finding.figures = {{"step_bytes", leak.step_bytes}, {"steps", leak.steps}};
  if (known(leak.full_step)) finding.figures.emplace_back("full_step", leak.full_step);
  place_in_run(gpu, leak.span, finding);
  return finding;
}

std::vector<Finding> find(const RunFacts& facts) {
  std::vector<Finding> findings;
  if (facts.memory == nullptr) return findings;
  for (const GpuMemory& gpu : facts.memory->gpus) {
    if (holds(*facts.memory, gpu) && findings.size() < kMostMemoryFindings)
      findings.push_back(word(facts.trace, *facts.memory, gpu, *gpu.leak));
  }
  return findings;
}

}  // namespace

Rule memory_leak_rule() { return {"memory-leak", Impact::kBytes, Need::kGpuWork, RunTest{find}}; }

}  // namespace warpsight
