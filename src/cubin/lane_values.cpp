#include "cubin/lane_values.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace warpsight::cubin {
namespace {

using enum Spread;

constexpr Int kLanes = 32;
// No array has longer rows, and a product of two such steps fits.
constexpr Int kLargestStep = Int{1} << 30;
constexpr unsigned kThreadX = 0x21, kLane = 0x00;
constexpr int kBlackwell = 100;

LaneValue number(std::int32_t value) { return {.number = value}; }
bool is_linear(const LaneValue& value) { return value.spread == kFixed || value.spread == kArgument; }

LaneValue mixed(const LaneValue& a, const LaneValue& b) {
  if (a.spread == kData || b.spread == kData) return {kData};
  return {a.is_shared() && b.is_shared() && !a.is_quotient && !b.is_quotient ? kFixed : kUnclear};
}

LaneValue sum(const LaneValue& a, const LaneValue& b) {
  if (!is_linear(a) || !is_linear(b)) return mixed(a, b);
  if (a.number == 0 || b.number == 0) return a.number == 0 ? b : a;
  // A row's length outweighs a fixed step.
  if (a.spread != b.spread) return a.spread == kArgument ? a : b;
  const Int step = a.step + b.step;
  if (std::abs(step) > kLargestStep || (step == 0 && a.spread == kArgument)) return {kUnclear};
  return {a.spread, step, {}, a.is_quotient || b.is_quotient};
}

LaneValue product(const LaneValue& a, const LaneValue& b) {
  if (a.number == 0 || b.number == 0) return number(0);
  if (!a.is_shared() && b.is_shared()) return product(b, a);
  if (!a.is_shared() || !is_linear(b)) return mixed(a, b);
  if (b.is_shared()) return {.is_quotient = a.is_quotient || b.is_quotient};
  if (!a.number) return {kArgument, b.step};
  const Int step = b.step * *a.number;
  return std::abs(step) > kLargestStep ? LaneValue{kUnclear} : LaneValue{b.spread, step};
}

LaneValue either(const LaneValue& a, const LaneValue& b) {
  if (!is_linear(a) || !is_linear(b)) return mixed(a, b);
  const auto size = [](const LaneValue& value) { return std::pair(value.spread == kArgument, std::abs(value.step)); };
  const LaneValue& larger = size(b) > size(a) ? b : a;
  return {larger.spread, larger.step, a.number == b.number ? a.number : std::nullopt, a.is_quotient || b.is_quotient};
}

LaneValue shifted_left(const LaneValue& value, const LaneValue& places) {
  if (!places.number || *places.number < 0 || *places.number > 30) return mixed(value, places);
  return product(number(1 << *places.number), value);
}

LaneValue shifted_right(const LaneValue& value, const LaneValue& places) {
  if (!places.number || *places.number < 0 || *places.number > 31 || !is_linear(value)) return mixed(value, places);
  // The sign.
  if (*places.number == 31) return {};
  if (value.spread == kFixed && std::abs(value.step) * kLanes <= Int{1} << *places.number)
    return {.is_quotient = value.is_quotient || value.step != 0};
  return {kUnclear};
}

// The remainder by a power of two, or what is left without it. Either is clear where a warp's values lie in one round.
LaneValue masked(const LaneValue& value, const LaneValue& mask) {
  if (!mask.number || value.spread != kFixed || value.step == 0) return mixed(value, mask);
  const auto ones = static_cast<std::uint32_t>(*mask.number);
  if (ones == 0) return number(0);
  const Int lowest = Int{1} << std::countr_zero(ones), range = std::abs(value.step) * kLanes;
  const Int above = lowest << std::countr_one(ones >> std::countr_zero(ones));
  if (lowest >= range) return {.is_quotient = true};
  return value.step % lowest == 0 && above >= range ? LaneValue{kFixed, value.step} : LaneValue{kUnclear};
}

// The registers that it fills.
unsigned width_of(const MachineWord& word) {
  const CodeKind kind = word.kind();
  const bool loads = kind == CodeKind::kGlobalLoad || kind == CodeKind::kShared || kind == CodeKind::kLocal ||
                     word.opcode() == Opcode::kLoadConstant;
  if (loads) return static_cast<unsigned>(std::max<Int>(word.access_bytes() / 4, 1));
  const bool is_pair = kind == CodeKind::kFp64 || kind == CodeKind::kWiden || word.opcode() == Opcode::kMultiplyWide ||
                       word.opcode() == Opcode::kReadPair;
  return is_pair ? 2 : 1;
}

}  // namespace

LaneValues::LaneValues() { registers_[MachineWord::kZeroRegister] = number(0); }

LaneValue LaneValues::read(Operand operand) const {
  switch (operand.kind) {
    case Operand::Kind::kRegister: return registers_[operand.value];
    case Operand::Kind::kUniformRegister: return {.number = uniform_numbers_[operand.value]};
    case Operand::Kind::kNumber: return number(operand.value);
    case Operand::Kind::kArgument: break;
  }
  return {};
}

LaneValue LaneValues::signed_read(Operand operand) const {
  return operand.is_negated ? product(number(-1), read(operand)) : read(operand);
}

LaneValue LaneValues::address_of(const MachineWord& word) const {
  return product(number(static_cast<std::int32_t>(word.address_factor())), read(word.a()));
}

LaneValue LaneValues::result_of(const MachineWord& word) const {
  const LaneValue a = read(word.a()), b = read(word.b()), c = read(word.c());
  switch (word.opcode()) {
    case Opcode::kMove:
    case Opcode::kAbsolute: return b;
    case Opcode::kReadPair: return {};
    case Opcode::kReadSpecial: return {kFixed, word.bits(72, 8) == kThreadX || word.bits(72, 8) == kLane ? 1 : 0};
    case Opcode::kLoadConstant: return mixed(a, {});
    case Opcode::kSelect:
    case Opcode::kMinMax:
    case Opcode::kVectorMinMax: return either(a, b);
    case Opcode::kAddThree: return sum(sum(signed_read(word.a()), signed_read(word.b())), signed_read(word.c()));
    case Opcode::kAdd:
      if (word.architecture >= kBlackwell) return sum(signed_read(word.a()), signed_read(word.b()));
      [[fallthrough]];
    // Zero times zero plus a number is how the compiler sets a register from the idle 16-bit pipe.
    case Opcode::kHalfMultiplyAdd: return a.number == 0 ? c : mixed(mixed(a, b), c);
    case Opcode::kVectorAdd: return sum(a, signed_read(word.b()));
    case Opcode::kMultiplyAdd:
    case Opcode::kMultiplyWide: return sum(product(a, b), signed_read(word.c()));
    // A division, whose divisor is taken to be a row's length.
    case Opcode::kMultiplyHigh:
      if (a.spread != kFixed || b.spread != kFixed) return mixed(a, b);
      return {.is_quotient = !mixed(a, b).is_shared()};
    case Opcode::kShiftAdd: {
      const auto places = static_cast<std::int32_t>(word.bits(75, 5));
      if (word.bits(80, 1) == 0) return sum(shifted_left(signed_read(word.a()), number(places)), signed_read(word.b()));
      return sum(shifted_right(a, number(32 - places)), b);
    }
    case Opcode::kShift: {
      const bool is_right = word.bits(76, 1) != 0, is_high = word.bits(80, 1) != 0;
      if (is_right) return shifted_right(is_high ? c : a, b);
      return shifted_left(is_high ? c : a, b);
    }
    case Opcode::kLogic: {
      // Its truth table. A compiler writes "or" for a sum whose parts share no bit.
      constexpr unsigned kAnd = 0xc0, kOr = 0xfc, kAndOr = 0xea, kOrAnd = 0xf8;
      const unsigned table = word.bits(72, 8);
      if (table == kAnd) return masked(a, b);
      if (table == kOr) return sum(a, b);
      if (table == kAndOr) return sum(masked(a, b), c);
      return table == kOrAnd ? sum(a, masked(c, b)) : mixed(mixed(a, b), c);
    }
    default: break;
  }
  const CodeKind kind = word.kind();
  if (kind == CodeKind::kGlobalLoad || kind == CodeKind::kShared) return {a.is_shared() ? kFixed : kData};
  if (kind == CodeKind::kGlobalAtomic || kind == CodeKind::kLocal || kind == CodeKind::kExchange) return {kUnclear};
  return word.has_one_operand() ? mixed(b, {}) : mixed(mixed(a, b), c);
}

void LaneValues::run(const MachineWord& word) {
  const unsigned first = word.destination();
  if (word.writes_uniform_register()) {
    const bool is_set = word.opcode() == Opcode::kUniformMove && !word.is_conditional();
    uniform_numbers_[first] = is_set ? read(word.b()).number : std::nullopt;
    if (!is_set) uniform_numbers_[(first + 1) % uniform_numbers_.size()].reset();
  }
  if (!word.writes_register()) return;
  LaneValue result = result_of(word);
  for (unsigned at = first; at < std::min(first + width_of(word), MachineWord::kZeroRegister); ++at) {
    registers_[at] = word.is_conditional() ? either(registers_[at], result) : result;
    // Neighbours share the upper half of an address.
    if (word.opcode() == Opcode::kMultiplyWide) result = {};
  }
}

void LaneValues::join(const LaneValues& other) {
  for (size_t at = 0; at < registers_.size(); ++at) {
    registers_[at] = either(registers_[at], other.registers_[at]);
    if (uniform_numbers_[at] != other.uniform_numbers_[at]) uniform_numbers_[at].reset();
  }
}

}  // namespace warpsight::cubin
