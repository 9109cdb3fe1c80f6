#include <unistd.h>

#include "cli/commands.h"
#include "cli/shared_flags.h"
#include "report/explain_document.h"

namespace warpsight {

int run_explain(const Arguments& arguments) {
  Options options("explain", "TRACE...", "List what to fix, largest gain first, and account for the GPU's time.");
  PrintOptions output;
  ExplainOptions wanted;
  bool all = false;
  options.flag("--all", all, "Also list findings that would save less than 1% of the run");
  options.values("--step", "NAME", wanted.steps.ranges,
                 "Count each range called NAME as one step; a number in the range's name is ignored");
  options.each(
      "--what-if", "NAME=FACTOR", [&](const std::string& typed) { wanted.what_if.push_back(parse_speedup(typed)); },
      "Predict the gain if NAME were FACTOR times as fast, as in uploads=2. NAME is a kernel,\noperator, module or "
      "range, or forward, backward, optimizer, input, uploads,\ndownloads, communication or host");
  options.flag("--quick", wanted.quick, "Save time on a long trace by looking only at its middle");
  add_filter_flags(options, wanted.steps.filters, FilterFlags::kGpuAndTime);
  add_print_flags(options, output);
  const Trace trace(options.parse(arguments, 1));
  if (all) wanted.least_share = 0;
  print(explain_document(explain(trace, wanted)), output, STDOUT_FILENO);
  return 0;
}

}  // namespace warpsight
