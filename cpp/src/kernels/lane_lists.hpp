// Listing the lanes that pass a test. A scalar loop would branch unpredictably, or else make each
// store's address wait for the test before it.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "kernels/simd.hpp"

namespace gmmfast {

/// The positions of each byte's set bits.
alignas(32) inline constexpr auto kSetBits = [] {
  std::array<std::array<std::int32_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    std::int32_t* position = table[byte].data();
    for (unsigned bits = byte; bits != 0; bits &= bits - 1) *position++ = std::countr_zero(bits);
  }
  return table;
}();

/// Writes the positions, counted from `first`, of the lanes of a Vec<T> whose bit is set. Returns
/// how many. `positions` needs a vector's worth of room.
template <class T, class Position>
GMMFAST_INLINE int list_lanes(unsigned lanes, Position first, Position* positions) {
  constexpr unsigned kWidth = std::min(kLanes<T>, 8);
  using Narrow __attribute__((vector_size(kWidth * sizeof(std::int32_t)))) = std::int32_t;
  using Wide __attribute__((vector_size(kWidth * sizeof(Position)))) = Position;
  int count = 0;
  GMMFAST_UNROLL
  for (unsigned done = 0; done < kLanes<T>; done += kWidth) {
    const unsigned byte = (lanes >> done) & ((1U << kWidth) - 1);
    Narrow offsets;
    std::memcpy(&offsets, kSetBits[byte].data(), sizeof(offsets));
    const Wide listed = __builtin_convertvector(offsets, Wide) + (first + Position(done));
    std::memcpy(positions + count, &listed, sizeof(listed));
    count += std::popcount(byte);
  }
  return count;
}

/// Lists each i from `first` up to `end` for which compare(a(i), b(i)) holds. Returns how many. The
/// values are floats or 32-bit integers, and `compare` must take vectors of them too.
template <class Position, class A, class Compare, class B>
GMMFAST_INLINE Index list_where(Position first, Position end, const A& a, Compare compare,
                                const B& b, Position* positions) {
  using Values =
      std::conditional_t<std::is_same_v<decltype(a(first)), float>, Vec<float>, IntVec<float>>;
  const auto compare_lanes = [&]<int... I>(std::integer_sequence<int, I...>)
                                 __attribute__((always_inline)) {
                                   return compare(Values{a(first + I)...}, Values{b(first + I)...});
                                 };
  Index count = 0;
  for (; first + kLanes<float> <= end; first += kLanes<float>) {
    const unsigned lanes =
        lanes_where(compare_lanes(std::make_integer_sequence<int, kLanes<float>>{}));
    count += list_lanes<float>(lanes, first, positions + count);
  }
  for (; first < end; ++first) {
    positions[count] = first;
    count += static_cast<Index>(compare(a(first), b(first)));
  }
  return count;
}

// NOLINTBEGIN(portability-simd-intrinsics): compilers do not find these instructions.

/// Writes the values in those lanes. `kept` needs a vector's worth of room.
template <class T>
GMMFAST_INLINE void keep_lanes(unsigned lanes, Vec<T> values, T* kept) {
  lanes &= (1U << unsigned{kLanes<T>}) - 1;
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == sizeof(float)) {
    store(kept, _mm512_maskz_compress_ps(lanes, values));
  } else {
    store(kept, _mm512_maskz_compress_pd(lanes, values));
  }
#elif defined(__AVX2__)
  // A double moves as two floats.
  constexpr unsigned kDoubled[] = {0, 3, 12, 15};
  if (sizeof(T) == sizeof(double)) lanes = kDoubled[lanes & 3U] | kDoubled[lanes >> 2U] << 4U;
  store(kept,
        Vec<T>(_mm256_permutevar8x32_ps(__m256(values), std::bit_cast<__m256i>(kSetBits[lanes]))));
#else
  for (int i = 0; i < kLanes<T>; ++i) kept[i] = values[kSetBits[lanes][i]];
#endif
}

// NOLINTEND(portability-simd-intrinsics)

}  // namespace gmmfast
