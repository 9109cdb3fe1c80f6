// Each section of a kernel's profile as lines for people.
#pragma once

#include "analysis/kernel/profiles.h"

namespace warpsight {

using Lines = std::vector<std::string>;

struct SectionText {
  std::string_view id;  // as --section takes it; empty for what is always shown
  const char* label;
  Lines (*lines)(const KernelProfile&);  // none where nothing of the section was measured
};

const std::vector<SectionText>& section_texts();

// That of its busiest unit, unless a unit that was not counted may well be busier.
double shown_load(const KernelProfile& kernel);

// "128x4", without the dimensions that are 1 at its end; empty where unknown.
std::string show_extent(Int x, Int y, Int z);
// "long_scoreboard 80%, wait 12%".
std::string show_shares(const std::vector<Share>& shares, size_t most);
// The first of its operators with its inputs, and how many others there are.
std::string show_problems(const KernelUse& use);
// A line of code on one line of a table.
// The program's lines behind a line that torch.compile generated, as in "block.py:9"; empty for any other.
std::string show_origins(const KernelProfile& kernel, const LineRow& row);
// "gemm.cu:12", or "block.py:9, generated line 34".
std::string show_place(const KernelProfile& kernel, const LineRow& row);
std::string show_code(const LineRow& row);

}  // namespace warpsight
