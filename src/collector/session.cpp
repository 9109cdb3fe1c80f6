#include "collector/session.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "collector/cupti_choice.h"
#include "collector/detail/detail_switch.h"
#include "collector/guard.h"
#include "collector/interception.h"
#include "collector/nccl_calls.h"
#include "collector/quiet_thread.h"
#include "format/rank_choice.h"

namespace warpsight {
namespace {

// What a kill can lose.
constexpr Int kFlushPeriodNs = 100 * kMillisecond;
// The driver queues about 4,000 unified-memory events between flushes, and drops the rest without counting them.
constexpr Int kMigrationPeriodNs = 10 * kMillisecond;
// The longest that the collector holds up an exit, whatever CUPTI or the disk does.
constexpr Int kNormalExitWaitNs = 20 * kSecond;
constexpr Int kQuickExitWaitNs = 3 * kSecond;

enum class Stage { kNotStarted, kStarting, kSettled };
std::atomic<Stage> stage = Stage::kNotStarted;
std::atomic<Session*> current_session = nullptr;

void forget_session_in_child() {
  current_session = nullptr;
  stage = Stage::kNotStarted;
}

void finish_at_exit() {
  if (Session* session = Session::current()) session->finish(Session::Exit::kNormal);
}

// For a forked worker _exit is the ordinary way out. For any other process it is an abrupt end.
bool is_forked_worker() {
  const std::string own = read_file("/proc/self/auxv").value_or("");
  // An exec gives a process new addresses here; a fork copies its parent's.
  return !own.empty() && own == read_file(text("/proc/{}/auxv", getppid()));
}

}  // namespace

Int this_thread_id() { return syscall(SYS_gettid); }

void give_up(const char* reason) noexcept {
  if (Session* session = Session::current()) session->output().end_early(reason);
}

Session* Session::current() { return current_session.load(std::memory_order_acquire); }

Session* Session::start() {
  if (Session* session = current()) return session;
  if (Stage expected = Stage::kNotStarted; !stage.compare_exchange_strong(expected, Stage::kStarting)) {
    while (stage == Stage::kStarting) sched_yield();
    return current();
  }
  try {
    CollectorSettings settings = CollectorSettings::from_environment();
    if (!settings.parts_folder.empty() && is_chosen_rank(environment_value(kRanksVariable), launcher_rank())) {
      pthread_atfork(nullptr, nullptr, forget_session_in_child);
      auto* session = new Session(std::move(settings), Origin::kInjection);
      session->start_thread();
      current_session = session;
      std::atexit(finish_at_exit);
    }
  } catch (const std::exception&) {
    current_session = nullptr;  // there is nowhere to say so: the program's stderr is its own
  }
  stage = Stage::kSettled;
  // Only now: it waits for the dynamic linker, whose holder may be waiting above.
  if (current() != nullptr) intercept_quick_exit();
  return current();
}

Session& Session::start_in_place(CollectorSettings settings, Origin origin) {
  if (const Session* before = start();
      before != nullptr && (!before->is_in_place() || (before->is_visit() && !before->finished_))) {
    throw Error(
        "this process is already being recorded from outside",
        "Run it without `warpsight record`, or mark the part with warpsight.range(NAME) and pass --range NAME.");
  } else if (before != nullptr && !before->finished_) {
    throw Error("a profile is already running in this process", "End it first. To name a part, use warpsight.range.");
  }
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, forget_session_in_child);
  auto* session = new Session(std::move(settings), origin);
  current_session = session;
  // An exit must wait while CUPTI is being loaded beside it.
  if (session->is_visit()) std::atexit(finish_at_exit);
  session->start_thread();
  return *session;
}

Session::Session(CollectorSettings settings, Origin origin)
    : settings_(std::move(settings)),
      pid_(getpid()),
      origin_(origin),
      steering_(settings_),
      output_(settings_, steering_.order().window),
      window_(settings_, output_, steering_.order().tracing && !is_visit()),
      ranges_(output_, window_, !settings_.torch) {
  sem_init(&wake_, 0, 0);
}

void Session::start_thread() {
  if (start_quiet_thread("warpsight", [this] { run(); })) return;
  output_.end_early("the collector could not start its thread. Raise the limit on processes (ulimit -u).");
  finished_ = true;
}

void Session::start_tracing() {
  if (tried_tracing_.exchange(true) || output_.ended()) return;
  output_.write([](Writer& writer) { writer.property("cuda_started", "1"); });
  const ChosenCupti chosen = attach_to_cupti(*this);
  if (chosen.tracer != nullptr) {
    window_.control(*chosen.tracer);
    tracer_ = chosen.tracer;
    chosen.tracer->start_extensions();
    intercept_other_clients(chosen.programs_copy.empty() ? chosen.tracer->cupti().library
                                                         : Library(chosen.programs_copy));
    // Again, because handlers run last first, and CUPTI has just added its own.
    std::atexit(finish_at_exit);
  }
  output_.flush(wall_clock_ns());
}

// It waits for no GPU: that would break a stream capture, and never end in a hang.
void Session::begin_visit() {
  if (is_visit_over()) return;
  output_.write([](Writer& writer) { writer.property("attached", "1"); });
  output_.note(NoteKind::kRemark,
               "The process was already running. The trace lacks its NVTX ranges, its earlier allocations and "
               "launches, and the lines inside graphs that it had captured.");
  start_tracing();
  Tracer* tracer = tracer_;
  if (tracer == nullptr) return;
  if (tracer->driver().device_count() > 0) tracer->meet_context();
  window_.set_switch(steering_.order().tracing);
}

bool Session::is_visit_over() {
  const bool can_trace = !output_.ended() && !known(yielded_ns_) && (!tried_tracing_ || tracer_ != nullptr);
  return is_visit() && (!can_trace || window_.has_ended() || !has_visitor(settings_.parts_folder));
}

void Session::run() {
  if (is_visit()) guarded([&] { begin_visit(); });
  Int next_flush_ns = wall_clock_ns() + kFlushPeriodNs;
  while (exit_ == Exit::kNone) {
    Tracer* tracer = tracer_;
    const bool migrates = tracer != nullptr && tracer->translator().saw_managed_memory();
    Int wake_ns = std::min(next_flush_ns, wall_clock_ns() + (migrates ? kMigrationPeriodNs : kFlushPeriodNs));
    guarded([&] { wake_ns = std::min(wake_ns, window_.tick()); });
    const timespec deadline{wake_ns / kSecond, wake_ns % kSecond};
    if (sem_timedwait(&wake_, &deadline) == 0) continue;
    guarded([&] {
      window_.tick();
      // The second test is for a clock that has been set back.
      if (const Int left_ns = next_flush_ns - wall_clock_ns(); left_ns > 0 && left_ns <= kFlushPeriodNs) {
        const std::lock_guard lock(collecting_);
        if (migrates && !known(yielded_ns_)) tracer->cupti().flush_all(0);
        return;
      }
      const Order before = steering_.order();
      steering_.poll() ? obey(before) : flush(false);
      next_flush_ns = wall_clock_ns() + kFlushPeriodNs;
    });
    guarded([&] {
      if (Exit none = Exit::kNone; is_visit_over()) exit_.compare_exchange_strong(none, Exit::kNormal);
    });
  }
  guarded([&] { write_last_rows(exit_); });
  if (Tracer* tracer = tracer_; tracer != nullptr && is_visit()) guarded([&] { tracer->release(); });
  guarded([&] { steering_.leave(); });
  thread_ended_ = true;
  finished_ = true;
}

void Session::obey(const Order& before) {
  const Order& order = steering_.order();
  const bool ends_window = order.window > before.window;
  window_.set_switch(order.tracing && !ends_window);
  flush(ends_window || order.catch_up, ends_window);
  if (ends_window) {
    ranges_.finish();
    output_.begin_window(order.window);
    if (Tracer* tracer = tracer_) tracer->begin_file();
    window_.set_switch(order.tracing);
  }
  if (DetailSwitch* detail = tracer_ != nullptr ? detail_switch() : nullptr; detail != nullptr && order.takes_detail)
    detail->take_anew();
  steering_.reply(output_.problem());
}

void Session::flush(bool catch_up, bool ends_window) {
  const Int now_ns = wall_clock_ns();
  if (Tracer* tracer = tracer_) {
    tracer->translator().ignore_thread(this_thread_id());
    const std::lock_guard lock(collecting_);
    // Once nothing can be written, the program should stop paying for records.
    output_.ended() ? tracer->stop_early() : tracer->collect();
    if (catch_up) tracer->catch_up(ends_window);
  }
  if (const Tracer* tracer = tracer_) steering_.tell_held(tracer->held_since_ns());
  if (catch_up && steering_.order().catch_up) ranges_.split_long_ranges();
  ranges_.drain();
  if (NcclCalls* calls = NcclCalls::current()) calls->write(catch_up);
  output_.flush(now_ns);
}

void Session::yield_to_other_client() {
  Tracer* tracer = tracer_;
  if (tracer == nullptr || finished_) return;
  const std::unique_lock lock(collecting_,
                              std::chrono::system_clock::now() + std::chrono::nanoseconds(kNormalExitWaitNs));
  if (known(yielded_ns_)) return;
  yielded_ns_ = wall_clock_ns();
  tracer->stop_early();
  tracer->release();
  // Now, in case the program is killed; the gap follows at exit, when its end is known.
  output_.note_problem(
      "The program started a profiler of its own, such as torch.profiler. CUPTI serves one at a time, so "
      "Warpsight stepped aside. Turn that profiler off to record the whole run.",
      NoteKind::kCutShort);
}

void Session::write_last_rows(Exit exit) {
  if (Tracer* tracer = tracer_) {
    tracer->translator().ignore_thread(this_thread_id());
    const std::lock_guard lock(collecting_);
    tracer->stop(exit == Exit::kNormal && !is_in_place() && !settings_.no_detail && !settings_.counters.enabled &&
                 window_.is_open());
  }
  if (NcclCalls* calls = NcclCalls::current()) calls->write(true);
  ranges_.finish();
  window_.finish();
  if (known(yielded_ns_)) {
    output_.write([&](Writer& writer) {
      writer.add(Gap{
          .start_ns = yielded_ns_, .end_ns = wall_clock_ns(), .reason = writer.intern("another profiler had CUPTI.")});
    });
  }
  output_.finish(exit == Exit::kNormal || is_forked_worker());
}

void Session::at_exit(std::function<void()> work) {
  using Handler = std::pair<Session*, std::function<void()>>;
  const auto run = [](int /*code*/, void* stored) {
    const std::unique_ptr<Handler> handler(static_cast<Handler*>(stored));
    if (handler->first->is_current()) guarded(handler->second);
  };
  on_exit(run, new Handler(this, std::move(work)));
}

void Session::finish(Exit exit) {
  // The child of a vfork shares our memory, and runs no fork handlers.
  if (getpid() != pid_) return;
  const int saved_errno = errno;
  if (Exit none = Exit::kNone; exit_.compare_exchange_strong(none, exit)) sem_post(&wake_);
  const Int deadline_ns = wall_clock_ns() + (exit == Exit::kNormal ? kNormalExitWaitNs : kQuickExitWaitNs);
  const timespec pause{0, 200 * kMicrosecond};
  while (!finished_ && wall_clock_ns() < deadline_ns) nanosleep(&pause, nullptr);
  finished_ = true;
  errno = saved_errno;
}

}  // namespace warpsight
