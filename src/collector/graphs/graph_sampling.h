// Times most replays of a steady graph as one block and a sample node by node, which costs a quarter as much.
#pragma once

#include "collector/extension.h"

namespace warpsight {

std::unique_ptr<Extension> make_graph_sampling(Session& session);

}  // namespace warpsight
