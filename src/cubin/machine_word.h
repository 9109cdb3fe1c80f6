// The fields of one instruction. NVIDIA does not publish them, so they are as nvdisasm shows them from sm_75 to sm_120.
#pragma once

#include <cstdint>
#include <optional>

#include "format/code_rows.h"

namespace warpsight::cubin {

// The low nine bits. The next three say which operand is no register.
enum class Opcode : unsigned {
  kMove = 0x002,
  kReadPair = 0x005,
  kSelect = 0x007,
  kAddThree = 0x010,
  kShiftAdd = 0x011,
  kLogic = 0x012,
  kAbsolute = 0x013,
  kMinMax = 0x017,
  kShift = 0x019,
  kMultiplyAdd = 0x024,
  kMultiplyWide = 0x025,
  kMultiplyHigh = 0x027,
  kHalfMultiplyAdd = 0x031,
  kAdd = 0x035,  // before Blackwell, another form of kHalfMultiplyAdd
  kVectorAdd = 0x036,
  kVectorMinMax = 0x048,
  kUniformMove = 0x082,
  kReadSpecial = 0x119,
  kCall = 0x144,
  kBranch = 0x147,
  kExit = 0x14d,
  kLoadConstant = 0x182,
};

struct Operand {
  enum class Kind : std::uint8_t { kRegister, kUniformRegister, kNumber, kArgument } kind;
  std::int32_t value = 0;  // a register's number, or the number itself
  bool is_negated = false;
};

struct MachineWord {
  static constexpr unsigned kZeroRegister = 255;

  std::uint64_t low = 0, high = 0;
  int architecture = 0;

  unsigned bits(int first, int count) const;
  Opcode opcode() const { return static_cast<Opcode>(bits(0, 9)); }
  bool is_conditional() const;
  CodeKind kind() const;

  unsigned destination() const { return bits(16, 8); }
  bool writes_register() const;
  // Of the registers that a whole warp shares.
  bool writes_uniform_register() const;
  bool has_one_operand() const;
  Operand a() const;
  Operand b() const;
  Operand c() const;

  // Of a load, a store or an atomic.
  Int access_bytes() const;
  Int address_factor() const;
  // Of a branch or a call, in instructions from the next one.
  Int jump() const;
};

}  // namespace warpsight::cubin
