// One row against one centre, in float64. This is the arithmetic that defines "nearest".
#pragma once

#include "kernels/tile.hpp"

namespace gmmfast {

/// Returns |row - centre|². With `Accumulate`, also adds weight * (row - centre) to `sums`.
template <bool Accumulate = false>
GMMFAST_INLINE double row_distance(const Rows& rows, Index row, const double* centre,
                                   double weight = 0, double* sums = nullptr) {
  constexpr Index kStep = 2 * Index{kLanes<double>};
  double distance = 0;
  with_storage<double>(rows, [&](const auto* data) __attribute__((always_inline)) {
    const auto* values = data + row * rows.row_stride;
    const Index n_features = rows.n_features;
    const Index stride = rows.column_stride;
    Index j = 0;
    if (n_features >= kStep) {
      Vec<double> squares[2] = {};
      for (; j + kStep <= n_features; j += kStep) {
        GMMFAST_UNROLL
        for (int half = 0; half < 2; ++half) {
          const Index at = j + half * Index{kLanes<double>};
          Vec<double> value{};
          if (stride == 1) {
            value = load<double>(values + at);
          } else {
            for (int i = 0; i < kLanes<double>; ++i) value[i] = values[(at + i) * stride];
          }
          const Vec<double> deviation = value - load<double>(centre + at);
          squares[half] += deviation * deviation;
          if constexpr (Accumulate) store(sums + at, load<double>(sums + at) + weight * deviation);
        }
      }
      distance = sum_lanes(squares[0] + squares[1]);
    }
    for (; j < n_features; ++j) {
      const double deviation = values[j * stride] - centre[j];
      distance += deviation * deviation;
      if constexpr (Accumulate) sums[j] += weight * deviation;
    }
  });
  return distance;
}

}  // namespace gmmfast
