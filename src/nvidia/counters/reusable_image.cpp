#include "nvidia/counters/reusable_image.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

namespace warpsight::counting {

ReusableImage::ReusableImage(size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  bytes_ = {static_cast<std::uint8_t*>(start), size};
}

ReusableImage::~ReusableImage() { munmap(bytes_.data(), bytes_.size()); }

void ReusableImage::remember() {
  static constexpr std::array<std::uint8_t, 4096> kZeros{};
  pieces_.clear();
  for (size_t offset = 0; offset < bytes_.size(); offset += kZeros.size()) {
    const auto piece = bytes_.subspan(offset, std::min(kZeros.size(), bytes_.size() - offset));
    if (std::memcmp(piece.data(), kZeros.data(), piece.size()) != 0)
      pieces_.emplace_back(offset, std::vector(piece.begin(), piece.end()));
  }
}

void ReusableImage::restore() {
  // Pages that are given back read as zeros. A program that locks its memory cannot give them back.
  if (madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED) != 0) std::ranges::fill(bytes_, 0);
  for (const auto& [offset, piece] : pieces_) std::ranges::copy(piece, bytes_.subspan(offset).begin());
}

}  // namespace warpsight::counting
