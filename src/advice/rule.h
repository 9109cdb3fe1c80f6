// What every finding is declared as. Each is one file under run/, timeline/, work/, code/ or kernel/, and a line in
// rule.cpp.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "advice/finding.h"

namespace warpsight {

class Detector;
class Trace;
class WorkCosts;
struct KernelProfile;
struct RunFacts;

// What a trace must hold for a rule to be tried.
enum class Need : std::uint8_t {
  kGpuWork,
  kIdleTime,  // that can be blamed on the host, which is judged for each slice
  kMigrations,
  kClockSamples,
  kRanks,
  kCodeCounts,    // and no counters, which tell more
  kTritonBuilds,  // likewise
};

// Judges the run as a whole, and works out its own gain.
struct RunTest {
  std::vector<Finding> (*find)(const RunFacts&);
  // The rule whose time this one's is a part of, where no replay can show that.
  std::string_view cause_of = {};
};

// Takes its cause out of each slice's plan, and the replay gives the gain.
struct TimelineTest {
  std::unique_ptr<Detector> (*make)(const WorkCosts&);
};

// Judges one kernel and shape.
struct KernelTest {
  // Whether the profile has the measurements, so that silence is not taken for health.
  bool (*can_judge)(const KernelProfile&);
  bool (*holds)(const KernelProfile&);
  // The most of the kernel's time that the fix saves; NaN where nothing bounds it.
  double (*saving)(const KernelProfile&);
  // The title, the evidence and its figures, the fix and the line.
  Finding (*word)(const KernelProfile&);
  bool is_about_code = false;  // and not about the launch: it has a line, and -G distorts it
  // Triton's authors choose tiles and warps, and have no threads, banks or nvcc flags.
  std::string (*triton_fix)(const KernelProfile&) = nullptr;
  // Rules with the same symptom and a nearer fix.
  std::array<std::string_view, 2> unless = {};
  // A bound is seldom reached, so a smaller one is not worth an edit.
  double least_saving = 0.1;
  // Where it is so plain that a timeline without counters may show it.
  bool (*is_glaring)(const KernelProfile&) = nullptr;
};

struct Rule {
  std::string_view id;  // also its heading in the docs; a test with counters and one without may share it
  Impact impact = Impact::kTime;
  Need need = Need::kGpuWork;
  std::variant<RunTest, TimelineTest, KernelTest> test;

  bool applies_to(const Trace& trace) const;
  // Marks a finding as this rule's.
  void claim(Finding& finding) const;
};

// Causes come before the findings that can be their symptoms.
std::span<const Rule> all_rules();

}  // namespace warpsight
