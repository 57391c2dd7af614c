#pragma once

#include "kernels/simd.hpp"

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
};

}  // namespace gmmfast
