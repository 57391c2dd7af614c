// Multiplying and rounding 8- and 16-bit integers that are packed into the lanes of a Vec<float>.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/buffer.hpp"
#include "kernels/simd.hpp"

namespace gmmfast {

/// The bits of a Vec<float>, for packing integers into them.
using Words = std::uint32_t __attribute__((vector_size(sizeof(Vec<float>))));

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
