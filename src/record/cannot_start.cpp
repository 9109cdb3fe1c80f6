#include "record/cannot_start.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace warpsight {
namespace {

struct Mistake {
  std::string reason, fix;
};

bool is_plain_python_script(const std::string& path) {
  return path.ends_with(".py") && is_regular_file(path) &&
         (access(path.c_str(), X_OK) != 0 || read_file(path, 2) != "#!");
}

std::optional<Mistake> mistake_in_file(const std::string& path) {
  const std::string word = shell_quote(path);
  if (is_folder(path)) return Mistake{"it is a folder", "Check the program's name and path."};
  if (is_plain_python_script(path)) {
    return Mistake{"it is a Python script",
                   text("Write `warpsight {} {}`.", find_program("python") ? "python" : "python3", word)};
  }
  if (path.ends_with(".toml"))
    return Mistake{"it is no program", text("For a sweep, write `warpsight sweep {} -o DIR`.", word)};
  if (path.ends_with(".ipynb"))
    return Mistake{"it is a notebook", "In it, run `%load_ext warpsight`, and start a cell with `%%warpsight`."};
  if (std::ranges::any_of(std::array{".cu", ".cpp", ".cc", ".c"},
                          [&](const char* end) { return path.ends_with(end); })) {
    const std::string name = file_name(path);
    const std::string built = shell_quote("./" + name.substr(0, name.rfind('.')));
    return Mistake{"it is source code",
                   text("Compile it first: `nvcc -lineinfo {} -o {}`, then `warpsight {}`.", word, built, built)};
  }
  const std::string allow = access(path.c_str(), X_OK) == 0 ? "" : text("Run `chmod +x {}`.", word);
  if (!contains(path, "/"))
    return Mistake{"it is not on PATH",
                   std::string(trim(text("For the file in this folder, write ./{}. {}", path, allow)))};
  if (allow.empty()) return {};
  return Mistake{std::strerror(EACCES), allow};
}

std::optional<Mistake> mistake_in_word(const std::string& word) {
  const size_t stop = word.find_first_of("=/ ");
  if (stop != std::string::npos && stop > 0 && word[stop] == '=')
    return Mistake{"it sets a variable", text("Put it in front: `{} warpsight ...`.", word)};
  if (const size_t space = word.find(' '); space != std::string::npos && find_program(word.substr(0, space))) {
    return Mistake{
        "it is a whole command in one word",
        text("Leave out the quotes. For pipes or redirections, write `warpsight sh -c {}`.", shell_quote(word))};
  }
  if (word == "python" && find_program("python3")) return Mistake{"it is not on PATH", "Here it is called python3."};
  return {};
}

Error error_for(const std::string& program, const Mistake& mistake) {
  return {text("cannot start {}: {}", program, mistake.reason), mistake.fix, kExitCannotStart};
}

}  // namespace

Error cannot_start(const std::string& program, int cause) {
  if (cause == ENOENT && find_program(program)) {
    return error_for(program, {"the interpreter or loader that it names is missing",
                               "Check its first line, which must not end in a carriage return."});
  }
  return error_for(program, {std::strerror(cause), "Check the program's name and path."});
}

void check_startable(const std::string& program) {
  const std::optional<std::string> found = find_program(program);
  if (found && !is_plain_python_script(*found)) return;
  const std::string path = found.value_or(program);
  const std::optional<Mistake> mistake = path_exists(path) ? mistake_in_file(path) : mistake_in_word(path);
  throw mistake ? error_for(program, *mistake) : cannot_start(program, path_exists(path) ? EACCES : ENOENT);
}

}  // namespace warpsight
