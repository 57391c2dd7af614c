// One row against one centre, in float64. This is the arithmetic that defines "nearest".
#pragma once

#include "kernels/strip.hpp"

namespace gmmfast {

/// Returns |row - centre|². With `Accumulate`, also adds weight * (row - centre) to `sums`.
template <bool Accumulate = false>
GMMFAST_INLINE double row_distance(const Rows& rows, Index row, const double* centre,
                                   double weight = 0, double* sums = nullptr) {
  constexpr int kNarrow = 4;
  constexpr Index kStep = kLanes<double>;
  const Index n_features = rows.n_features;
  const Index stride = rows.column_stride;
  double distance = 0;
  with_storage<double>(rows, [&](const auto* data) __attribute__((always_inline)) {
    const auto* values = data + row * rows.row_stride;
    if (n_features <= kNarrow) {
      GMMFAST_UNROLL
      for (Index j = 0; j < kNarrow; ++j) {
        if (j == n_features) break;
        const double deviation = values[j * stride] - centre[j];
        distance += deviation * deviation;
        if constexpr (Accumulate) sums[j] += weight * deviation;
      }
      return;
    }
    const auto squares = [&](Index j, int count) __attribute__((always_inline)) {
      const Vec<double> value = load_features<double>(values, stride, j, count);
      const Vec<double> deviation = value - load_first<double>(centre + j, count);
      if constexpr (Accumulate) add_lanes(weight * deviation, count, sums + j);
      return deviation * deviation;
    };
    Vec<double> even{};
    Vec<double> odd{};
    Index j = 0;
    for (; j + 2 * kStep <= n_features; j += 2 * kStep) {
      even += squares(j, kStep);
      odd += squares(j + kStep, kStep);
    }
    for (; j < n_features; j += kStep)
      even += squares(j, static_cast<int>(std::min(kStep, n_features - j)));
    distance = sum_lanes(even + odd);
  });
  return distance;
}

}  // namespace gmmfast
