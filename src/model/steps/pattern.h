// Finds the repeating step in a sequence of GPU events, and tells kinds of step apart.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "trace/gpu_scan.h"
#include "trace/kernel_classes.h"

namespace warpsight {

// A GPU event without its times.
struct Token {
  static constexpr std::int32_t kMemset = -1, kDeviceCopy = -2, kUpload = -3, kDownload = -4;
  static constexpr std::int32_t kUnnamed = 1 << 30;  // and above: graph blocks

  std::int32_t id = 0;  // a kernel's is its name
  float blocks = 0;

  static Token of(const Trace& trace, const GpuScan& event);
};

// What a stretch of events does. It holds no times, so a slow step stays of its kind and shows in the tail.
struct Signature {
  static constexpr size_t kBits = 512;

  std::bitset<kBits> ids;
  Int events = 0;
  double blocks = 0;

  static size_t bit_of(std::int32_t id) { return static_cast<std::uint32_t>(id) * 0x9E3779B1U >> 23; }
  void add(Token token);
  bool resembles(const Signature& other) const;
};

// Numbers signatures by the first one that they resemble.
class SignatureKinds {
 public:
  static constexpr size_t kMost = 24;  // also the number given to all that come too late

  size_t kind_of(const Signature& signature);
  const std::vector<Signature>& examples() const { return examples_; }

 private:
  std::vector<Signature> examples_;
  size_t last_ = 0;
};

// Wherever events with the ids of `mark` come in a row, a step begins `lead` events before the last of them.
struct StepPattern {
  static constexpr size_t kLongestLead = 4096;  // so many events are held back

  std::vector<std::int32_t> mark;
  size_t lead = 0;
  bool counts_uploads = false;

  // Events that do not count may come between those of the mark.
  bool counts(Token token) const {
    return token.id != Token::kDownload && (counts_uploads || token.id != Token::kUpload);
  }
};

// Follows a sequence of events, and tells where it has a pattern's mark.
class RecentEvents {
 public:
  static constexpr size_t kMost = 32;

  // Takes the next event.
  bool ends(const StepPattern& pattern, Token token);

 private:
  std::array<std::int32_t, kMost> ids_{};  // a ring
  size_t taken_ = 0;
};

// Loops nest: layers in steps, steps in epochs. The step is the outermost loop with kernels of its own, unless a loop
// inside it exchanges data with the host on every turn and is more than a layer. Where nothing shows that loop to be a
// step, it may be a piece of one: see rounds.h.
std::optional<StepPattern> find_pattern(std::span<const Token> tokens, const KernelClasses& classes);

}  // namespace warpsight
