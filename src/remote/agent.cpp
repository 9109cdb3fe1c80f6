#include "remote/agent.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <tuple>

#include "base/process.h"
#include "base/text.h"
#include "format/parts_folder.h"
#include "remote/channel.h"
#include "remote/run_state.h"

namespace warpsight::remote {
namespace {

constexpr int kPauseUs = 50'000;

File open_to_write(const std::string& path, int flags) {
  File file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666), path);
  if (file.descriptor() < 0) throw file_error("write", path, errno);
  return file;
}

// So that the program can still print once the disk has filled, and its summary arrives. Some file systems refuse.
File open_output(const std::string& path) {
  File file = open_to_write(path, O_APPEND);
#ifdef __linux__
  constexpr off_t kRoomBytes = 1 << 20;
  std::ignore = fallocate(file.descriptor(), FALLOC_FL_KEEP_SIZE, 0, kRoomBytes);
#endif
  return file;
}

// A file, or the files of a folder end to end: traces that there was no room to join.
class Result {
 public:
  explicit Result(const std::string& path) {
    for (const std::string& piece : is_folder(path) ? list_folder(path) : std::vector{path})
      pieces_.emplace_back(piece, File::open(piece).size());
  }

  size_t read_at(Int offset, char* into, size_t size) const {
    size_t done = 0;
    for (const auto& [path, bytes] : pieces_) {
      if (offset < bytes && done < size) done += File::open(path).read_at(offset, into + done, size - done);
      offset = std::max<Int>(offset - bytes, 0);
    }
    return done;
  }

 private:
  std::vector<std::pair<std::string, Int>> pieces_;
};

// Ctrl-C goes to the whole group, as from a terminal: a shell that waits for a program does not pass it on.
void signal_run(Int pid, Int number) {
  if (pid > 0) kill(static_cast<pid_t>(number == SIGTERM ? pid : -pid), static_cast<int>(number));
}

class Agent {
 public:
  explicit Agent(std::string home) : home_(std::move(home)), channel_(File(dup(0), "stdin"), File(dup(1), "stdout")) {}

  void serve() {
    for (;;) {
      try {
        answer(channel_.receive());
      } catch (const LinkLost&) {
        if (!started_ && is_new_) remove_tree(run_);
        throw;
      } catch (const Error& error) {
        if (!started_ && is_new_) remove_tree(run_);
        channel_.send({Kind::kError, {error.what(), error.fix()}});
        // The client may be sending still, and reads the error only afterwards.
        for (;;) channel_.receive();
      }
    }
  }

 private:
  std::string inside(const std::string& folder, const std::string& name) const {
    if (name.empty() || name[0] == '.' || contains(name, "/"))
      throw Error(text("'{}' is not a plain name", name), "Check the run's id.");
    return text("{}/{}", folder, name);
  }

  void answer(const Message& request) {
    switch (request.kind) {
      case Kind::kOpen: return open_run(request.field(0), request.number(1) == 1);
      case Kind::kPut: return open_to_write(inside(run_, request.field(0)), O_APPEND).write(request.field(1));
      case Kind::kUnpack: return unpack();
      case Kind::kStart: return start();
      case Kind::kFollow: return follow(request.number(0), request.number(1));
      case Kind::kGet: return send_result(request.field(0), request.number(1));
      case Kind::kRemove: return remove();
      default: return;  // a signal that came too late
    }
  }

  void open_run(const std::string& id, bool is_new) {
    run_ = absolute_path(inside(home_ + "/runs", id));
    if (is_new) {
      create_folders(parent_path(run_));
      if (mkdir(run_.c_str(), 0700) != 0) throw file_error("write", run_, errno);
      is_new_ = true;
      for (const char* folder : {"/results", "/pieces"}) create_folders(run_ + folder);
    } else if (!path_exists(run_ + "/state")) {
      throw Error(text("there is no run in {}", run_),
                  text("It has been deleted, or never started. `warpsight fetch --discard {}` forgets it.", id));
    }
    channel_.send({Kind::kDone, {run_}});
  }

  void unpack() const {
    create_folders(run_ + "/sent");
    const ProgramResult result = run_program({"tar", "-xzof", run_ + "/sent.tgz", "-C", run_ + "/sent"});
    if (result.exit_code != 0)
      throw Error(text("cannot unpack --send: {}", trim(result.err)), "Free some space, or use --remote-dir.");
    unlink((run_ + "/sent.tgz").c_str());
  }

  void write_state(const RunState& state) const { open_to_write(run_ + "/state", 0).write(state.line()); }
  RunState read_state() const { return RunState::read(run_ + "/state"); }

  // The run goes on where this fails. It must not bring back a state that has been deleted.
  void show_life(const RunState& state) const {
    const File file(open((run_ + "/state").c_str(), O_WRONLY | O_CLOEXEC), "");
    const std::string line = state.line();
    std::ignore = write(file.descriptor(), line.data(), line.size());
  }

  bool is_over(const RunState& state) { return state.has_ended() || silence_.is_long(state); }

  // For a watcher on another host, that waits until it writes again or has been silent for long.
  bool is_running() {
    for (const RunState first = read_state();; usleep(kPauseUs)) {
      const RunState state = read_state();
      if (is_over(state)) return false;
      if (state.is_on_this_host() || !known(state.written_ns) || state.written_ns != first.written_ns) return true;
    }
  }

  pid_t start_script(const char* name) const {
    const std::vector<std::string> command = {"sh", text("{}/{}", run_, name), install_root() + "/bin/warpsight", run_};
    const pid_t pid = fork();
    if (pid >= 0) setpgid(pid, pid);
    if (pid != 0) return pid;
    for (const int number : {SIGINT, SIGPIPE}) std::signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execvp("sh", exec_array(command).data());
    _exit(kExitCannotStart);
  }

  void pass_on(Int number) const {
    const RunState state = read_state();
    if (state.is_on_this_host()) return signal_run(state.pid, number);
    if (state.pid > 0) open_to_write(run_ + "/signal", O_TRUNC).write(std::to_string(number));
  }

  // Each second it shows other hosts that it lives, and looks for a signal from them.
  int wait_for(pid_t pid, const RunState& state) const {
    struct sigaction wake {};
    wake.sa_handler = [](int /*number*/) {};
    sigaction(SIGALRM, &wake, nullptr);
    for (int status = 0; pid > 0;) {
      alarm(1);
      const bool has_ended = waitpid(pid, &status, 0) == pid;
      const int cause = errno;
      alarm(0);
      if (has_ended) return exit_code_of(status);
      if (cause != EINTR) break;
      show_life(state);
      const std::optional<Int> number = parse_int(read_file(run_ + "/signal").value_or(""));
      if (number && unlink((run_ + "/signal").c_str()) == 0) signal_run(pid, *number);
    }
    return kExitCannotStart;
  }

  // In a session of its own, with nothing of the link left open.
  [[noreturn]] void watch(const File& out, const File& err, File started) {
    setsid();
    channel_ = Channel(File(), File());
    dup2(File::open("/dev/null").descriptor(), STDIN_FILENO);
    dup2(out.descriptor(), STDOUT_FILENO);
    dup2(err.descriptor(), STDERR_FILENO);
    try {
      const RunState running{process_identity(getpid()), start_script("run.sh")};
      write_state(running);
      started = File();
      const int exit_code = wait_for(static_cast<pid_t>(running.pid), running);
      write_state({running.watcher});
      wait_for(start_script("after.sh"), {running.watcher});
      write_state({running.watcher, 0, exit_code});
    } catch (const Error&) {
      _exit(1);
    }
    _exit(0);
  }

  void start() {
    if (is_running()) return channel_.send({Kind::kDone});
    unlink((run_ + "/signal").c_str());
    write_state({});
    const File out = open_output(run_ + "/stdout");
    const File err = open_output(run_ + "/stderr");
    auto [has_started, started] = make_pipe();
    const pid_t watcher = fork();
    if (watcher < 0) throw file_error("start", run_, errno);
    if (watcher == 0) watch(out, err, std::move(started));
    started = File();
    char nothing = 0;
    std::ignore = has_started.read(&nothing, 1);
    started_ = true;
    channel_.send({Kind::kDone});
  }

  template <typename Source>
  bool send_block(const Source& source, Int& offset, Kind kind) {
    std::string block(kBlockBytes, '\0');
    block.resize(source.read_at(offset, block.data(), block.size()));
    offset += std::ssize(block);
    if (!block.empty()) channel_.send({kind, {block}});
    return !block.empty();
  }

  void remark(const std::string& sentence) { channel_.send({Kind::kRemark, {text("warpsight: {}\n", sentence)}}); }

  // The watcher has gone, and what was recorded is still there. Returns whether some of the run may be going on.
  bool salvage(const RunState& state) {
    // A state that cannot be read, as while a file server fails, does not show that the run has ended.
    const bool is_silent = state.watcher.empty() || !state.has_ended();
    remark(is_silent ? "The host that ran it gives no sign of life, and has probably gone down. This is what was "
                       "recorded until then."
                     : "The run was killed there, as by a restart or a limit on sessions.");
    const ProgramResult after = run_program(
        {"sh", run_ + "/after.sh", install_root() + "/bin/warpsight", run_, is_silent ? "silent" : "killed"});
    channel_.send({Kind::kRemark, {after.err}});
    return is_silent || after.out.starts_with("keep");
  }

  void follow(Int out_offset, Int err_offset) {
    constexpr int kLongestPauseMs = 50;
    if (const RunState state = read_state(); !state.has_ended() && !state.is_on_this_host()) {
      remark(text("The run is on another host than {}. If that one has gone down, it takes up to a minute to tell.",
                  host_name()));
    }
    for (int pause_ms = 0;;) {
      const bool has_ended = is_over(read_state());
      // NFS shows what another host has written only to those who open the file afterwards.
      const bool sent_out = send_block(File::open(run_ + "/stdout"), out_offset, Kind::kStdout);
      const bool sent = send_block(File::open(run_ + "/stderr"), err_offset, Kind::kStderr) || sent_out;
      if (has_ended && !sent) break;
      pause_ms = sent ? 0 : std::min(pause_ms + 1, kLongestPauseMs);
      if (!channel_.has_input(pause_ms)) continue;
      if (const Message request = channel_.receive(); request.kind == Kind::kSignal) pass_on(request.number(0));
    }
    const RunState state = read_state();
    Message end{Kind::kExit, {std::to_string(state.exit_code < 0 ? 128 + SIGKILL : state.exit_code)}};
    if (state.exit_code < 0 && salvage(state)) end.fields.emplace_back("kept");
    for (const std::string& path : list_folder(run_ + "/results")) end.fields.push_back(file_name(path));
    channel_.send(end);
  }

  void remove() {
    constexpr int kLooksForEachSignal = 200;
    unlink((run_ + "/after.sh").c_str());
    for (const int number : {SIGINT, SIGTERM, SIGKILL}) {
      if (!is_over(read_state())) pass_on(number);
      for (int look = 0; look < kLooksForEachSignal && !is_over(read_state()); ++look) usleep(kPauseUs);
    }
    remove_tree(run_);
    channel_.send({Kind::kDone});
  }

  void send_result(const std::string& name, Int offset) {
    const Result result(inside(run_ + "/results", name));
    while (send_block(result, offset, Kind::kData)) continue;
    channel_.send({Kind::kDone, {digest_of(std::bind_front(&Result::read_at, &result))}});
  }

  std::string home_;
  Channel channel_;
  std::string run_;
  Silence silence_;
  bool is_new_ = false;
  bool started_ = false;
};

}  // namespace

void serve(const std::string& home) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    Agent(home).serve();
  } catch (const LinkLost&) {
    return;
  }
}

}  // namespace warpsight::remote
