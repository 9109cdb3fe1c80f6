#include "record/keeping_lines.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace warpsight {
namespace {

// Of Python's lists, sets, dicts, deques and queues, and of numbers and tensors.
constexpr std::string_view kAdditions[] = {
    ".append(", ".appendleft(", ".extend(", ".insert(", ".add(", ".add_(", ".put(",
    ".update(", ".setdefault(", "+=",       "-=",       "*=",    "|="};

bool is_of_name(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// Without its comment, and with nothing inside its strings.
std::string code_of(std::string_view line) {
  std::string code;
  char quote = 0;
  for (size_t at = 0; at < line.size() && (quote != 0 || line[at] != '#'); ++at) {
    const char letter = line[at];
    if (quote == 0) code += letter;
    if (quote != 0 && letter == '\\') ++at;
    if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) quote = quote == 0 ? letter : '\0';
  }
  return code;
}

// What follows each use of a name.
std::vector<std::string_view> after_uses(std::string_view code, std::string_view name, bool as_attribute) {
  std::vector<std::string_view> rests;
  for (size_t at = code.find(name); at != std::string_view::npos; at = code.find(name, at + name.size())) {
    const char before = at == 0 ? ' ' : code[at - 1];
    const std::string_view rest = code.substr(at + name.size());
    if (!is_of_name(before) && (before == '.') == as_attribute && (rest.empty() || !is_of_name(rest[0])))
      rests.push_back(rest);
  }
  return rests;
}

// The first sign of assignment that is in no bracket.
size_t assignment_in(std::string_view code) {
  int depth = 0;
  for (size_t at = 1; at + 1 < code.size(); ++at) {
    depth += (contains("([{", code.substr(at - 1, 1)) ? 1 : 0) - (contains(")]}", code.substr(at - 1, 1)) ? 1 : 0);
    if (depth == 0 && code[at] == '=' && code[at + 1] != '=' && !contains("=!<>", code.substr(at - 1, 1))) return at;
  }
  return std::string_view::npos;
}

std::string_view after_subscripts(std::string_view rest) {
  for (int depth = 0; !rest.empty() && (depth > 0 || rest[0] == '['); rest.remove_prefix(1))
    depth += (rest[0] == '[' ? 1 : 0) - (rest[0] == ']' ? 1 : 0);
  return trim(rest);
}

bool adds_to(std::string_view code, std::string_view name, bool as_attribute) {
  for (const std::string_view rest : after_uses(code, name, as_attribute)) {
    const std::string_view action = after_subscripts(rest);
    if (std::ranges::any_of(kAdditions, [&](std::string_view it) { return action.starts_with(it); })) return true;
    if (rest.starts_with('[') && action.starts_with('=') && !action.starts_with("==")) return true;
  }
  // Its new value is made from the old one, as in `total = total + loss` and `out, state = cell(x, state)`.
  const size_t sign = assignment_in(code);
  return sign != std::string_view::npos && !after_uses(code.substr(0, sign), name, as_attribute).empty() &&
         !after_uses(code.substr(sign), name, as_attribute).empty();
}

// Where the last attribute of "runs[...].seen['outputs']" begins, or else 0.
size_t last_name_in(const std::string& variable) {
  size_t at = variable.empty() ? 0 : variable.size() - 1;
  while (at > 0 && (variable[at - 1] != '.' || !is_of_name(variable[at]))) --at;
  return at;
}

}  // namespace

bool is_attribute(const std::string& variable) { return last_name_in(variable) > 0; }

std::vector<Int> keeping_lines(const std::vector<std::string>& lines, const std::string& variable,
                               const std::string& function) {
  const bool as_attribute = is_attribute(variable);
  const auto first = variable.begin() + static_cast<Int>(last_name_in(variable));
  const std::string name(first, std::find_if_not(first, variable.end(), is_of_name));
  const bool is_local = !as_attribute && !function.empty() && !function.starts_with('<');
  const std::string definition = text("def {}(", function.substr(function.rfind('.') + 1));
  std::vector<Int> numbers;
  size_t own_indent = std::string::npos;  // of the function's first line, while inside it
  for (size_t index = 0; index < lines.size() && !name.empty(); ++index) {
    const std::string code = code_of(lines[index]);
    const size_t indent = code.find_first_not_of(" \t");
    if (indent == std::string::npos) continue;
    // A long list of arguments closes at the indent of its `def`.
    if (indent <= own_indent && code[indent] != ')')
      own_indent = contains(code, definition) ? indent : std::string::npos;
    if ((!is_local || own_indent != std::string::npos) && adds_to(code, name, as_attribute))
      numbers.push_back(static_cast<Int>(index) + 1);
  }
  return numbers;
}

}  // namespace warpsight
