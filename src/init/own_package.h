// The running installation packed as a tarball, for one who has a wheel or a .deb and no source.
#pragma once

#include <optional>
#include <string>

#include "init/target.h"

namespace warpsight::setup {

// Nothing where this is a build folder, is for another processor or cannot record, or where tar fails.
std::optional<std::string> pack_own_installation(const Target& target);

}  // namespace warpsight::setup
