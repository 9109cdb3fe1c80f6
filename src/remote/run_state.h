// What the watcher of a remote run writes of it, and how an agent tells from that whether it is over.
#pragma once

#include <string>

#include "base/int.h"

namespace warpsight::remote {

struct RunState {
  std::string watcher;
  Int pid = 0;  // of run.sh, while it runs
  Int exit_code = -1;
  Int written_ns = kUnknown;  // by the watcher's clock, each second

  static RunState read(const std::string& path);
  // Of one length, so that it can be rewritten in place on a disk that has since filled.
  std::string line() const;

  bool has_ended() const;
  // One name often stands for several login nodes.
  bool is_on_this_host() const;
};

// Another host's processes can't be seen, so there a watcher shows only by its writing.
class Silence {
 public:
  // To be asked again and again. True once the watcher has most likely gone down with its host.
  bool is_long(const RunState& state);

 private:
  Int written_ns_ = kUnknown;
  Int asked_ns_ = 0;
  Int length_ns_ = 0;
};

}  // namespace warpsight::remote
