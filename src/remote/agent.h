// The target's end of a remote run. It keeps each run in a folder, so that the run outlives the link.
#pragma once

#include <string>

namespace warpsight::remote {

// Answers the client on stdin and stdout until it goes. A run is `home`/runs/ID, which holds:
//   run.sh, after.sh   the client's scripts; the first gets its signals, and the second runs when that has ended
//   stdout, stderr     what they printed
//   state              the process that watches them, when it last wrote, and at the end the exit code
//   signal             one for the run, from an agent on another host that shares the folder
//   results/           what the client fetches; a folder in it arrives as one file
//   pieces/            made while there is room, to become such a folder
void serve(const std::string& home);

}  // namespace warpsight::remote
