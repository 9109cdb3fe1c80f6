#include "collector/capture_window.h"

#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "collector/tracer.h"
#include "format/cold_cache.h"

namespace warpsight {
namespace {

constexpr size_t kMostOtherRanges = 64;
constexpr size_t kLongestOtherRange = 200;
// A range that has not come again for this long may never do so.
constexpr Int kRestAfterNs = 10 * kSecond;

}  // namespace

CaptureWindow::CaptureWindow(const CollectorSettings& settings, Output& output, bool switched_on)
    : settings_(settings),
      output_(output),
      created_ns_(wall_clock_ns()),
      start_ns_(value_or(settings.origin_ns, created_ns_) + settings.delay_ns),
      switched_on_(switched_on),
      wants_names_(!settings.range.empty()) {
  // With no trigger, all processes share one span of the wall clock. With one, each counts from its own first trigger.
  if (known(settings.duration_ns) && settings.range.empty() && !settings.wait_for_profiler_start && !settings.paused &&
      switched_on) {
    stop_ns_ = start_ns_ + settings.duration_ns;
  }
  update();
  is_starting_ = false;
}

void CaptureWindow::control(Tracer& tracer) {
  const std::lock_guard lock(mutex_);
  tracer_ = &tracer;
  tracer.follow_window(open_, keeps_records(wall_clock_ns()));
}

void CaptureWindow::on_change(std::function<void(bool is_open)> listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
  listener_(open_);
}

bool CaptureWindow::on_range_start(std::string_view name) {
  const bool matches = !settings_.range.empty() && names_range(settings_.range, name);
  if (!matches && !wants_names_) return false;
  const std::lock_guard lock(mutex_);
  if (matches) {
    wants_names_ = false;
    ++ranges_open_;
    update();
  } else if (other_ranges_.emplace(name.substr(0, kLongestOtherRange)).second) {
    // `record` lists these where the capture range never occurs.
    wants_names_ = other_ranges_.size() < kMostOtherRanges;
    const std::string key = text("other_range_{}", other_ranges_.size());
    output_.write([&](Writer& writer) { writer.property(key, name.substr(0, kLongestOtherRange)); });
  }
  return matches;
}

void CaptureWindow::on_capture_range_end() {
  const std::lock_guard lock(mutex_);
  --ranges_open_;
  update();
}

void CaptureWindow::on_profiler_call(bool start) {
  const std::lock_guard lock(mutex_);
  profiler_started_ = start;
  update();
  if (start && !settings_.wait_for_profiler_start && !std::exchange(advised_, true)) {
    output_.note(NoteKind::kRemark,
                 "The program calls cudaProfilerStart. To record only from there, pass --profile-from-start off.");
  }
}

void CaptureWindow::set_switch(bool on) {
  const std::lock_guard lock(mutex_);
  switched_on_ = on;
  update();
}

bool CaptureWindow::has_ended() {
  const std::lock_guard lock(mutex_);
  return wall_clock_ns() >= stop_ns_;
}

Int CaptureWindow::tick() {
  const std::lock_guard lock(mutex_);
  const Int now_ns = wall_clock_ns();
  update();
  const Int next_ns = start_ns_ > now_ns ? start_ns_ : stop_ns_ > now_ns ? stop_ns_ : kForever;
  if (settings_.duty_period_ns() <= 0) return next_ns;
  const Int phase_ns = now_ns % settings_.duty_period_ns();
  return std::min(next_ns,
                  now_ns - phase_ns +
                      (phase_ns < settings_.duty_window_ns ? settings_.duty_window_ns : settings_.duty_period_ns()));
}

void CaptureWindow::finish() {
  const std::lock_guard lock(mutex_);
  if (!open_) add_gap(wall_clock_ns());
}

// Each time that CUPTI's records go off while other threads are in CUDA, it may corrupt the heap or its ids. So a
// window that opens again and again by itself leaves them on, and what lies outside it is thrown away.
bool CaptureWindow::keeps_records(Int now_ns) {
  if (!can_reopen() || !switched_on_ || now_ns < start_ns_ || now_ns >= stop_ns_ || settings_.counters.enabled)
    return false;
  if (settings_.duty_period_ns() > 0) return true;
  const bool is_stale = ever_open_ && !open_ && now_ns - closed_ns_ > kRestAfterNs;
  is_resting_ = is_stale && (is_resting_ || !std::exchange(has_rested_, true));
  return ever_open_ && !is_resting_;
}

void CaptureWindow::update() {
  const Int now_ns = wall_clock_ns();
  const bool is_on_duty =
      settings_.duty_period_ns() <= 0 || now_ns % settings_.duty_period_ns() < settings_.duty_window_ns;
  const bool wanted = switched_on_ && is_on_duty && now_ns >= start_ns_ && now_ns < stop_ns_ &&
                      (settings_.range.empty() || ranges_open_ > 0) &&
                      (!settings_.wait_for_profiler_start || profiler_started_);
  const bool changes = wanted != open_;
  if (changes && !wanted) closed_ns_ = now_ns;
  open_ = wanted;
  if (tracer_ != nullptr) tracer_->follow_window(wanted, keeps_records(now_ns));
  if (!changes) return;
  if (listener_) listener_(wanted);
  if (!wanted) return;
  if (!is_starting_) add_gap(wall_clock_ns());
  if (std::exchange(ever_open_, true)) return;
  if (known(settings_.duration_ns)) stop_ns_ = std::min(stop_ns_, now_ns + settings_.duration_ns);
  output_.write([](Writer& writer) { writer.property("window_opened", "1"); });
}

void CaptureWindow::add_gap(Int end_ns) {
  output_.write([&](Writer& writer) {
    const double duty = static_cast<double>(settings_.duty_window_ns) / static_cast<double>(settings_.duty_period_ns());
    const StringId reason =
        writer.intern(duty > 0 ? text("This is a sample: {} of the time was traced, in windows of {}. Totals cover "
                                      "only those, and the rest is "
                                      "untraced, not idle.",
                                      show_percent(duty), show_ns(settings_.duty_window_ns))
                               : "Only the capture window was recorded; the time outside it is untraced, not idle.");
    writer.add(Gap{.start_ns = value_or(closed_ns_, created_ns_), .end_ns = end_ns, .reason = reason, .planned = 1});
  });
}

}  // namespace warpsight
