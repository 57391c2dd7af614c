// Dot products between a strip and many centres, in float32 or in integers.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "kernels/strip.hpp"
#include "kernels/whiten.hpp"

namespace gmmfast {

/// The bits of a Vec<float>, for packing integers into them.
using Words = std::uint32_t __attribute__((vector_size(sizeof(Vec<float>))));

/// Where word j of centre k goes: centres are interleaved in panels.
template <int Width = kPanelWidth>
constexpr Index panel_position(Index k, Index j, Index n_words) {
  const auto in_panel = static_cast<Index>(static_cast<std::size_t>(k) % Width);
  return (k - in_panel) * n_words + j * Width + in_panel;
}

/// Calls sink(first, sums) for each panel of listed centres. sums[i][v], for k = listed[first + i],
/// begins as start(k, v) and takes in each of the strip's and the centre's words by
/// sum = accumulate(sum, strip's, centre's). The rows in `next` are fetched meanwhile.
template <class Start, class Accumulate, class Sink>
GMMFAST_INLINE void panel_products(const Column<float>* x, Index n_words, const float* centres,
                                   std::span<const Label> listed, UpcomingRows next,
                                   const Start& start, const Accumulate& accumulate,
                                   const Sink& sink) {
  const Index n_centres = std::ssize(listed);
  next.catch_up(ceil_div(n_centres, kPanelWidth) * n_words);
  const auto panel = [&](Index first, auto width) __attribute__((always_inline)) {
    constexpr int kWidth = decltype(width)::value;
    Vec<float> sums[kWidth][kStripVectors];
    const float* words[kWidth];
    GMMFAST_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v) sums[i][v] = start(listed[first + i], v);
      words[i] = centres + panel_position(listed[first + i], 0, n_words);
    }
    for (Index j = 0; j < n_words; ++j) {
      if (next.any()) next.step();
      const Vec<float> values[] = {x[j][0], x[j][1], x[j][2]};
      GMMFAST_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        const Vec<float> word = broadcast(words[i][j * kPanelWidth]);
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v)
          sums[i][v] = accumulate(sums[i][v], values[v], word);
      }
    }
    sink(first, sums);
  };
  Index first = 0;
  for (; first + kPanelWidth <= n_centres; first += kPanelWidth) {
    panel(first, std::integral_constant<int, kPanelWidth>{});
  }
  with_constant<kPanelWidth - 1>(
      n_centres - first, [&](auto width) __attribute__((always_inline)) { panel(first, width); });
}

/// The same, from starts[k], with a call of sink(i, k, v, sum) for each centre k = listed[i].
template <class Accumulate, class Sink>
GMMFAST_INLINE void dot_products(const Column<float>* x, Index n_words, const float* centres,
                                 const float* starts, std::span<const Label> listed,
                                 UpcomingRows next, const Accumulate& accumulate,
                                 const Sink& sink) {
  panel_products(
      x, n_words, centres, listed, next, [=](Label k, int) { return broadcast(starts[k]); },
      accumulate,
      [&]<int Width>(Index first, const Vec<float>(&sums)[Width][kStripVectors])
          __attribute__((always_inline)) {
            GMMFAST_UNROLL
            for (int i = 0; i < Width; ++i) {
              const Label k = listed[first + i];
              GMMFAST_UNROLL
              for (int v = 0; v < kStripVectors; ++v) sink(first + i, k, v, sums[i][v]);
            }
          });
}

/// For each i up to a vector's worth, sums[i] takes in the vectors at first(i) and second(i) by
/// sum = accumulate(sum, first's, second's). Its lanes are still to be added up.
template <class First, class Second, class Accumulate, class Sum>
GMMFAST_INLINE void pair_products(Index n_vectors, const First& first, const Second& second,
                                  const Accumulate& accumulate, Sum* sums) {
  constexpr int kGroup = 4;
  GMMFAST_UNROLL
  for (int done = 0; done < kLanes<float>; done += kGroup) {
    const Vec<float>* a[kGroup];
    const Vec<float>* b[kGroup];
    GMMFAST_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      a[i] = first(done + i);
      b[i] = second(done + i);
    }
    Vec<float> group[kGroup] = {};
    for (Index j = 0; j < n_vectors; ++j) {
      GMMFAST_UNROLL
      for (int i = 0; i < kGroup; ++i) group[i] = accumulate(group[i], a[i][j], b[i][j]);
    }
    GMMFAST_UNROLL
    for (int i = 0; i < kGroup; ++i) sums[done + i] = std::bit_cast<Sum>(group[i]);
  }
}

/// Whether add_byte_products and add_short_products may be called.
inline bool has_integer_products() {
#if defined(__AVX512F__)
  return __builtin_cpu_supports("avx512vnni") != 0;
#elif defined(__AVX2__)
  return true;
#else
  return false;
#endif
}

/// Without VNNI, each half of a lane has its own 16-bit sum of byte products. It may wrap around on
/// the way, but its end result must fit, as must the two products that it takes in at a time.
inline constexpr bool kNarrowByteSums = !kManyRegisters;

inline bool has_wide_byte_sums() { return !kNarrowByteSums && has_integer_products(); }

/// To each lane of `sums`, adds the four products of unsigned and signed bytes in that lane: four
/// times the work of a float32 multiply-add in the same time. All three are bit patterns.
GMMFAST_INLINE Vec<float> add_byte_products(Vec<float> sums,
                                            [[maybe_unused]] Vec<float> unsigned_bytes,
                                            [[maybe_unused]] Vec<float> signed_bytes) {
#if defined(__AVX512F__)
  // The intrinsic would need the whole module built for VNNI, which the first AVX-512 processors
  // lack.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(unsigned_bytes), "v"(signed_bytes));
#elif defined(__AVX2__)
  Vec<float> products;
  asm("vpmaddubsw %3, %2, %1; vpaddw %1, %0, %0"
      : "+v"(sums), "=&v"(products)
      : "v"(unsigned_bytes), "vm"(signed_bytes));
#endif
  return sums;
}

/// The same for two products of signed 16-bit integers in each lane, on any processor.
GMMFAST_INLINE Vec<float> add_short_pairs(Vec<float> sums, Vec<float> a, Vec<float> b) {
  // With intrinsics, GCC copies the sums between their two types and runs out of registers.
#if defined(__AVX2__)
  Vec<float> products;
  asm("vpmaddwd %2, %3, %1; vpaddd %1, %0, %0" : "+v"(sums), "=&v"(products) : "vm"(a), "v"(b));
  return sums;
#elif defined(__SSE2__)
  asm("pmaddwd %2, %1; paddd %1, %0" : "+x"(sums), "+x"(a) : "x"(b));
  return sums;
#else
  const auto product = [&](unsigned shift) {
    const auto half = [=](Vec<float> word) {
      return std::bit_cast<IntVec<float>>(std::bit_cast<Words>(word) << shift) >> 16;
    };
    return std::bit_cast<Words>(half(a) * half(b));
  };
  return std::bit_cast<Vec<float>>(std::bit_cast<Words>(sums) + product(16) + product(0));
#endif
}

/// add_short_pairs at its fastest, where has_integer_products().
GMMFAST_INLINE Vec<float> add_short_products(Vec<float> sums, Vec<float> a, Vec<float> b) {
#ifdef __AVX512F__
  asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
#else
  return add_short_pairs(sums, a, b);
#endif
}

GMMFAST_INLINE Vec<float> negated_byte_sums(Vec<float> sums) {
  using Halves = std::uint16_t __attribute__((vector_size(sizeof(Words))));
  using Sums = std::conditional_t<kNarrowByteSums, Halves, Words>;
  return std::bit_cast<Vec<float>>(-std::bit_cast<Sums>(sums));
}

/// Each lane's byte products as one 32-bit integer.
GMMFAST_INLINE Words total_of_byte_sums(Vec<float> sums) {
  if (!kNarrowByteSums) return std::bit_cast<Words>(sums);
  const auto ones = std::bit_cast<Vec<float>>(Words{} + 0x0001'0001U);
  return std::bit_cast<Words>(add_short_pairs(Vec<float>{}, ones, sums));
}

/// Vectors are scaled to this length for 16-bit products, so that no entry or sum can overflow.
inline constexpr float kShortLength = 32'000;

/// How many vectors a row takes in 16 bits.
constexpr Index short_vectors_for(Index n_features) {
  return ceil_div(n_features, Index{2} * kLanes<float>);
}

/// Adding this rounds a float to an integer and leaves that in the low bits.
inline constexpr float kIntegerShifter = 0x1.8p23F;

/// Scales two values, rounds them, and packs them into the bits of one.
template <class Bits, class Real>
GMMFAST_INLINE Real to_short_pairs(Real low, Real high, Real scale) {
  const auto rounded = [&](Real value) {
    return std::bit_cast<Bits>(mul_add(value, scale, Real{} + kIntegerShifter));
  };
  return std::bit_cast<Real>((rounded(low) & 0xFFFFU) | (rounded(high) << 16U));
}

/// How far to_short_pairs moves each scaled value.
GMMFAST_INLINE Vec<float> short_rounding_error(Vec<float> values, Vec<float> scale) {
  const Vec<float> shifted = mul_add(values, scale, Vec<float>{} + kIntegerShifter);
  return mul_subtract_from(values, scale, shifted - kIntegerShifter);
}

/// Integer sums with these values, rounded towards zero.
GMMFAST_INLINE Vec<float> to_integer_sums(Vec<float> values) {
  return std::bit_cast<Vec<float>>(__builtin_convertvector(values, IntVec<float>));
}

/// The values of such sums.
GMMFAST_INLINE Vec<float> from_integer_sums(Vec<float> sums) {
  return __builtin_convertvector(std::bit_cast<IntVec<float>>(sums), Vec<float>);
}

}  // namespace gmmfast
