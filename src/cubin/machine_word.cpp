#include "cubin/machine_word.h"

#include <algorithm>

namespace warpsight::cubin {
namespace {

using enum Operand::Kind;

constexpr int kHopper = 90;

bool is_among(unsigned code, std::initializer_list<unsigned> codes) { return std::ranges::count(codes, code) > 0; }

// The operand in bits 32 to 63.
Operand wide_operand(const MachineWord& word) {
  constexpr Operand::Kind kByForm[] = {kRegister, kRegister, kNumber,          kArgument,
                                       kNumber,   kArgument, kUniformRegister, kUniformRegister};
  const Operand::Kind kind = kByForm[word.bits(9, 3)];
  if (kind == kNumber) return {kind, static_cast<std::int32_t>(word.bits(32, 32))};
  return {kind, static_cast<std::int32_t>(word.bits(32, 8)), word.bits(63, 1) != 0};
}

Operand late_operand(const MachineWord& word) {
  return {kRegister, static_cast<std::int32_t>(word.bits(64, 8)), word.bits(75, 1) != 0};
}

bool is_swapped(const MachineWord& word) { return is_among(word.bits(9, 3), {2, 3, 7}); }

}  // namespace

unsigned MachineWord::bits(int first, int count) const {
  return static_cast<unsigned>((first < 64 ? low >> first : high >> (first - 64)) & ((std::uint64_t{1} << count) - 1));
}

bool MachineWord::is_conditional() const {
  constexpr unsigned kAlways = 7;
  // A branch has a second predicate, and from Blackwell on may take a uniform one.
  const bool has_second =
      opcode() == Opcode::kBranch && (bits(87, 4) != kAlways || bits(9, 3) != 4 || bits(32, 2) != 0);
  return bits(12, 4) != kAlways || has_second;
}

CodeKind MachineWord::kind() const {
  using enum CodeKind;
  const unsigned code = bits(0, 9);
  if (is_among(code, {0x020, 0x021, 0x023})) return kFp32;             // FMUL, FADD, FFMA
  if (is_among(code, {0x028, 0x029, 0x02a, 0x02b})) return kFp64;      // DMUL, DADD, DSETP, DFMA
  if (is_among(code, {0x037, 0x03c, 0x03f})) return kTensor;           // IMMA, HMMA, DMMA
  if (is_among(code, {0x006, 0x189, 0x1a1, 0x1c4})) return kExchange;  // VOTE, SHFL, MATCH, REDUX
  if (is_among(code, {0x180, 0x181})) return kGlobalLoad;
  if (is_among(code, {0x185, 0x186})) return kGlobalStore;
  if (is_among(code, {0x18a, 0x18e, 0x1a3, 0x1a6, 0x1a8, 0x1a9})) return kGlobalAtomic;
  if (is_among(code, {0x184, 0x188, 0x18c, 0x18d})) return kShared;
  if (is_among(code, {0x183, 0x187})) return kLocal;
  // F2F to or from 64 bits, with the size of its result.
  if (code == 0x110) return bits(75, 2) == 3 ? kWiden : kNarrow;
  return kOther;
}

bool MachineWord::writes_uniform_register() const {
  const unsigned code = bits(0, 9);
  return (code >= 0x080 && code < 0x100) || is_among(code, {0x1ac, 0x1c3, 0x1c4});
}

bool MachineWord::writes_register() const {
  const unsigned code = bits(0, 9);
  const bool sets_predicate = is_among(code, {0x004, 0x00b, 0x00c, 0x01c, 0x02a, 0x034, 0x102});
  const bool stores = is_among(code, {0x185, 0x186, 0x187, 0x188, 0x18e, 0x1a6, 0x1ae});
  const bool controls = (code >= 0x140 && code < 0x160) || is_among(code, {0x118, 0x11a, 0x11d, 0x18f, 0x192, 0x1af});
  return !sets_predicate && !stores && !controls && !writes_uniform_register() && destination() != kZeroRegister;
}

// Conversions, and functions such as the reciprocal. Theirs is b().
bool MachineWord::has_one_operand() const {
  return (bits(0, 9) >= 0x100 && bits(0, 9) <= 0x113) || bits(0, 9) == 0x045;
}

Operand MachineWord::a() const { return {kRegister, static_cast<std::int32_t>(bits(24, 8)), bits(72, 1) != 0}; }
Operand MachineWord::b() const { return is_swapped(*this) ? late_operand(*this) : wide_operand(*this); }
Operand MachineWord::c() const { return is_swapped(*this) ? wide_operand(*this) : late_operand(*this); }

Int MachineWord::access_bytes() const {
  constexpr Int kBySize[] = {1, 1, 2, 2, 4, 8, 16, 16};
  // An atomic has its type there.
  const bool is_atomic = kind() == CodeKind::kGlobalAtomic || is_among(bits(0, 9), {0x18c, 0x18d});
  return is_atomic ? 4 : kBySize[bits(73, 3)];
}

Int MachineWord::address_factor() const {
  constexpr Int kFactors[] = {1, 4, 8, 16};
  return kind() == CodeKind::kShared ? kFactors[bits(78, 2)] : 1;
}

Int MachineWord::jump() const {
  // In words of four bytes. Hopper put the low eight bits elsewhere.
  const Int upper = static_cast<std::int64_t>(low) >> 34;
  return (architecture >= kHopper ? upper * 256 + bits(16, 8) : upper) / 4;
}

}  // namespace warpsight::cubin
