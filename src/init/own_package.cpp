#include "init/own_package.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <map>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace warpsight::setup {

std::optional<std::string> pack_own_installation(const Target& target) {
  const std::string root = install_root();
  const std::string name = target.tarball().substr(0, target.tarball().rfind(".tar.gz"));
  utsname system{};
  uname(&system);
  const bool is_installed = is_folder(root + "/share/doc/warpsight") && is_folder(root + "/lib/warpsight");
  if (!is_installed || !name.ends_with(system.machine)) return {};

  std::map<std::string, std::string> sources;
  for (const char* path : {"bin/warpsight", "lib/warpsight", "lib/libwarpsight_python.so", "share/warpsight"})
    sources[path] = text("{}/{}", root, path);
  // pip puts the module under its own Python's version.
  for (const std::string& folder : list_folder(root + "/lib")) {
    for (const char* module : {"/site-packages/warpsight", "/dist-packages/warpsight"}) {
      if (is_folder(folder + module)) sources["lib/python3/dist-packages/warpsight"] = folder + module;
    }
  }
  const TemporaryFolder links;
  for (const auto& [path, source] : sources) {
    const std::string link = text("{}/{}/{}", links.path(), name, path);
    create_folders(parent_path(link));
    if (path_exists(source) && symlink(source.c_str(), link.c_str()) != 0) return {};
  }
  // The folders made here follow the user's umask, and a container's user is another one.
  ProgramResult packed = run_program({"tar", "-chzf", "-", "--exclude=__pycache__", "--owner=0", "--group=0",
                                      "--mode=a+rX", "-C", links.path(), name});
  if (packed.exit_code != 0) return {};
  return std::move(packed.out);
}

}  // namespace warpsight::setup
