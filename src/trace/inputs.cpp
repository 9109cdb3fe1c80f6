#include "trace/inputs.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <set>
#include <tuple>

#include "base/text.h"
#include "base/units.h"
#include "format/cut_chunks.h"
#include "import/import.h"

namespace warpsight {
namespace {

// Each input stays open, and a folder can hold a file for each of thousands of ranks.
void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

File open_seekable(const std::string& path) {
  File file = File::open(path);
  if (is_regular_file(path)) return file;
  if (real_path(path).starts_with("/dev/") && !real_path(path).starts_with("/dev/fd/") && path != "/dev/stdin") {
    throw Error(text("{} is a device, not a trace", path), "Give a trace file or a folder of them.");
  }
  File copy = File::temporary();
  std::string block(size_t{1} << 20, '\0');
  while (const size_t size = file.read(block.data(), block.size())) copy.write({block.data(), size});
  return copy;
}

// `nsys stats` leaves an export beside its report, and `gunzip -k` a copy. Empty where there is none.
std::string same_trace_beside(const std::string& path) {
  for (const auto& [ending, other] : {std::pair<std::string_view, const char*>{".nsys-rep", ".sqlite"}, {".gz", ""}}) {
    if (!path.ends_with(ending)) continue;
    std::string twin = path.substr(0, path.size() - ending.size()) + other;
    if (is_regular_file(twin)) return twin;
  }
  return {};
}

// Empty where `folder` is not named as a parts folder.
std::string output_of(const std::string& folder) {
  const std::string ending = parts_folder_of("");
  return is_folder(folder) && folder.ends_with(ending) ? folder.substr(0, folder.size() - ending.size()) : "";
}

// `record` moves parts from the folder into such a file, so neither is whole without the other.
bool is_unfinished_output(const std::string& path) {
  if (!is_regular_file(path)) return false;
  File file = File::open(path);
  return looks_like_wsp(file) && !Catalog().add(std::move(file), path).closed;
}

// `record -f` empties its output only once the program has started.
bool has_later_recording(const std::string& path) {
  struct stat output {};
  struct stat recorder {};
  return stat(path.c_str(), &output) == 0 && stat((parts_folder_of(path) + "/recorder").c_str(), &recorder) == 0 &&
         std::tie(recorder.st_mtim.tv_sec, recorder.st_mtim.tv_nsec) >
             std::tie(output.st_mtim.tv_sec, output.st_mtim.tv_nsec);
}

class Gatherer {
 public:
  void add_path(const std::string& path) {
    if (!seen_.insert(real_path(path)).second) return;
    const std::string parts = path_exists(path) ? real_path(path) : parts_folder_of(path);
    if (const std::string output = output_of(parts); !output.empty()) {
      if (is_unfinished_output(output)) return add_path(output);
      if (add_lone_parts(output)) return;
    }
    if (is_folder(path)) return add_folder(path);
    if (is_folder(parts))
      throw Error(text("nothing has been recorded into {} yet", path), "Wait for the program's first CUDA call.");
    File file = open_seekable(path);
    if (!add_file(file, path)) throw not_a_trace(file, path);
  }

  Inputs take() { return std::move(inputs_); }

 private:
  void add_folder(const std::string& folder) {
    size_t added = 0;
    for (const std::string& path : list_folder(folder)) {
      if (file_name(path).starts_with('.')) continue;
      if (const std::string output = output_of(path); !output.empty() && !path_exists(output))
        added += add_lone_parts(output) ? 1 : 0;
      if (!is_regular_file(path)) continue;
      if (const std::string twin = same_trace_beside(path); !twin.empty()) {
        inputs_.warnings.push_back(
            text("Skipped: {}, because {} is taken to be the same trace.", path, file_name(twin)));
        continue;
      }
      File file = File::open(path);
      if (!seen_.insert(real_path(path)).second || add_file(file, path)) {
        ++added;
      } else {
        inputs_.warnings.push_back(text("Skipped: {}.", not_a_trace(file, path).what()));
      }
    }
    if (added == 0 && path_exists(folder + "/sweep.json")) {
      throw Error(text("the folder {} holds a sweep's results, and no trace", folder),
                  text("Read it with `warpsight sweep {0}` or `warpsight report {0}`.", shell_quote(folder)));
    }
    if (added == 0) throw Error(text("the folder {} holds no trace", folder), "Name the trace files themselves.");
  }

  bool add_file(File& file, const std::string& name) {
    const std::string parts = parts_folder_of(name);
    const bool is_ours = looks_like_wsp(file) || (file.size() == 0 && is_folder(parts));
    std::optional<File> readable = is_ours ? std::optional(std::move(file)) : import_trace(file, name);
    if (!readable) return false;
    if (add_wsp(std::move(*readable), name)) {
      if (has_later_recording(name))
        inputs_.warnings.push_back(
            text("{} is from an earlier run than the folder {}, which is left out.", name, parts));
      return true;
    }
    inputs_.cut_short = true;
    if (!is_folder(parts)) {
      inputs_.warnings.push_back(text("{} has no end marker: it was cut short, and holds what came before.", name));
      return true;
    }
    inputs_.warnings.push_back(
        text("{} is still being recorded, or its recorder was killed. Keep the folder {} with it.", name, parts));
    add_parts(parts);
    return true;
  }

  // With no `record` to join them, the parts are the whole trace.
  bool add_lone_parts(const std::string& output) {
    const std::string folder = parts_folder_of(output);
    if (!add_parts(folder)) return false;
    if (path_exists(folder + "/recorder") && !path_exists(output)) {
      inputs_.cut_short = true;
      inputs_.warnings.push_back(
          text("{} is missing, and may hold processes that its folder does not. Keep the two together.", output));
    }
    return true;
  }

  bool add_parts(const std::string& folder) {
    bool added = false;
    Int empty = 0;
    for (const std::string& part : list_folder(folder)) {
      if (!part.ends_with(".wsp")) continue;
      try {
        File file = File::open(part);
        empty += lacks_whole_chunk(file) ? 1 : 0;
        add_wsp(std::move(file), part);
        added = true;
      } catch (const Error&) {
        if (path_exists(part)) throw;  // otherwise a flight recorder has just dropped it
      }
    }
    if (empty > 0) {
      inputs_.cut_short = true;
      inputs_.warnings.push_back(
          text("{} has {} with nothing to read: a process was killed as it began, or the machine "
               "went down before its disk was written.",
               folder, counted(empty, "file")));
    }
    return added;
  }

  bool add_wsp(File file, const std::string& name) {
    const FileState state = inputs_.catalog.add(std::move(file), name);
    if (state.damaged_bytes > 0) {
      inputs_.damaged = true;
      inputs_.warnings.push_back(text("{} is damaged: about {} could not be read. Copy it again from its source.", name,
                                      show_bytes(state.damaged_bytes)));
    }
    return state.closed;
  }

  Inputs inputs_;
  std::set<std::string> seen_;
};

}  // namespace

Inputs open_inputs(const std::vector<std::string>& paths) {
  allow_many_files();
  Gatherer gatherer;
  for (const std::string& path : paths) gatherer.add_path(path);
  return gatherer.take();
}

}  // namespace warpsight
