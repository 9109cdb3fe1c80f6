#include "analysis/durations.h"

#include <algorithm>
#include <bit>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cstdint>

#include "format/codec.h"

namespace warpsight {
namespace {

constexpr size_t kFewestRecent = 2048;
constexpr int kKeptBits = 12;

// A value and how often it occurs: twice the step from the last value, plus 1 where a count follows.
class RunReader {
 public:
  explicit RunReader(std::string_view packed) : packed_(packed) {}
  bool next() {
    if (packed_.empty()) return false;
    const std::uint64_t code = take_varint(packed_);
    value += static_cast<Int>(code >> 1);
    count = (code & 1) != 0 ? static_cast<Int>(take_varint(packed_)) : 1;
    return true;
  }
  Int value = 0;
  Int count = 0;

 private:
  std::string_view packed_;
};

class RunWriter {
 public:
  void add(Int value, Int count) {
    if (value != value_) close_run();
    value_ = value;
    count_ += count;
  }
  std::string finish() {
    close_run();
    packed_.shrink_to_fit();
    return std::move(packed_);
  }

 private:
  void close_run() {
    if (count_ == 0) return;
    put_varint(static_cast<std::uint64_t>(value_ - written_) << 1 | (count_ > 1 ? 1 : 0), packed_);
    if (count_ > 1) put_varint(count_, packed_);
    written_ = value_;
    count_ = 0;
  }
  std::string packed_;
  Int written_ = 0;
  Int value_ = 0;
  Int count_ = 0;
};

// The middle of the value's bucket, so that rounding twice changes nothing.
Int rounded(Int value) {
  const int dropped = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value))) - kKeptBits;
  return dropped <= 0 ? value : (value >> dropped << dropped) | Int{1} << (dropped - 1);
}

}  // namespace

void Durations::add(Int duration_ns) {
  ++count_;
  accumulate(total_ns_, duration_ns);
  min_ns_ = std::min(min_ns_, duration_ns);
  max_ns_ = std::max(max_ns_, duration_ns);
  recent_.push_back(duration_ns);
  // In step with what is packed, so that each value is repacked a constant number of times on average.
  if (recent_.size() >= std::max(kFewestRecent, packed_.size() / 4)) pack();
}

void Durations::pack() const {
  if (recent_.empty()) return;
  boost::sort::spreadsort::integer_sort(recent_.begin(), recent_.end());
  const auto kept = [&](Int value) { return count_ > kExactCalls ? rounded(value) : value; };
  RunWriter merged;
  auto fresh = recent_.begin();
  for (RunReader old(packed_); old.next(); merged.add(kept(old.value), old.count)) {
    for (; fresh != recent_.end() && *fresh < old.value; ++fresh) merged.add(kept(*fresh), 1);
  }
  for (; fresh != recent_.end(); ++fresh) merged.add(kept(*fresh), 1);
  packed_ = merged.finish();
  recent_.clear();
}

Int Durations::at_rank(Int rank) const {
  pack();
  RunReader run(packed_);
  while (run.next() && rank >= run.count) rank -= run.count;
  return std::clamp(run.value, min_ns_, max_ns_);
}

Int Durations::median_ns() const {
  if (count_ == 0) return kUnknown;
  const Int lower = at_rank((count_ - 1) / 2);
  return lower + (at_rank(count_ / 2) - lower) / 2;
}

}  // namespace warpsight
