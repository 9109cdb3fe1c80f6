// A point's settings by name. They come from flags, and from the columns of a sweep's points file.
#pragma once

#include <map>

#include "gpu/product.h"
#include "matrix/lines.h"

namespace vector_sparse {

class Options {
 public:
  // `words` are pairs of --name and value.
  Options(const std::vector<std::string>& words, std::initializer_list<std::string_view> known) {
    for (size_t at = 0; at < words.size(); at += 2) {
      const std::string name = words[at].rfind("--", 0) == 0 ? words[at].substr(2) : "";
      if (std::find(known.begin(), known.end(), name) == known.end()) {
        throw Fault("there is no flag " + in_quotes(words[at]) + " here. --help lists them");
      }
      if (at + 1 == words.size()) throw Fault(words[at] + " needs a value");
      values_[name] = words[at + 1];
    }
  }

  bool has(const std::string& name) const { return values_.count(name) > 0; }
  std::string text(const std::string& name, const std::string& otherwise) const {
    return has(name) ? values_.at(name) : otherwise;
  }

  // "auto" is the same as leaving it out.
  int whole(const std::string& name, int least, int most, int otherwise) const {
    const std::string typed = text(name, "auto");
    if (typed != "auto" && !parse_whole(typed, least, most, otherwise))
      throw Fault(not_whole(name, typed, least, most));
    return otherwise;
  }

  Tile tile() const {
    return {whole("warps", 1, 32, kByRule), whole("split", 1, 64, kByRule), whole("prefetch", 0, 1, kByRule),
            whole("blocks", 1, kMostRows, kByRule), whole("shape", 0, 99, kByRule)};
  }

  // These options under each line of a tab-separated file, whose first line has the names.
  std::vector<Options> with_each_line(const std::string& path) const {
    Lines lines(path);
    lines.next();
    const std::vector<std::string> names = cells(lines.rest());
    if (std::find(names.begin(), names.end(), "point") == names.end()) lines.fail("no column is named 'point'");
    std::vector<Options> points;
    while (lines.next()) {
      const std::vector<std::string> values = cells(lines.rest());
      if (values.size() != names.size()) lines.fail("this line does not have one cell for each column");
      Options& point = points.emplace_back(*this);
      for (size_t index = 0; index < names.size(); ++index) point.values_[names[index]] = values[index];
    }
    return points;
  }

 private:
  static std::vector<std::string> cells(std::string_view line) {
    std::vector<std::string> found(1);
    for (const char letter : line) {
      if (letter == '\t') {
        found.emplace_back();
      } else if (letter != '\r') {
        found.back() += letter;
      }
    }
    return found;
  }

  std::map<std::string, std::string> values_;
};

}  // namespace vector_sparse
