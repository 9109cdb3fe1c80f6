// One product's random inputs and its output, on the host and on the GPU.
#pragma once

#include <array>

#include "device_array.h"
#include "gpu/rules.h"
#include "matrix/encoding.h"
#include "matrix/random.h"

namespace vector_sparse {

enum class Operation { kSpmm, kSddmm };

inline const char* name_of(Operation operation) { return operation == Operation::kSpmm ? "spmm" : "sddmm"; }

using Halves = std::vector<__half>;

inline int padded(int width) { return pieces(width, 8) * 8; }

// Uniform in [-1, 1], in steps of 1/2048. Each row is followed by zeros up to `pitch`.
inline Halves random_halves(size_t rows, int width, int pitch, Random& random) {
  static const auto steps = [] {
    std::array<__half, 4097> all;
    for (int step = 0; step <= 4096; ++step) all[step] = __float2half_rn(step / 2048.0f - 1);
    return all;
  }();
  Halves halves(rows * pitch);
  for (size_t row = 0; row < rows; ++row) {
    for (int column = 0; column < width; ++column) halves[row * pitch + column] = steps[random.below(steps.size())];
  }
  return halves;
}

// The first row gets one, since that is where a kernel looks when it has no nonzero.
inline Halves with_infinities(Halves halves, int width, int pitch, int count, Random& random) {
  for (int at = 0; at < count && !halves.empty(); ++at) {
    const size_t row = at == 0 ? 0 : random.below(halves.size() / pitch);
    halves[row * pitch + random.below(width)] = __float2half_rn(at % 2 == 0 ? INFINITY : -INFINITY);
  }
  return halves;
}

// Fills an output with 61280, which no result comes near. Not with NaN, since a library may multiply it by beta = 0.
inline void poison(__half* output, size_t count) { CHECK_CUDA(cudaMemset(output, 0x7b, count * sizeof(__half))); }

struct Shape {
  Operation operation;
  int v;
  int width;  // N or K. In memory it is padded to a multiple of 8.
  bool longest_first;
  bool has_infinities = false;

  bool operator==(const Shape& other) const {
    return operation == other.operation && v == other.v && width == other.width &&
           longest_first == other.longest_first && has_infinities == other.has_infinities;
  }
};

class Operands {
 public:
  Operands(Pattern own_pattern, const Shape& shape, Random random)
      : pattern(fitting(std::move(own_pattern), shape)),
        shape(shape),
        pitch(padded(shape.width)),
        left(is_spmm() ? input(pattern.nonzeros(), shape.v, shape.v, 2, random)
                       : input(rows(), shape.width, pitch, 2, random)),
        right(input(pattern.cols, shape.width, pitch, 12, random)),
        out_size(is_spmm() ? size_t(rows()) * pitch : size_t(pattern.nonzeros()) * shape.v),
        spans_(row_spans(pattern, shape.longest_first)),
        columns_(pattern.columns),
        left_(left),
        right_(right),
        out_(out_size) {}

  bool is_spmm() const { return shape.operation == Operation::kSpmm; }
  int rows() const { return pattern.rows * shape.v; }
  Halves out() const { return out_.to_host(); }

  Product product() const {
    const SparseView sparse{spans_.get(), columns_.get(), pattern.rows, pattern.cols, pattern.nonzeros(), shape.v};
    return {sparse, left_.get(), right_.get(), out_.get(), pitch};
  }

  const Pattern pattern;
  const Shape shape;
  const int pitch;
  const Halves left, right;
  const size_t out_size;

 private:
  Halves input(size_t count, int width, int apart, int infinities, Random& random) const {
    Halves finite = random_halves(count, width, apart, random);
    return with_infinities(std::move(finite), width, apart, shape.has_infinities ? infinities : 0, random);
  }

  static Pattern fitting(Pattern pattern, const Shape& shape) {
    require_indexable({nullptr, nullptr, pattern.rows, pattern.cols, pattern.nonzeros(), shape.v}, padded(shape.width));
    return pattern;
  }

  DeviceArray<RowSpan> spans_;
  DeviceArray<int> columns_;
  DeviceArray<__half> left_, right_, out_;
};

}  // namespace vector_sparse
