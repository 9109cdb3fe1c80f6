// How rows of a dense matrix lie in shared memory, and the order in which a sparse row gathers them, 16 at a step.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "attention/attention.h"

namespace vector_sparse {

constexpr int kStep = 16;
// The stage starts with this many rows of zeros. They fill up a step, where a real row could bring in an infinity.
constexpr int kZeroRows = 8;
// Added to each place of the step that ends a run of them.
constexpr unsigned kLastStep = 0x8000;

// A staged row has this many chunks of 16 bytes.
constexpr int kDepthChunks = kMostDepth / 8;

// Where a row has its first chunk. Chunk c is at that place ^ c, so rows that differ modulo 8 lie in different banks.
__host__ __device__ constexpr unsigned place_of(unsigned staged_row) {
  return staged_row * kDepthChunks + staged_row % 8;
}

struct Slot {
  int staged_row;
  int nonzero;  // -1 for a row of zeros.
};

// Nonzeros `begin` to `end` in whole steps, at least one, with as few eights as possible that meet in a bank.
inline std::vector<Slot> in_steps(const std::vector<int>& columns, int begin, int end, int first_column) {
  std::vector<Slot> slots(std::max(1, pieces(end - begin, kStep)) * kStep), left_over;
  for (size_t at = 0; at < slots.size(); ++at) slots[at] = {int(at % 8), -1};
  std::array<size_t, 8> next = {0, 1, 2, 3, 4, 5, 6, 7};
  for (int j = begin; j < end; ++j) {
    const Slot slot{kZeroRows + columns[j] - first_column, j};
    size_t& at = next[slot.staged_row % 8];
    (at < slots.size() ? slots[at] : left_over.emplace_back()) = slot;
    at += 8;
  }
  // An eight takes as long as its fullest bank, so the rest are spread over the banks and kept to few eights.
  std::array<int, 8> crowd{};
  for (size_t at = slots.size(); !left_over.empty();) {
    if (at-- % 8 == 0) crowd = {};
    if (slots[at].nonzero >= 0) continue;
    const auto least = std::min_element(left_over.begin(), left_over.end(), [&](Slot a, Slot b) {
      return crowd[a.staged_row % 8] < crowd[b.staged_row % 8];
    });
    ++crowd[least->staged_row % 8];
    slots[at] = *least;
    left_over.erase(least);
  }
  return slots;
}

}  // namespace vector_sparse
