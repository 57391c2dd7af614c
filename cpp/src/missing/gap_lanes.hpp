// What every kernel for rows with gaps needs.
#pragma once

#include "kernels/simd.hpp"

namespace gmmfast {

inline constexpr double kLog2RootTwoPi = 1.3257480647361593;

/// A comparison that fails in the lanes that hold NaN.
template <class V>
GMMFAST_INLINE auto is_number(V values) {
  return values == values;  // NOLINT(misc-redundant-expression)
}

/// Bit i is set if lane i is NaN: nothing else has a magnitude that is not above -1.
GMMFAST_INLINE unsigned nan_lanes(Vec<double> values) {
  return lanes_not_above(lane_abs(values), broadcast(-1.0));
}

}  // namespace gmmfast
