#include "collector/counters/closing_notes.h"

#include "base/text.h"
#include "base/units.h"

namespace warpsight::counting {
namespace {

std::string first_few(const std::set<std::string>& all) {
  constexpr size_t kMostListed = 4;
  std::vector<std::string> names(all.begin(), all.end());
  names.resize(std::min(names.size(), kMostListed));
  return join(names, ", ") + (all.size() > kMostListed ? " and more" : "");
}

void note_replays(Output& output, const std::vector<Subject>& subjects) {
  std::set<std::string> replayed;
  for (const Subject& subject : subjects) {
    if (subject.was_replayed) replayed.insert(short_name(subject.name));
  }
  if (replayed.empty()) return;
  output.note(NoteKind::kRemark,
              text("Replay refills the caches, so these kernels' DRAM and L2 figures are not cold: {}. A kernel that "
                   "runs a dozen times needs no replay.",
                   first_few(replayed)));
}

}  // namespace

void write_closing_notes(Workshop& shop, const std::vector<Subject>& subjects, Int mig_device) {
  Output& output = shop.session.output();
  output.write([&](Writer& writer) { writer.property("counters.time_ns", std::to_string(shop.spent_ns)); });
  if (const std::string reason = shop.filter.explain_no_match(); !reason.empty()) shop.warn("No counters: " + reason);
  if (const std::vector<std::string> missing = shop.log.metrics_without_value();
      known(mig_device) && !missing.empty()) {
    const CounterFailure failure(CounterFailure::Cause::kMig, first_few({missing.begin(), missing.end()}));
    shop.report(failure, "Some counters are missing", mig_device);
  }
  const bool samples = shop.settings.wants_stall_samples();
  std::set<std::string> lacking;
  for (const Subject& subject : subjects) {
    if (samples ? subject.samples == 0 : !subject.is_whole) lacking.insert(short_name(subject.name));
  }
  if (shop.settings.cold_cache) note_replays(output, subjects);
  if (lacking.empty()) return;
  output.note(NoteKind::kRemark,
              samples ? text("Some kernels gave no stall samples: {}.", first_few(lacking))
                      : text("Some kernels ran too few times for all their counters: {}. --replay always gets them.",
                             first_few(lacking)));
}

}  // namespace warpsight::counting
