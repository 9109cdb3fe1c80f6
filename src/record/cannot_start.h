// Why a command does not start, with the fix for what its first word seems meant to be.
#pragma once

#include <string>

#include "base/error.h"

namespace warpsight {

// `cause` is an errno.
Error cannot_start(const std::string& program, int cause);
// Throws for what exec would refuse, or would hand to a shell that it was not written for.
void check_startable(const std::string& program);

}  // namespace warpsight
