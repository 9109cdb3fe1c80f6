#include "cli/rerun_flags.h"

#include <algorithm>

#include "base/text.h"

namespace warpsight {

std::string rerun_flags(const Arguments& flags) {
  constexpr std::string_view kWithValue[] = {
      "--ssh",   "--ssh-config", "--slurm", "--cwd",   "--env",      "--setup", "--send",  "--remote-bin",
      "--cupti", "--remote-dir", "--steps", "--delay", "--duration", "--range", "--ranks", "--profile-from-start"};
  Arguments kept;
  for (size_t index = 0; index < flags.size(); ++index) {
    const std::string& word = flags[index];
    const std::string name = word.substr(0, word.find('='));
    if (word == "--then-exit") kept.push_back(word);
    if (std::ranges::count(kWithValue, name) == 0 || (name == word && ++index == flags.size())) continue;
    std::string value = name == word ? flags[index] : word.substr(name.size() + 1);
    if (name == "--env") value = value.substr(0, value.find('=')) + "=...";
    kept.insert(kept.end(), {name, name == "--setup" ? "..." : value});
  }
  return shell_join(kept);
}

}  // namespace warpsight
