// Memory that can be put back to an earlier state for far less than a copy of it.
//
// CUPTI's image of counter values has room for every metric of 80 kernels. A pass fills little of it, and it starts as
// little but zeros, so copying a blank one over it would take a third of each change of pass.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpsight::counting {

class ReusableImage {
 public:
  // It starts as zeros. Throws std::bad_alloc.
  explicit ReusableImage(size_t size);
  ReusableImage(const ReusableImage&) = delete;
  ReusableImage& operator=(const ReusableImage&) = delete;
  ~ReusableImage();

  std::span<std::uint8_t> bytes() const { return bytes_; }
  void remember();
  // To what it held at remember().
  void restore();

 private:
  std::span<std::uint8_t> bytes_;
  std::vector<std::pair<size_t, std::vector<std::uint8_t>>> pieces_;  // those that are not zeros, by offset
};

}  // namespace warpsight::counting
