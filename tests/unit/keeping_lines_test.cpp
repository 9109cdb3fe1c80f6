#include "record/keeping_lines.h"

#include <gtest/gtest.h>

namespace warpsight {
namespace {

using Numbers = std::vector<Int>;

bool adds(const std::string& line, const std::string& variable) { return !keeping_lines({line}, variable, "").empty(); }

TEST(KeepingLines, WaysToAdd) {
  for (const char* line :
       {"kept.append(out)", "kept += loss  # sum", "kept = kept + loss", "kept[f'{a[0]}]'] = out",
        "out, kept = cell(x, kept)", "if log: kept['a'].extend(out)", "kept = cat([kept, x], dim=0)"})
    EXPECT_TRUE(adds(line, "kept['a']")) << line;
}

TEST(KeepingLines, UsesThatAddNothing) {
  for (const char* line :
       {"kept = []", "# kept.append(x)", "print('kept += \\'x')", "unkept += x", "kept_too += x", "self.kept += x",
        "if kept[0] == kept[1]:", "f(kept, key=kept)", "x = kept[0]", "kept[", "="})
    EXPECT_FALSE(adds(line, "kept")) << line;
}

TEST(KeepingLines, AnAttributeUnderAnyObject) {
  EXPECT_TRUE(adds("self.seen[name].append(x)", "runs[...].head.seen[...]"));
  EXPECT_FALSE(adds("seen.append(x)", "head.seen"));
  EXPECT_FALSE(is_attribute("runs[...]"));
}

TEST(KeepingLines, ALocalOnlyInItsFunction) {
  const std::vector<std::string> lines{"class Trainer:", "  def fit(",        "    self,",      "  ):",      "# note",
                                       "    total += x", "  def test(self):", "    total += y", "total += z"};
  EXPECT_EQ(keeping_lines(lines, "total", "Trainer.fit"), Numbers{6});
  EXPECT_EQ(keeping_lines(lines, "total", ""), (Numbers{6, 8, 9}));
}

}  // namespace
}  // namespace warpsight
