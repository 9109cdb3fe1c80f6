#include "collector/output.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "base/file.h"
#include "base/process.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/kernels.h"
#include "format/rank_choice.h"

namespace warpsight {
namespace {

constexpr size_t kLongestCommandBytes = 4096;
constexpr size_t kLongestReasonBytes = 400;
constexpr size_t kMostThreadsRemembered = 100'000;

ClockPair read_clocks() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return {.wall_ns = wall_clock_ns(), .monotonic_ns = now.tv_sec * kSecond + now.tv_nsec};
}

std::string own_command() {
  std::string raw = read_file("/proc/self/cmdline", 4 * kLongestCommandBytes).value_or("");
  while (raw.ends_with('\0')) raw.pop_back();
  const std::vector<std::string_view> words = split(raw, '\0');
  // Cut only now: half a secret may not look like one.
  return masked_command({words.begin(), words.end()}).substr(0, kLongestCommandBytes);
}

}  // namespace

Output::Output(const CollectorSettings& settings, Int window)
    : settings_(settings),
      window_(window),
      file_(settings.parts_folder, window, settings.max_bytes),
      writer_([this](std::string_view chunks) { file_.append(chunks); }),
      flight_recorder_(settings.parts_folder, settings.keep_last_ns),
      whole_until_ns_(wall_clock_ns()) {
  writer_.allow_restarts();
  write([this](Writer& /*writer*/) { describe_process(); });
}

void Output::describe_process() {
  writer_.property("pid", std::to_string(getpid()));
  writer_.property("parent_pid", std::to_string(getppid()));
  writer_.property("host", host_name());
  // Containers on two machines can have one host name, and their clocks still differ.
  if (const std::optional<std::string> boot = read_file("/proc/sys/kernel/random/boot_id"))
    writer_.property("boot_id", trim(*boot));
  writer_.property("command", own_command());
  if (const Int rank = launcher_rank(); known(rank)) writer_.property("rank", std::to_string(rank));
  if (const Int size = launcher_world_size(); known(size)) writer_.property("world_size", std::to_string(size));
  if (const std::string& patterns = settings_.counters.communication_kernels; !patterns.empty())
    writer_.property(kCommunicationProperty, patterns);
  // The only variables that a trace holds: the rest of an environment can hold secrets.
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING", "LOCAL_RANK",
                           "WORLD_SIZE", "SLURM_JOB_ID"}) {
    if (const std::string value = environment_value(name); !value.empty()) writer_.property(name, value);
  }
  writer_.add(read_clocks());
  writer_.flush();
}

void Output::note(NoteKind kind, std::string_view message, Int records) {
  write([&](Writer& writer) { writer.note(kind, message, records); });
}

void Output::note_problem(const std::string& message, NoteKind kind) {
  write([&](Writer& writer) { writer.note(kind, problem_ = message); });
}

void Output::keep_note(NoteKind kind, std::string_view message) {
  if (!kept_notes_.contains(message)) writer_.note(kind, kept_notes_.emplace(message, kind).first->first);
}

std::string Output::problem() {
  const std::lock_guard lock(mutex_);
  return problem_;
}

void Output::meet_thread(Int thread) {
  if (thread == last_thread_) return;
  last_thread_ = thread;
  if (threads_.size() > kMostThreadsRemembered) threads_.clear();
  if (!threads_.insert(thread).second) return;
  if (const auto name = read_file(text("/proc/self/task/{}/comm", thread))) name_thread(thread, trim(*name));
}

void Output::name_thread(Int thread, std::string_view name) {
  threads_.insert(thread);
  writer_.add(Thread{.thread = thread, .name = writer_.intern(name)});
}

void Output::flush(Int whole_until_ns) {
  write([&](Writer& writer) {
    writer.flush();
    whole_until_ns_ = whole_until_ns;
    // Each segment can be read by itself, so `top` reads only the latest.
    if (!known(settings_.keep_last_ns) && writer.is_restart_cheap()) begin_file(false);
    if (!flight_recorder_.segment_is_due()) return;
    const std::string closed = file_.path();
    begin_file(false);
    writer.note(NoteKind::kRemark, text("A flight recording: it holds the last {}, and drops what came before.",
                                        show_ns(settings_.keep_last_ns)));
    writer.flush();
    flight_recorder_.close_segment(closed);
  });
}

void Output::begin_window(Int window) {
  write([&](Writer& writer) {
    writer.add(read_clocks());
    writer.finish(wall_clock_ns());
    window_ = window;
    flight_recorder_.release_segments();
    begin_file(true);
  });
}

void Output::begin_file(bool as_new_part) {
  file_ = PartFile(settings_.parts_folder, window_, settings_.max_bytes);
  writer_.restart(as_new_part);
  writer_.add(read_clocks());
  if (!problem_.empty()) writer_.note(NoteKind::kLoss, problem_);
  for (const auto& [message, kind] : kept_notes_) writer_.note(kind, message);
}

void Output::finish(bool mark_end) {
  write([&](Writer& writer) {
    writer.add(read_clocks());
    mark_end ? writer.finish(wall_clock_ns()) : writer.flush();
    ended_ = true;
    // Its memory, for a program that goes on.
    writer = Writer([](std::string_view /*chunks*/) {});
  });
}

void Output::end_early(const char* reason) noexcept {
  // The caller may be unwinding from anywhere, but never from inside write(), which catches for itself.
  write([&](Writer& writer) {
    writer.flush();
    end_early_locked(reason);
  });
}

void Output::end_early_locked(const char* reason) noexcept {
  ended_ = true;
  try {
    const std::string_view kept = std::string_view(reason).substr(0, kLongestReasonBytes);
    problem_ = text("Recording has stopped: {}", kept);
    file_.append_last_words(writer_.early_end_marker(whole_until_ns_, kept));
  } catch (const std::bad_alloc&) {
    return;  // the part then has no end marker, and reads as cut short
  }
}

}  // namespace warpsight
