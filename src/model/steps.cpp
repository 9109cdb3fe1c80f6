#include "model/steps.h"

#include <algorithm>
#include <tuple>

#include "base/units.h"
#include "model/detail/windows.h"
#include "model/frameworks.h"
#include "model/host_cause.h"
#include "model/launch_join.h"
#include "model/steps/cutter.h"
#include "trace/kernel_classes.h"

namespace warpsight {
namespace {

// Shared among the processes.
constexpr size_t kMostTokens = size_t{1} << 20;
constexpr size_t kMostSteps = size_t{1} << 20;
constexpr size_t kMostLoads = size_t{1} << 20;
// A pattern needs a few steps to show in, however many processes there are.
constexpr size_t kFewestTokens = 4096;
// Work that starts this soon after other work ended was queued behind it.
constexpr Int kQueueGapNs = 5 * kMicrosecond;
// What follows an autotuner is the program's loop, and not its end, from this many events and this part of that time.
constexpr Int kFewestAfterTuning = 16, kLeastPartAfterTuning = 4;

class StepFinder {
 public:
  StepFinder(const Trace& trace, const StepOptions& options)
      : trace_(trace), wanted_(options.ranges), selection_(trace, options.filters) {}

  std::vector<StepTrack> run() {
    const bool is_engine = wanted_.empty() && cut_by(StepRanges::of_engine(trace_, selection_.window()));
    if (!is_engine && !cut_by(StepRanges(trace_, wanted_, selection_.window()))) cut_by_pattern();
    const std::vector<std::vector<Int>> loads = load_times();
    const std::vector<std::vector<Window>> detail = detail_windows(trace_);
    std::vector<StepTrack> found;
    for (Track& track : tracks_)
      found.push_back(track.cutter.finish(trace_, ranges_->names(), loads[track.process], detail[track.process]));
    const auto order = [&](const StepTrack& track) {
      return std::tuple(trace_.processes()[track.process].rank, track.process, track.device);
    };
    std::sort(found.begin(), found.end(), [&](const auto& a, const auto& b) { return order(a) < order(b); });
    return found;
  }

 private:
  struct Track {
    Int process;
    StepCutter cutter;
    std::vector<TrackEvent> head = {};  // held back until the pattern has been sought in it
    bool sought = false;
    std::optional<StepPattern> pattern = {};
    Int kernel_stream = kUnknown, kernel_end_ns = kUnknown;  // of the latest compute kernel
  };

  size_t share_of(size_t all) const { return all / std::max(trace_.processes().size(), tracks_.size()); }

  enum Role : std::uint8_t { kUnseen, kCompute, kCommunication, kAutotuning };

  template <typename Visit>
  void each_event(Int process, Visit visit) {
    std::map<Int, Track*> by_device;
    for (GpuScan event(trace_, selection_.window(), process, KernelStarts::kInTurn); event; ++event) {
      if (!is_timed(*event) || event.is_migration() || !selection_.has_start(event->start_ns) ||
          !selection_.has_device(event->device))
        continue;
      Track*& track = by_device[event->device];
      if (track == nullptr) {
        track = &tracks_.emplace_back(
            Track{event->process, {trace_, event->process, event->device, selection_.window(), share_of(kMostSteps)}});
      }
      const Token token = Token::of(trace_, event);
      const bool named = token.id >= 0 && token.id < Token::kUnnamed;
      if (named && roles_[token.id] == kUnseen) {
        const std::string& name = trace_.string(token.id);
        roles_[token.id] = classes_.is_communication(token.id) ? kCommunication
                           : is_autotuning_kernel(name)        ? kAutotuning
                                                               : kCompute;
      }
      const Role role = named ? roles_[token.id] : kCompute;
      visit(*track, *event, {event->start_ns, event->end_ns, token, role == kCommunication, role == kAutotuning});
    }
  }

  void cut_by_ranges(Int process, LaunchJoin& launches) {
    launches.follow(process);
    ranges_->follow(process);
    each_event(process, [&](Track& track, const GpuEvent& event, const TrackEvent& cut) {
      const ApiCall* call = launches.find(event).call;
      if (event.kind == GpuKind::kKernel && !cut.is_communication) {
        track.kernel_stream = event.stream;
        track.kernel_end_ns = event.end_ns;
      }
      // A prefetch for a later step runs beside this step's kernels, and does not end it.
      const bool runs_ahead = event.kind == GpuKind::kMemcpy && event.stream != track.kernel_stream &&
                              event.start_ns - kQueueGapNs < track.kernel_end_ns;
      track.cutter.add(cut, call != nullptr && !runs_ahead ? ranges_->at(call->start_ns) : StepRanges::Slot{});
    });
  }

  bool cut_by(StepRanges ranges) {
    tracks_.clear();
    if (ranges_.emplace(std::move(ranges)).empty()) return false;
    LaunchJoin launches(trace_, launches_from_ns(selection_.window()), 0);
    launches.skip_ranges();
    for (Int process = 0; process < std::ssize(trace_.processes()); ++process) {
      if (selection_.has_process(process)) cut_by_ranges(process, launches);
    }
    Int events = 0, in_steps = 0;
    for (const Track& track : tracks_) {
      events += track.cutter.events();
      in_steps += track.cutter.events_in_steps();
    }
    return ranges_->is_certain() ? in_steps > 0 : 2 * in_steps >= events;
  }

  // An autotuner's trials repeat too, and can outnumber a loop of few kernels that runs for long after them.
  static void pass_autotuning(Track& track) {
    std::vector<TrackEvent>& head = track.head;
    const auto after = std::find_if(head.rbegin(), head.rend(), [](auto& event) { return event.is_autotuning; }).base();
    const auto later = head.end() - after;
    if (later < kFewestAfterTuning || later >= after - head.begin() ||
        head.back().end_ns - after->start_ns < (after[-1].end_ns - head[0].start_ns) / kLeastPartAfterTuning)
      return;
    for (auto event = head.begin(); event != after; ++event) track.cutter.add(*event, std::optional<StepPattern>());
    head.erase(head.begin(), after);
  }

  void seek_pattern(Track& track) const {
    pass_autotuning(track);
    std::vector<Token> tokens(track.head.size());
    std::transform(track.head.begin(), track.head.end(), tokens.begin(), [](const auto& event) { return event.token; });
    track.pattern = find_pattern(tokens, classes_);
    track.sought = true;
    for (const TrackEvent& event : track.head) track.cutter.add(event, track.pattern);
    track.head = std::vector<TrackEvent>();
  }

  void cut_by_pattern(Int process) {
    const size_t first = tracks_.size();
    each_event(process, [&](Track& track, const GpuEvent& /*event*/, const TrackEvent& cut) {
      if (track.sought) return track.cutter.add(cut, track.pattern);
      track.head.push_back(cut);
      if (track.head.size() >= std::max(share_of(kMostTokens), kFewestTokens)) seek_pattern(track);
    });
    for (size_t index = first; index < tracks_.size(); ++index) {
      if (!tracks_[index].sought) seek_pattern(tracks_[index]);
    }
  }

  void cut_by_pattern() {
    tracks_.clear();
    for (Int process = 0; process < std::ssize(trace_.processes()); ++process) {
      if (selection_.has_process(process)) cut_by_pattern(process);
    }
  }

  std::vector<std::vector<Int>> load_times() const {
    const HostCauses causes(trace_);
    std::vector<std::vector<Int>> times_ns(trace_.processes().size());
    const auto add = [&](const auto& row) {
      const HostCause cause = causes.of(row.name);
      if (cause != HostCause::kCompiling && cause != HostCause::kLoading) return;
      if (is_timed(row) && times_ns[row.process].size() < share_of(kMostLoads))
        times_ns[row.process].push_back(row.end_ns);
    };
    trace_.each<Overhead>(add, selection_.window());
    if (causes.has(HostCause::kCompiling)) {
      trace_.each<ApiCall>(add, selection_.window());
      trace_.each<Range>(add, selection_.window());
    }
    for (std::vector<Int>& times : times_ns) std::sort(times.begin(), times.end());
    return times_ns;
  }

  const Trace& trace_;
  const std::vector<std::string>& wanted_;
  Selection selection_;
  std::optional<StepRanges> ranges_;
  KernelClasses classes_{trace_.reader()};
  std::vector<Role> roles_ = std::vector<Role>(trace_.string_count(), kUnseen);
  std::deque<Track> tracks_;
};

}  // namespace

TimeSplit& TimeSplit::operator+=(const TimeSplit& other) {
  compute_ns += other.compute_ns;
  communication_ns += other.communication_ns;
  copy_ns += other.copy_ns;
  idle_ns += other.idle_ns;
  untraced_ns += other.untraced_ns;
  return *this;
}

Int launches_from_ns(Window window) {
  // The host runs ahead of the GPU by a queue's worth of work, which is seldom longer than these.
  constexpr Int kShortestNs = 100 * kMillisecond, kLongestNs = 10 * kSecond;
  if (!known(window.from_ns)) return kUnknown;
  const Int length_ns = window.to_ns == kForever ? kLongestNs : window.to_ns - window.from_ns;
  return window.from_ns - std::clamp(length_ns, kShortestNs, kLongestNs);
}

std::vector<StepTrack> find_steps(const Trace& trace, const StepOptions& options) {
  return StepFinder(trace, options).run();
}

}  // namespace warpsight
