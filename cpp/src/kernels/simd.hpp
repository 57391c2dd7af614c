// The SIMD vocabulary of the kernels: Eigen's packets, plus the few operations that Eigen lacks.
// Arithmetic, comparisons, `?:` and `[]` on a packet are the compiler's vector operators.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#include "gmmfast/rows.hpp"

// Loops over register arrays must unroll fully, or the arrays end up in memory.
#define GMMFAST_UNROLL _Pragma("GCC unroll 32")
#define GMMFAST_INLINE [[gnu::always_inline]] inline

namespace gmmfast {

#if defined(__AVX512F__)
inline constexpr const char* kInstructionSet = "avx512";
#elif defined(__AVX2__)
inline constexpr const char* kInstructionSet = "avx2";
#else
inline constexpr const char* kInstructionSet = "baseline";
#endif

/// 32 vector registers, as opposed to 16. It sets the kernels' panel sizes.
#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr bool kManyRegisters = true;
#else
inline constexpr bool kManyRegisters = false;
#endif

template <class T>
using Vec = typename Eigen::internal::packet_traits<T>::type;

template <class T>
inline constexpr int kLanes = sizeof(Vec<T>) / sizeof(T);

/// Integers with the width and the lanes of Vec<T>; also the type of a comparison.
template <class T>
using IntVec = decltype(Vec<T>{} < Vec<T>{});

// NOLINTBEGIN(portability-simd-intrinsics): this file is the portability layer.

template <class T>
GMMFAST_INLINE Vec<T> broadcast(T value) {
  return Eigen::internal::pset1<Vec<T>>(value);
}

/// Makes the compiler load a value once. GCC would read it from memory again for each use.
template <class V>
GMMFAST_INLINE V in_register(V value) {
#ifdef __x86_64__
  asm("" : "+v"(value));
#endif
  return value;
}

/// a * b + c
template <class V>
GMMFAST_INLINE V mul_add(V a, V b, V c) {
  return Eigen::internal::pmadd(a, b, c);
}

/// c - a * b
template <class V>
GMMFAST_INLINE V mul_subtract_from(V a, V b, V c) {
  return Eigen::internal::pnmadd(a, b, c);
}

template <class V>
GMMFAST_INLINE V lane_max(V a, V b) {
  return Eigen::internal::pmax(a, b);
}

template <class V>
GMMFAST_INLINE V lane_min(V a, V b) {
  return Eigen::internal::pmin(a, b);
}

template <class V>
GMMFAST_INLINE V lane_abs(V a) {
  return Eigen::internal::pabs(a);
}

template <class V>
GMMFAST_INLINE V lane_round(V a) {
  return Eigen::internal::print(a);
}

/// Correctly rounded, since the build turns EIGEN_FAST_MATH off.
template <class V>
GMMFAST_INLINE V lane_sqrt(V a) {
  return Eigen::internal::psqrt(a);
}

template <class V>
GMMFAST_INLINE V lane_log2(V a) {
  return Eigen::internal::plog2(a);
}

template <class V>
GMMFAST_INLINE V lane_exp(V a) {
  return Eigen::internal::pexp(a);
}

template <class V>
GMMFAST_INLINE V lane_cos(V a) {
  return Eigen::internal::pcos(a);
}

template <class V>
GMMFAST_INLINE V lane_sin(V a) {
  return Eigen::internal::psin(a);
}

template <class V>
GMMFAST_INLINE auto sum_lanes(V a) {
  return Eigen::internal::predux(a);
}

/// Given a vector's worth of vectors, lane i of the result combines the lanes of vectors[i].
/// It can go in two stages: a smaller `Count` folds that many into one, and a later call with
/// that number as `Folded` takes the results.
template <int Count, int Folded = 1, class V, class Combine>
GMMFAST_INLINE V fold_lanes_of_each(const V* vectors, const Combine& combine) {
  if constexpr (Count == Folded) {
    return *vectors;
  } else {
    // Shuffles across 128-bit blocks are slow unless they move whole blocks. So neighbouring lanes
    // are combined within each block first, and then neighbouring blocks.
    constexpr int kAllLanes = sizeof(V) / sizeof(V{}[0]);
    constexpr int kBlock = 16 / sizeof(V{}[0]);
    constexpr int kItem = Count <= kBlock ? 1 : kBlock;
    constexpr int kSpan = Count <= kBlock ? kBlock : kAllLanes;
    const V a = fold_lanes_of_each<Count / 2, Folded>(vectors, combine);
    const V b = fold_lanes_of_each<Count / 2, Folded>(vectors + Count / 2 / Folded, combine);
    const auto every_other =
        [&]<int... I>(int skip, std::integer_sequence<int, I...>) __attribute__((always_inline)) {
          return V{(I % kSpan < kSpan / 2
                        ? a
                        : b)[I / kSpan * kSpan + I % (kSpan / 2) * 2 - I % kItem + skip]...};
        };
    constexpr auto kAll = std::make_integer_sequence<int, kAllLanes>{};
    return combine(every_other(0, kAll), every_other(kItem, kAll));
  }
}

template <class T, int Count = kLanes<T>, int Folded = 1>
GMMFAST_INLINE Vec<T> sum_lanes_of_each(const Vec<T>* vectors) {
  return fold_lanes_of_each<Count, Folded>(vectors, std::plus<>{});
}

template <class V>
GMMFAST_INLINE auto max_of_lanes(V a) {
  return Eigen::internal::predux_max(a);
}

/// Bit i is set unless a[i] > b[i]; so it is set where either is NaN.
template <class V>
GMMFAST_INLINE unsigned lanes_not_above(V a, V b) {
  [[maybe_unused]] constexpr bool kSingle = sizeof(a[0]) == sizeof(float);
#if defined(__AVX512F__)
  if constexpr (kSingle) {
    return _mm512_cmp_ps_mask(a, b, _CMP_NGT_UQ);
  } else {
    return _mm512_cmp_pd_mask(a, b, _CMP_NGT_UQ);
  }
#elif defined(__AVX2__)
  if constexpr (kSingle) {
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_NGT_UQ));
  } else {
    return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_NGT_UQ));
  }
#else
  unsigned bits = 0;
  for (unsigned i = 0; i < sizeof(a) / sizeof(a[0]); ++i) bits |= unsigned{!(a[i] > b[i])} << i;
  return bits;
#endif
}

/// Bit i is set if a comparison held in lane i.
GMMFAST_INLINE unsigned lanes_where(IntVec<float> held) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  return _mm256_movemask_ps(__m256(held));
#else
  return lanes_not_above(held ? Vec<float>{} : broadcast(1.0F), Vec<float>{});
#endif
}

/// Reads `count` values (at most a vector's worth) from any address, and nothing beyond them. The
/// other lanes are zero. Stored floats may be widened to doubles.
template <class T, class Stored>
GMMFAST_INLINE Vec<T> load_first(const Stored* values, int count) {
  if constexpr (!std::is_same_v<T, Stored>) {
    static_assert(sizeof(Stored) < sizeof(T));
#ifdef __AVX512F__
    return _mm512_cvtps_pd(_mm256_maskz_loadu_ps((1U << static_cast<unsigned>(count)) - 1, values));
#else
    return Eigen::internal::pcast<Vec<Stored>, Vec<T>>(load_first<Stored>(values, count));
#endif
  } else {
    if (__builtin_constant_p(count) && count == kLanes<T>)
      return Eigen::internal::ploadu<Vec<T>>(values);
#if defined(__AVX512F__)
    const unsigned mask = (1U << static_cast<unsigned>(count)) - 1;
    if constexpr (sizeof(T) == sizeof(float)) {
      return _mm512_maskz_loadu_ps(mask, values);
    } else {
      return _mm512_maskz_loadu_pd(mask, values);
    }
#elif defined(__AVX2__)
    if constexpr (sizeof(T) == sizeof(float)) {
      return _mm256_maskload_ps(values, __m256i(IntVec<T>{0, 1, 2, 3, 4, 5, 6, 7} < count));
    } else {
      return _mm256_maskload_pd(values, __m256i(IntVec<T>{0, 1, 2, 3} < count));
    }
#else
    Vec<T> result{};
    for (int i = 0; i < kLanes<T>; ++i) result[i] = i < count ? values[i] : 0;
    return result;
#endif
  }
}

GMMFAST_INLINE Vec<float> narrow(Vec<double> low, Vec<double> high) {
  return Eigen::internal::pcast<Vec<double>, Vec<float>>(low, high);
}

/// Reads a whole vector from any address.
template <class T, class Stored>
GMMFAST_INLINE Vec<T> load(const Stored* values) {
  if constexpr (std::is_same_v<T, Stored>) {
    return Eigen::internal::ploadu<Vec<T>>(values);
  } else {
    return load_first<T>(values, kLanes<T>);
  }
}

template <class T>
GMMFAST_INLINE void store(T* destination, Vec<T> values) {
  Eigen::internal::pstoreu(destination, values);
}

/// Writes the first `count` lanes (at most all), and nothing beyond them.
template <class T>
GMMFAST_INLINE void store_first(T* destination, Vec<T> values, int count) {
#ifdef __AVX512F__
  const unsigned mask = (1U << static_cast<unsigned>(count)) - 1;
  if constexpr (sizeof(T) == sizeof(float)) {
    _mm512_mask_storeu_ps(destination, mask, values);
  } else {
    _mm512_mask_storeu_pd(destination, mask, values);
  }
#else
  if (count == kLanes<T>) {
    store(destination, values);
  } else {
    for (int i = 0; i < count; ++i) destination[i] = values[i];
  }
#endif
}

/// Adds the first `count` lanes to float64 sums. `count` may be anything: it is clamped.
template <class V>
GMMFAST_INLINE void add_lanes(V values, Index count, double* sums) {
  constexpr int kCount = sizeof(values) / sizeof(values[0]);
#ifdef __AVX512F__
  const unsigned mask = (1U << static_cast<unsigned>(std::clamp<Index>(count, 0, kCount))) - 1;
  const auto add = [](__m512d wide, __mmask8 lanes, double* to) {
    _mm512_mask_storeu_pd(to, lanes, wide + _mm512_maskz_loadu_pd(lanes, to));
  };
  if constexpr (kCount == kLanes<double>) {
    add(values, mask, sums);
  } else {
    add(_mm512_cvtps_pd(_mm512_castps512_ps256(values)), mask, sums);
    add(_mm512_cvtps_pd(_mm512_extractf32x8_ps(values, 1)), mask >> 8U, sums + kLanes<double>);
  }
#else
  if (count >= kCount) {
    for (int i = 0; i < kCount; ++i) sums[i] += values[i];
  } else {
    for (int i = 0; i < count; ++i) sums[i] += values[i];
  }
#endif
}

/// A square of values that `transpose` flips in registers.
template <class T>
using Square = Eigen::internal::PacketBlock<Vec<T>, kLanes<T>>;

template <class V, int N>
GMMFAST_INLINE void transpose(Eigen::internal::PacketBlock<V, N>& square) {
  Eigen::internal::ptranspose(square);
}

/// While one of these lives, this thread's subnormal results become zero. Tiny responsibilities
/// would otherwise slow x86 processors a hundredfold.
class [[maybe_unused]] FlushSubnormals {
#ifdef __SSE2__
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

// NOLINTEND(portability-simd-intrinsics)

/// Calls body(std::integral_constant<int, value>), for a value in 1...Max.
template <int Max, class Body>
GMMFAST_INLINE void with_constant(Index value, const Body& body) {
  if (value == Max) {
    body(std::integral_constant<int, Max>{});
  } else if constexpr (Max > 1) {
    with_constant<Max - 1>(value, body);
  }
}

/// Calls body(T{}), with T float or double.
template <class Body>
decltype(auto) with_precision(Precision precision, const Body& body) {
  return precision == Precision::float32 ? body(float{}) : body(double{});
}

}  // namespace gmmfast
