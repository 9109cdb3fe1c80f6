// The part that findings about the program's own kernels share where there are no counters. The code gives the cause,
// and the kernel's time has to bear it out.
#pragma once

#include "advice/work/rework.h"
#include "format/code_rows.h"

namespace warpsight {

// One loop of a kernel, or all of a kernel that has none.
struct Stretch {
  std::vector<CodeCount> rows;

  double count(std::initializer_list<CodeKind> kinds) const;
  double instructions() const;
};

struct OwnLaunch {
  const std::string& name;
  double time_ns, threads;
  // What one pass over all of the program's GPU memory would take. No kernel that reads each byte once needs longer.
  double all_memory_ns;
  double bytes_per_ns;
  double cycles_per_ns;  // of all multiprocessors together
  Int row_threads;       // those of a warp that differ only in threadIdx.x
  // Without counted instructions, all are empty. The largest loop is taken to be the one that the time goes to.
  Stretch whole = {};
  std::vector<Stretch> loops = {};  // largest first

  const Stretch& main() const { return loops.empty() ? whole : loops[0]; }
  // For a kernel without loops, the time of so many cycles of a multiprocessor for each warp.
  double time_of(double cycles) const;
  // Whether each loop has some of these. One that has none may be the one that takes the time.
  bool all_loops_have(std::initializer_list<CodeKind> kinds) const;
};

// The cycles that a multiprocessor needs to issue one warp's pass through the stretch.
double issue_cycles(const Stretch& stretch);
// The lines of the L1 cache that one warp's access to global memory touches, at a cycle each, and the fewest it could.
double lines_touched(const CodeCount& access, Int row_threads);
double fewest_lines(const CodeCount& access);
bool is_global(const CodeCount& row);

class OwnKernelFix : public Rework {
 public:
  using Rework::Rework;

  Finding word(const Setting& setting) const final;

 protected:
  struct Verdict {
    double after_ns;
    Finding finding;       // its title, evidence and fix
    CodeCount place = {};  // an instruction whose line stands for the cause
  };
  virtual std::optional<Verdict> judge(const Trace& trace, const OwnLaunch& launch) = 0;

 private:
  void replan(const Trace& trace, const Slice& slice, Plan& plan) final;
  OwnLaunch launch_of(const Trace& trace, const Slice& slice, size_t index);

  struct Judged {
    std::optional<Verdict> verdict;
    double share_left = 1, saved_ns = 0;
  };
  std::map<std::pair<StringId, Int>, Judged> judged_;  // by kernel and threads
  std::optional<double> peak_bytes_;
};

}  // namespace warpsight
