#include "report/explain_result.h"

#include <algorithm>
#include <cstdlib>

#include "base/secrets.h"
#include "report/efficiency_result.h"
#include "report/gpu_row.h"
#include "report/memory_result.h"
#include "report/pace_result.h"
#include "report/rank_result.h"
#include "report/token_result.h"

namespace warpsight {
namespace {

struct SplitRow : TimeSplit {
  bool knows_idle;

  Int known_idle_ns() const { return knows_idle ? idle_ns : kUnknown; }
};

struct StepRow : StepKind {
  GpuRow gpu;
  SplitRow split;
  StepSource source;
  Window typical = {kUnknown, kUnknown};
};

struct RunRow {
  GpuRow gpu;
  SplitRow split;
  const StepTrack* track;
};

struct IdleRow {
  GpuRow gpu;
  IdleCause cause;
  Int idle_ns, run_ns;
};

GpuRow gpu_of(const Explanation& explanation, const StepTrack& track) {
  return {&explanation, track.process, track.device};
}

std::vector<StepRow> step_rows(const Explanation& explanation) {
  std::vector<StepRow> rows;
  for (const StepTrack& track : explanation.tracks) {
    for (size_t kind = 0; kind < track.kinds.size(); ++kind) {
      const SplitRow split{track.kinds[kind].mean.with_untraced(mean_untraced_ns(explanation, track, kind)),
                           knows_idle(*explanation.trace, track.process)};
      rows.push_back({track.kinds[kind], gpu_of(explanation, track), split, track.source});
      if (const Step* step = typical_step(track, kind)) rows.back().typical = {step->start_ns, step->end_ns};
    }
  }
  return rows;
}

std::vector<RunRow> run_rows(const Explanation& explanation) {
  std::vector<RunRow> rows;
  for (const StepTrack& track : explanation.tracks) {
    const auto account = explanation.accounts.find({track.process, track.device});
    const TimeSplit& split = account == explanation.accounts.end() ? track.run_split : account->second.split;
    const Int untraced_ns = account == explanation.accounts.end() ? 0 : account->second.untraced_ns();
    rows.push_back({gpu_of(explanation, track),
                    {split.with_untraced(untraced_ns), knows_idle(*explanation.trace, track.process)},
                    &track});
  }
  return rows;
}

std::vector<IdleRow> idle_rows(const Explanation& explanation) {
  std::vector<IdleRow> rows;
  for (const StepTrack& track : explanation.tracks) {
    const auto found = explanation.accounts.find({track.process, track.device});
    if (found == explanation.accounts.end()) continue;
    const GpuAccount& account = found->second;
    std::vector<std::pair<Int, IdleCause>> causes;
    for (size_t cause = 0; cause < kIdleCauses; ++cause) {
      if (account.idle_ns[cause] > 0 && std::ranges::count(kUntracedCauses, static_cast<IdleCause>(cause)) == 0)
        causes.emplace_back(account.idle_ns[cause], static_cast<IdleCause>(cause));
    }
    std::sort(causes.begin(), causes.end(), std::greater<>());
    for (const auto& [idle_ns, cause] : causes) {
      const bool is_known = cause != IdleCause::kUnexplained || knows_idle(*explanation.trace, track.process);
      rows.push_back({gpu_of(explanation, track), cause, is_known ? idle_ns : kUnknown, account.split.total_ns()});
    }
  }
  return rows;
}

std::vector<IdleRow> untraced_rows(const Explanation& explanation) {
  std::vector<IdleRow> rows;
  for (const StepTrack& track : explanation.tracks) {
    const auto found = explanation.accounts.find({track.process, track.device});
    if (found == explanation.accounts.end()) continue;
    for (const IdleCause cause : kUntracedCauses) {
      if (const Int time_ns = found->second.idle_ns[static_cast<size_t>(cause)]; time_ns > 0)
        rows.push_back({gpu_of(explanation, track), cause, time_ns, found->second.split.total_ns()});
    }
  }
  return rows;
}

std::string_view cause_label(const IdleRow& row) {
  return known(row.idle_ns) ? label(row.cause) : "unknown, since records are missing";
}

std::vector<HostActivity> named_activities(const Explanation& explanation) {
  std::vector<HostActivity> named = explanation.host_activities;
  std::erase_if(named, [](const HostActivity& activity) { return activity.label.empty(); });
  return named;
}

const Record<SplitRow>& split_keys() {
  static const auto record =
      Record<SplitRow>()
          .key("compute_ns", &TimeSplit::compute_ns, "The time in which a kernel computed.", "Compute")
          .key("communication_ns", &TimeSplit::communication_ns, "Communication that no compute hid.",
               {"Comm.", Look::kIfAny})
          .key("copy_ns", &TimeSplit::copy_ns, "Copies and memsets that no kernel hid.", "Copies")
          .key("untraced_ns", &TimeSplit::untraced_ns, "Work launched from the GPU, and holds of a stream.",
               {"Untraced", Look::kIfAny})
          .last_in_csv()
          .nullable("idle_ns", &SplitRow::known_idle_ns, "The rest; null where records are missing.", "Idle")
          .shown("idle_share", [](auto& it) { return ratio_of(it.known_idle_ns(), it.total_ns()); },
                 {"Idle %", Unit::kFraction});
  return record;
}

const Record<StepRow>& step_record() {
  static const auto record =
      Record<StepRow>("StepKind", "The steady steps of one kind on one GPU, and the mean one's split.")
          .include(gpu_keys(), &StepRow::gpu)
          .key("kind", &StepKind::name, "The name of its range, or a description of its kernels.", "Kind")
          .key(
              "source", [](auto& it) { return it.source == StepSource::kRanges ? "ranges" : "pattern"; },
              "Whether ranges or the pattern of kernels gave the steps.")
          .key("steps", &StepKind::steps, "How many there are.", "Steps")
          .key("events", &StepKind::events, "The GPU events in the median step.", "Events")
          .nullable("median_ns", &StepKind::median_ns, "The median step.", "Median")
          .nullable("p95_ns", &StepKind::p95_ns, "The time that 95% of them stay within.", "95%")
          .nullable("p99_ns", &StepKind::p99_ns, "The time that 99% of them stay within.", "99%")
          .last_in_csv()
          .nullable("max_ns", &StepKind::max_ns, "The longest step.", "Max")
          .key(
              "mean_ns", [](auto& it) { return it.mean.total_ns(); }, "The mean step.", "Mean")
          .include(split_keys(), &StepRow::split)
          .nullable(
              "from_ns", [](auto& it) { return it.gpu.since_origin(it.typical.from_ns); },
              "The start of a typical step, from the trace's first event.")
          .nullable(
              "to_ns", [](auto& it) { return it.gpu.since_origin(it.typical.to_ns); }, "Its end.")
          .key(
              "process", [](auto& it) { return it.gpu.process; }, "The process's index in the trace.", Unit::kId);
  return record;
}

const Record<RunRow>& run_record() {
  static const auto record =
      Record<RunRow>("DeviceRun", "The part of one GPU's work that is judged, and its split.")
          .include(gpu_keys(), &RunRow::gpu)
          .key(
              "from_ns", [](auto& it) { return it.gpu.since_origin(it.track->run.from_ns); },
              "Its start, from the trace's first event.")
          .key(
              "to_ns", [](auto& it) { return it.gpu.since_origin(it.track->run.to_ns); }, "Its end.")
          .key(
              "warm_up_steps", [](auto& it) { return it.track->warm_up_steps; }, "The steps set apart as warm-up.")
          .key(
              "warm_up_ns", [](auto& it) { return it.track->warm_up_ns; }, "Their time.")
          .key(
              "detailed_steps", [](auto& it) { return it.track->detailed_steps; },
              "The steps set apart as recorded in detail.")
          .last_in_csv()
          .key(
              "compiling_steps", [](auto& it) { return it.track->compiling_steps; }, "The later steps that compiled.")
          .key(
              "compiling_ns", [](auto& it) { return it.track->compiling_ns; }, "Their time.")
          .key(
              "run_ns", [](auto& it) { return it.split.total_ns(); }, "The sum of the split.", "Run")
          .include(split_keys(), &RunRow::split);
  return record;
}

const Record<IdleRow>& idle_record() {
  static const auto record =
      Record<IdleRow>("IdleTime", "The time that one GPU was idle for one cause.")
          .include(gpu_keys(), &IdleRow::gpu)
          .key(
              "cause", [](auto& it) { return key_of(it.cause); }, "The cause's id.")
          .nullable("share", [](auto& it) { return ratio_of(it.idle_ns, it.run_ns); }, "Its share of the run.",
                    {"Of the run", Unit::kFraction})
          .nullable("idle_ns", &IdleRow::idle_ns, "Null where missing records may be the cause.", "Idle")
          .shown("label", cause_label, "Cause");
  return record;
}

const Record<IdleRow>& untraced_record() {
  static const auto record =
      Record<IdleRow>("UntracedTime", "The time that one GPU spent on one kind of work that has no record.")
          .include(gpu_keys(), &IdleRow::gpu)
          .key(
              "cause", [](auto& it) { return key_of(it.cause); }, "The kind's id.")
          .key("share", [](auto& it) { return ratio_of(it.idle_ns, it.run_ns); }, "Its share of the run.",
               {"Of the run", Unit::kFraction})
          .key("untraced_ns", &IdleRow::idle_ns, "Its time.", "Untraced")
          .shown("label", cause_label, "Cause");
  return record;
}

const Record<HostActivity>& activity_record() {
  static const auto record =
      Record<HostActivity>("HostActivity", "What the host did while a GPU waited for it.")
          .key("total_ns", &HostActivity::total_ns, "The time spent there.", "Time")
          .nullable("waiting_ns", &HostActivity::waiting_ns, "The part off the CPU.", {"Off the CPU", Look::kIfAny})
          .key("where", &HostActivity::label, "A source line, or else an operator or a range.", "Where");
  return record;
}

const Record<NextKernel>& next_kernel_record() {
  static const auto record = Record<NextKernel>("NextKernel", "The kernel to look inside, where the GPU is kept busy.")
                                 .key("name", &NextKernel::name, "Its full name.")
                                 .key("share", &NextKernel::share, "Its share of the critical path.", Unit::kFraction)
                                 .key("command", &NextKernel::command, "The command that measures it.");
  return record;
}

}  // namespace

const Record<Explanation>& explanation_record() {
  static const auto record =
      Record<Explanation>()
          .key(
              "complete", [](auto& it) { return it.trace->complete(); },
              "False where the trace was cut short, is damaged, or lost records.")
          .nullable("run_ns", &Explanation::run_ns, "What shares are of; without a timeline, the kernels' total time.")
          .nullable(
              "tracing_ns", [](auto& it) { return it.has_timeline ? it.tracing_ns : kUnknown; },
              "The profiler's estimated part of the run.")
          .key("findings_left_out", &Explanation::findings_left_out, "The minor findings that only --all lists.")
          .object("next_kernel", next_kernel_record(), &Explanation::next_kernel, "Null where no kernel stands out.")
          .key("notes", notes_of, "What was not judged, and why.")
          .list("steps", step_record(), step_rows, "For each GPU, the kind with most time first.",
                "Steps, with the mean split into compute, exposed communication and copies, and idle")
          .showing(kGpuRowsShown)
          .list("devices", run_record(), run_rows, "By rank and GPU.",
                "The run, split into compute, exposed communication and copies, and idle")
          .showing(kGpuRowsShown)
          .include(token_record())
          .include(pace_record())
          .list("untraced", untraced_record(), untraced_rows, "By rank and GPU.", "Work that has no record")
          .showing(kGpuRowsShown)
          .list("idle", idle_record(), idle_rows, "For each GPU, the largest cause first.", "Why the GPU was idle")
          .showing(kGpuRowsShown)
          .include(efficiency_record())
          .list("host_activity", activity_record(), named_activities, "Most time first.",
                "What the host did while the GPU waited for input or host work")
          .showing(kGpuRowsShown / 2)
          .include(job_record(), &Explanation::job)
          .include(memory_record());
  return record;
}

const Step* typical_step(const StepTrack& track, size_t kind) {
  const Step* nearest = nullptr;
  const auto distance_ns = [&](const Step& step) {
    return std::abs(step.duration_ns() - value_or(track.kinds[kind].median_ns, 0));
  };
  for (const Step& step : track.steps) {
    if (step.kind != kind || step.phase != StepPhase::kSteady) continue;
    if (nearest == nullptr || distance_ns(step) < distance_ns(*nearest)) nearest = &step;
  }
  return nearest;
}

Int mean_untraced_ns(const Explanation& explanation, const StepTrack& track, size_t kind) {
  const auto account = explanation.accounts.find({track.process, track.device});
  if (account == explanation.accounts.end()) return 0;
  Int total_ns = 0, steps = 0;
  for (size_t index = 0; index < track.steps.size(); ++index) {
    if (track.steps[index].kind != kind || track.steps[index].phase != StepPhase::kSteady) continue;
    accumulate(total_ns, account->second.untraced_in_step_ns(index));
    ++steps;
  }
  return total_ns / std::max<Int>(steps, 1);
}

bool knows_idle(const Trace& trace, Int process) { return !trace.processes()[process].has_loss && !trace.damaged(); }

std::vector<std::string> notes_of(const Explanation& explanation) {
  std::vector<std::string> notes = explanation.remarks;
  const auto began_late = [&](const Process& process) {
    return !process.blind.empty() && process.blind.front().from_ns <= explanation.trace->origin_ns();
  };
  if (!explanation.memory.empty() && std::ranges::any_of(explanation.trace->processes(), began_late))
    notes.emplace_back("The recording began in mid-run, so the peak of CUDA's memory leaves out earlier allocations.");
  if (std::string note = what_to_fill_in(explanation.trace->property("command")); !note.empty())
    notes.push_back(std::move(note));
  return notes;
}

}  // namespace warpsight
