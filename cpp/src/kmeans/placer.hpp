#pragma once

#include <array>

#include "kernels/strided.hpp"

namespace gmmfast {

/// Turns rows into float32 offsets from an origin. It is small, so that a loop can keep a copy in
/// registers.
struct Placer {
  const double* origin;
  const float* origin_as_float;  ///< The same point. Only for float32 rows.
  double per_unit;               ///< Scales float64 rows only.

  /// `count` of a contiguous row's features from j on, and then zeros.
  template <class Stored>
  GMMFAST_INLINE Vec<float> operator()(const Stored* row, Index j, int count) const {
    if constexpr (std::is_same_v<Stored, float>) {
      return load_first<float>(row + j, count) - load_first<float>(origin_as_float + j, count);
    } else {
      const auto half = [&](int first) __attribute__((always_inline)) {
        const int n = std::clamp(count - first, 0, kLanes<double>);
        return (load_first<double>(row + j + first, n) -
                load_first<double>(origin + j + first, n)) *
               per_unit;
      };
      return narrow(half(0), half(kLanes<double>));
    }
  }

  /// Walks along rows two vectors at a time, which make one of 16-bit pairs. For each such word,
  /// calls visit(placed), where placed(row) gives the two, with zeros after the last feature.
  template <class Visit>
  GMMFAST_INLINE void for_each_word(Index n_features, const Visit& visit) const {
    constexpr int kWidth = kLanes<float>;
    constexpr Index kPair = Index{2} * kWidth;
    const auto word = [&](Index j, int n_low, int n_high) __attribute__((always_inline)) {
      visit([&](const auto* row) __attribute__((always_inline)) {
        return std::array{(*this)(row, j, n_low),
                          n_high > 0 ? (*this)(row, j + kWidth, n_high) : Vec<float>{}};
      });
    };
    Index j = 0;
    for (; j + kPair <= n_features; j += kPair) word(j, kWidth, kWidth);
    if (j < n_features)
      word(j, lanes_from<float>(j, n_features), lanes_from<float>(j + kWidth, n_features));
  }
};

}  // namespace gmmfast
