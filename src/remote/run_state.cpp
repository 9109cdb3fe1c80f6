#include "remote/run_state.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "format/parts_folder.h"

namespace warpsight::remote {

RunState RunState::read(const std::string& path) {
  const std::string line = read_file(path).value_or("");
  const std::vector<std::string_view> fields = split(trim(line), ' ');
  if (fields.size() < 3) return {};
  return {std::string(fields[2]), parse_int(fields[1]).value_or(0), parse_int(fields[0]).value_or(-1),
          fields.size() > 3 ? parse_int(fields[3]).value_or(kUnknown) : kUnknown};
}

std::string RunState::line() const {
  constexpr size_t kBytes = 400;
  std::string line = text("{} {} {}", exit_code, pid, watcher);
  if (!watcher.empty()) line += text(" {}", wall_clock_ns());
  line.resize(kBytes, ' ');
  return line;
}

bool RunState::has_ended() const {
  if (exit_code >= 0) return true;
  if (may_be_running(watcher)) return false;
  // The run outlives a watcher that is killed alone. It stays in that one's session, unlike a later owner of its id.
  return pid <= 0 || process_identity(pid).empty() ||
         !watcher.starts_with(text("{}.", getsid(static_cast<pid_t>(pid))));
}

bool RunState::is_on_this_host() const { return watcher.ends_with("." + host_name()); }

bool Silence::is_long(const RunState& state) {
  constexpr Int kLongNs = 60 * kSecond;
  // The two hosts' clocks may differ, so even an old state is watched for a moment.
  constexpr Int kOldNs = 600 * kSecond;
  constexpr Int kLongWhenOldNs = 3 * kSecond;
  if (state.has_ended() || state.is_on_this_host() || !known(state.written_ns)) return false;
  const Int now_ns = wall_clock_ns();
  // A file server that stalls holds up the watcher and the reader alike, which is no silence.
  length_ns_ += std::clamp<Int>(now_ns - std::exchange(asked_ns_, now_ns), 0, kSecond);
  if (std::exchange(written_ns_, state.written_ns) != state.written_ns) length_ns_ = 0;
  return length_ns_ >= (now_ns - state.written_ns > kOldNs ? kLongWhenOldNs : kLongNs);
}

}  // namespace warpsight::remote
