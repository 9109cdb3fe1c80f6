#include "base/units.h"

#include <cmath>
#include <ctime>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace warpsight {
namespace {

struct Scale {
  std::string_view suffix;
  double factor;
};

std::optional<Int> parse_scaled(std::string_view typed, std::span<const Scale> scales) {
  typed = trim(typed);
  const size_t digits = std::min(typed.find_first_not_of("0123456789."), typed.size());
  const std::optional<double> number = parse_real(typed.substr(0, digits));
  const std::string suffix = lowercase(trim(typed.substr(digits)));
  for (const Scale& scale : scales) {
    if (number && suffix == scale.suffix && *number * scale.factor < 4e18) return std::llround(*number * scale.factor);
  }
  return std::nullopt;
}

// Three significant digits in the largest unit that keeps the number at 1 or more.
std::string show_scaled(Int value, std::span<const Scale> scales) {
  if (!known(value)) return "unknown";
  const double size = std::fabs(static_cast<double>(value));
  size_t unit = 0;
  while (unit + 1 < scales.size() && size >= scales[unit + 1].factor * 0.9995) ++unit;
  const double scaled = size / scales[unit].factor;
  const int decimals = unit == 0 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  return text("{}{:.{}f} {}", value < 0 ? "-" : "", scaled, decimals, scales[unit].suffix);
}

}  // namespace

Int parse_duration_ns(std::string_view flag, std::string_view typed) {
  static constexpr Scale kScales[] = {{"ns", 1}, {"us", 1e3}, {"µs", 1e3},   {"ms", 1e6},  {"s", 1e9},
                                      {"", 1e9}, {"m", 6e10}, {"min", 6e10}, {"h", 3.6e12}};
  if (const auto value = parse_scaled(typed, kScales)) return *value;
  throw Error(text("{}: '{}' is not a duration", flag, typed), "Give a number and a unit, such as 250ms, 1.5s or 2m.");
}

Int parse_bytes(std::string_view flag, std::string_view typed) {
  static constexpr Scale kScales[] = {{"", 1},         {"b", 1},        {"k", 1e3},      {"kb", 1e3},    {"m", 1e6},
                                      {"mb", 1e6},     {"g", 1e9},      {"gb", 1e9},     {"t", 1e12},    {"tb", 1e12},
                                      {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  if (const auto value = parse_scaled(typed, kScales)) return *value;
  throw Error(text("{}: '{}' is not a size", flag, typed), "Give a number and a unit, such as 500MB or 2GiB.");
}

std::string show_ns(Int duration_ns) {
  static constexpr Scale kScales[] = {{"ns", 1}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  return show_scaled(duration_ns, kScales);
}

std::string show_bytes(Int bytes) {
  static constexpr Scale kScales[] = {{"B", 1}, {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}};
  return show_scaled(bytes, kScales);
}

std::string show_count(Int count) {
  if (!known(count)) return "unknown";
  std::string digits = std::to_string(count);
  const size_t sign = count < 0 ? 1 : 0;
  for (size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string show_percent(double fraction) {
  if (!std::isfinite(fraction)) return "unknown";
  if (fraction <= 0 && fraction > -0.0005) return "0.0%";
  return fraction > 0 && fraction < 0.0005 ? "<0.1%" : text("{:.1f}%", fraction * 100);
}

std::string counted(Int count, std::string_view noun) {
  return text("{} {}{}", show_count(count), noun,
              count == 1                                    ? ""
              : noun.ends_with('s') || noun.ends_with("ch") ? "es"
                                                            : "s");
}

Int wall_clock_ns() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

}  // namespace warpsight
