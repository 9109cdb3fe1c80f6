// fft-size: a transform's length has a large prime factor, so cuFFT computes it through several longer ones.
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// cuFFT's manual: lengths with a larger prime factor take Bluestein's algorithm.
constexpr Int kLargestDirectPrime = 127;
// That is two or three transforms of at least twice the length.
constexpr double kShareOfGoodLength = 0.25;
// No GPU holds a longer one, and the search for a good length stays short.
constexpr Int kLongest = Int{1} << 31;

bool has_only_factors_to(Int length, Int largest) {
  for (Int factor = 2; factor <= largest; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

// Unknown where all are good.
Int awkward_length(const Trace& trace, const Operator& transform) {
  const std::vector<Int>& sizes = sizes_at(transform, 0);
  const Argument* axes = argument_at(transform, 1);
  if (axes == nullptr || !axes->items) return kUnknown;
  for (const Int axis : *axes->items) {
    if (axis < 0 || axis >= std::ssize(sizes)) continue;
    // Its input holds only half of the spectrum.
    const bool is_halved = trace.string(transform.name) == "aten::_fft_c2r" && axis == axes->items->back();
    const Int length = is_halved ? number_at(transform, 3) : sizes[axis];
    if (length > 0 && length <= kLongest && !has_only_factors_to(length, kLargestDirectPrime)) return length;
  }
  return kUnknown;
}

class FftSize : public Rework {
 public:
  using Rework::Rework;

  Finding word(const Setting& setting) const override {
    Int good = length_;
    while (known(good) && !has_only_factors_to(good, 7)) ++good;
    return complete(
        setting,
        {.title = "An FFT's length has a large prime factor",
         .evidence = text("cuFFT computes {} through longer ones, by Bluestein's algorithm. {}",
                          known(length_) ? text("a transform of {}", counted(length_, "point")) : "such a transform",
                          cost_in_words(setting)),
         .fix =
             text("Pad to a power of two, or to any length with no prime factor above 7{}. `scipy.fft.next_fast_len` "
                  "finds one. A convolution stays the same, and a spectrum gets other frequencies.",
                  known(good) ? text(", such as `n={}`", good) : "")});
  }

 private:
  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    for (size_t index = 0; costs_.has(KernelClass::kFourier) && index < slice.work.size(); ++index) {
      const Operator* transform = transform_.of(trace, costs_.paths(), slice.work[index].ranges);
      const Int length = transform == nullptr ? kUnknown : awkward_length(trace, *transform);
      if (!known(length) && !costs_[index].kernel->has(trait::kAwkwardLength)) continue;
      length_ = value_or(length, length_);
      shorten(slice, index, kShareOfGoodLength * slice.work[index].duration_ns(), plan);
    }
  }

  Surrounding transform_{"aten::_fft_r2c aten::_fft_c2c aten::_fft_c2r"};
  Int length_ = kUnknown;
};

}  // namespace

Rule fft_size_rule() { return timeline_rule<FftSize>("fft-size", Need::kGpuWork); }

}  // namespace warpsight
