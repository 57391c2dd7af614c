// Log-sum-exp over components, in base 2: the densities' coefficients absorb the change of base,
// which leaves the exponential with no range-reduction multiply.
#pragma once

#include <array>
#include <bit>
#include <limits>

#include "kernels/strip.hpp"

namespace gmmfast {

/// Chebyshev fits of (2^f - 1) / f on [-1/2, 1/2], highest power first.
template <class T>
inline constexpr auto kExp2Coefficients = std::to_array<double>(
    {7.070977866508138e-09, 1.0205905413765595e-07, 1.3215451633221434e-06, 1.5252672924850737e-05,
     0.00015403530424776529, 0.0013333558200794592, 0.009618129107618665, 0.05550410866465167,
     0.24022650695910075, 0.6931471805599462});
template <>
inline constexpr auto kExp2Coefficients<float> =
    std::to_array<float>({0.0013381302537320797F, 0.009666368515385448F, 0.05550381013796457F,
                          0.2402234903802036F, 0.6931471805599453F});

/// 2^t for t in [-infinity, 0]: exactly 1 at 0, and 0 below the normal range. The relative error
/// is under 3e-7 for float and 1e-15 for double.
template <class T>
GMMFAST_INLINE Vec<T> exp2_nonpositive(Vec<T> t) {
  const auto exp2_fraction = [](Vec<T> fraction) {
    // Horner's rule in the square: half as many steps have to wait for each other.
    constexpr auto& kTerms = kExp2Coefficients<T>;
    constexpr std::size_t kFirst = 2 - kTerms.size() % 2;
    const auto pair = [=](std::size_t i) {
      return mul_add(broadcast(kTerms[i]), fraction, broadcast(kTerms[i + 1]));
    };
    const Vec<T> square = fraction * fraction;
    Vec<T> sum = kFirst == 2 ? pair(0) : broadcast(kTerms[0]);
    GMMFAST_UNROLL
    for (std::size_t i = kFirst; i < kTerms.size(); i += 2) sum = mul_add(sum, square, pair(i));
    return mul_add(sum, fraction, broadcast(T{1}));
  };
#ifdef __AVX512F__
  if constexpr (std::is_same_v<T, float>) {
    const Vec<T> fraction = _mm512_reduce_ps(t, _MM_FROUND_TO_NEAREST_INT);
    return _mm512_scalef_ps(exp2_fraction(fraction), t - fraction);
  } else {
    const Vec<T> fraction = _mm512_reduce_pd(t, _MM_FROUND_TO_NEAREST_INT);
    return _mm512_scalef_pd(exp2_fraction(fraction), t - fraction);
  }
#else
  // Adding kShifter rounds t to an integer and leaves its biased exponent in the low bits.
  constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;
  constexpr T kBias = std::numeric_limits<T>::max_exponent - 1;
  constexpr T kShifter = static_cast<T>(std::uint64_t{1} << unsigned{kMantissaBits}) + kBias;
  t = lane_max(t, broadcast(-kBias));
  const Vec<T> shifted = t + kShifter;
  const auto power = std::bit_cast<Vec<T> >(std::bit_cast<IntVec<T> >(shifted) << kMantissaBits);
  return exp2_fraction(t - (shifted - kShifter)) * power;
#endif
}

/// Replaces each row's log2 terms by 2^(term - peak), where peak is the row's largest term. The
/// row's log2-sum-exp is then peak + log2(total), with total in [1, n_terms].
template <class T>
GMMFAST_INLINE void exponentiate(Column<T>* terms, Index n_terms, Column<T>& peak,
                                 Column<T>& total) {
  Vec<T> largest[] = {terms[0][0], terms[0][1], terms[0][2]};
  for (Index k = 1; k < n_terms; ++k) {
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) largest[v] = lane_max(largest[v], terms[k][v]);
  }
  Vec<T> sums[kStripVectors] = {};
  for (Index k = 0; k < n_terms; ++k) {
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      const Vec<T> share = exp2_nonpositive<T>(terms[k][v] - largest[v]);
      terms[k][v] = share;
      sums[v] += share;
    }
  }
  GMMFAST_UNROLL
  for (int v = 0; v < kStripVectors; ++v) {
    peak[v] = largest[v];
    total[v] = sums[v];
  }
}

/// Adds up peak + log2(total) over the rows of a tile.
template <class T>
class Log2Sum {
 public:
  explicit Log2Sum(Index n_terms)
      : bits_per_strip_(kStripVectors *
                        static_cast<Index>(std::bit_width(static_cast<std::size_t>(n_terms)))) {}

  /// For rows of weight 1, totals are multiplied up so that many share one logarithm.
  GMMFAST_INLINE void add(const Column<T>& peak, const Column<T>& total) {
    if (product_bits_ + bits_per_strip_ >= std::numeric_limits<T>::max_exponent) take_logarithm();
    product_ *= total[0] * total[1] * total[2];
    product_bits_ += bits_per_strip_;
    sum_ += peak[0] + peak[1] + peak[2];
  }

  GMMFAST_INLINE void add(const Column<T>& peak, const Column<T>& total, const Column<T>& weights) {
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      sum_ = mul_add(weights[v], peak[v] + lane_log2(total[v]), sum_);
    }
  }

  double result() {
    if (product_bits_ > 0) take_logarithm();
    return sum_lanes(sum_);
  }

 private:
  void take_logarithm() {
    sum_ += lane_log2(product_);
    product_ = broadcast(T{1});
    product_bits_ = 0;
  }

  Vec<T> sum_{};
  Vec<T> product_ = broadcast(T{1});
  Index product_bits_ = 0;
  Index bits_per_strip_;
};

}  // namespace gmmfast
