// The process's one writer, shared by every thread that has rows.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <unordered_set>

#include "collector/flight_recorder.h"
#include "collector/part_file.h"
#include "format/settings.h"
#include "format/writer.h"

namespace warpsight {

// Its lock is the innermost one: nothing that can deliver a CUPTI buffer or wait for the GPU is called under it.
class Output {
 public:
  Output(const CollectorSettings& settings, Int window);

  // Runs `work` with the writer, unless the part has ended. A failure ends the part, with its reason in the file.
  template <typename Work>
  void write(Work&& work) {
    const std::lock_guard lock(mutex_);
    if (ended_) return;
    try {
      work(writer_);
    } catch (const std::exception& error) {
      end_early_locked(error.what());
    }
  }

  void note(NoteKind kind, std::string_view message, Int records = kUnknown);
  // A loss that lasts: it is noted again in each later segment and window.
  void note_problem(const std::string& message, NoteKind kind = NoteKind::kLoss);
  // That message, or why the part has ended; empty while all is well.
  std::string problem();
  // Only inside write(). It is noted once, and again in each later segment and window.
  void keep_note(NoteKind kind, std::string_view message);
  // Only inside write().
  void saw_gpu_work() { flight_recorder_.saw_gpu_work(); }
  // Only inside write(). Stores a thread's name from the system when it is first met, unless NVTX has named it.
  void meet_thread(Int thread);
  void name_thread(Int thread, std::string_view name);

  // `whole_until_ns` is the time up to which everything has been handed to the writer.
  void flush(Int whole_until_ns);
  // Ends this part and begins another.
  void begin_window(Int window);
  // Without `mark_end`, the part reads as cut short.
  void finish(bool mark_end);
  void end_early(const char* reason) noexcept;
  bool ended() const { return ended_; }

 private:
  void describe_process();
  void begin_file(bool as_new_part);
  void end_early_locked(const char* reason) noexcept;

  const CollectorSettings& settings_;
  Int window_;
  std::string problem_;
  std::map<std::string, NoteKind, std::less<>> kept_notes_;
  std::mutex mutex_;
  std::atomic<bool> ended_ = false;
  PartFile file_;
  Writer writer_;
  FlightRecorder flight_recorder_;
  Int whole_until_ns_;
  Int last_thread_ = kUnknown;
  std::unordered_set<Int> threads_;
};

}  // namespace warpsight
