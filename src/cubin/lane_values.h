// Follows a kernel's integer arithmetic, to tell how each register differs between neighbours in threadIdx.x.
#pragma once

#include <array>

#include "cubin/machine_word.h"

namespace warpsight::cubin {

struct LaneValue {
  Spread spread = Spread::kFixed;
  Int step = 0;                             // for kArgument, what a value from outside the code multiplies
  std::optional<std::int32_t> number = {};  // where the code itself gives it
  bool is_quotient = false;                 // neighbours mostly share it, but not all threads do

  bool is_shared() const { return spread == Spread::kFixed && step == 0; }
};

// Where two ways through the code meet, the one with the larger step counts, and the kernel's time has to confirm it.
// What an unknown instruction makes of a value that differs is unclear.
class LaneValues {
 public:
  LaneValues();

  void run(const MachineWord& word);
  void join(const LaneValues& other);
  LaneValue address_of(const MachineWord& word) const;

 private:
  LaneValue read(Operand operand) const;
  LaneValue signed_read(Operand operand) const;
  LaneValue result_of(const MachineWord& word) const;

  std::array<LaneValue, 256> registers_;
  std::array<std::optional<std::int32_t>, 256> uniform_numbers_;
};

}  // namespace warpsight::cubin
