// Finds, in the text of a Python file, the lines that add to a variable which was seen to grow.
#pragma once

#include <string>
#include <vector>

#include "base/int.h"

namespace warpsight {

// Whether any file may add to it: its name, such as "model.seen['outputs']", goes through an attribute.
bool is_attribute(const std::string& variable);

// Their numbers, from 1. A plain variable is sought in `function` alone, unless that is empty.
std::vector<Int> keeping_lines(const std::vector<std::string>& lines, const std::string& variable,
                               const std::string& function);

}  // namespace warpsight
