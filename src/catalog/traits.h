// What the name of a kernel or a range can tell beyond its class. Rules ask for these, and never for a part of a name.
#pragma once

#include <cstdint>

namespace warpsight {

using Traits = std::uint32_t;

namespace trait {

inline constexpr Traits kLearns = 1 << 0;         // only training runs it
inline constexpr Traits kAttends = 1 << 1;        // it is attention, or a part of it
inline constexpr Traits kChooses = 1 << 2;        // it picks a token or a label from scores
inline constexpr Traits kAppends = 1 << 3;        // it can add to a KV cache
inline constexpr Traits kSeesImages = 1 << 4;     // a convolution, but for the short ones in language models
inline constexpr Traits kTorchCompiled = 1 << 5;  // torch.compile made it

// Of kernels.
inline constexpr Traits kMapsOneArray = 1 << 6;  // element by element, so that it could be fused with its neighbours
inline constexpr Traits kMapsTwoArrays = 1 << 7;
inline constexpr Traits kUnfusedUpdate = 1 << 8;  // one of several passes of an optimizer that has a fused form
inline constexpr Traits kAutotunes = 1 << 9;      // a compiler runs it around the candidates that it times
inline constexpr Traits kTriton = 1 << 10;        // it is written in tiles, and not in threads
inline constexpr Traits kHidesType = 1 << 11;     // its name is the same for several number types
inline constexpr Traits kSoftmax = 1 << 16;
inline constexpr Traits kConvertsLayout = 1 << 17;  // of images, between channels first and last
inline constexpr Traits kChannelsFirst = 1 << 18;   // it has a form for channels last that is about twice as fast
inline constexpr Traits kSlowAttention = 1 << 19;   // fused, but by a back end that others beat on 16-bit values
inline constexpr Traits kBoundByMemory = 1 << 20;   // a part of a product that uses each value about once
inline constexpr Traits kUsesFp64 = 1 << 21;
inline constexpr Traits kMixesFp64 = 1 << 22;      // and narrower values too
inline constexpr Traits kFusedUpdate = 1 << 23;    // a whole optimizer in one pass
inline constexpr Traits kAwkwardLength = 1 << 14;  // an FFT whose length has a large prime factor
inline constexpr Traits kRecurrentCell = 1 << 15;  // one time step of a layer that has a form for whole sequences

// Of ranges.
inline constexpr Traits kHoldsOperators = 1 << 12;  // recorded as an operator, though the program did not call it
inline constexpr Traits kRepeatsKernel = 1 << 13;   // it lies around one kernel, and only repeats that one's name

}  // namespace trait
}  // namespace warpsight
