// Code points, as UTF-8 and as the surrogate pairs of UTF-16.
#pragma once

#include <string>

namespace warpsight {

inline void append_utf8(char32_t code_point, std::string& out) {
  constexpr unsigned kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  const int more = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  out += static_cast<char>(kLeads[more] | code_point >> (6 * more));
  for (int index = more - 1; index >= 0; --index) out += static_cast<char>(0x80 | (code_point >> (6 * index) & 0x3F));
}

constexpr bool is_high_surrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
constexpr bool is_low_surrogate(char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; }
constexpr char32_t join_surrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

}  // namespace warpsight
