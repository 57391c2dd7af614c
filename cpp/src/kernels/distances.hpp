// Sums of squares, one feature at a time, from a strip to many components.
#pragma once

#include "kernels/tile.hpp"

namespace gmmfast {

/// Calls sink(k, v, sum over features j of deviation(x_j, k * n_features + j)²) for every
/// component k and strip vector v. Components go in groups that share the loads of x.
template <class T, class Deviation, class Sink>
GMMFAST_INLINE void sum_squares(const Column<T>* x, Index n_features, Index n_components,
                                const Deviation& deviation, const Sink& sink) {
  constexpr int kGroup = kManyRegisters ? 4 : 2;
  const auto sum_group = [&](Index first, auto group) __attribute__((always_inline)) {
    constexpr int kCount = decltype(group)::value;
    Vec<T> sums[kCount][kStripVectors] = {};
    for (Index j = 0; j < n_features; ++j) {
      const Vec<T> values[] = {x[j][0], x[j][1], x[j][2]};
      GMMFAST_UNROLL
      for (int k = 0; k < kCount; ++k) {
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v) {
          const Vec<T> term = deviation(values[v], (first + k) * n_features + j);
          sums[k][v] = mul_add(term, term, sums[k][v]);
        }
      }
    }
    GMMFAST_UNROLL
    for (int k = 0; k < kCount; ++k) {
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v) sink(first + k, v, sums[k][v]);
    }
  };
  Index first = 0;
  for (; first + kGroup <= n_components; first += kGroup) {
    sum_group(first, std::integral_constant<int, kGroup>{});
  }
  with_constant<kGroup - 1>(n_components - first, [&](auto group) { sum_group(first, group); });
}

/// Squared Euclidean distances to (n_centres, n_features) centres, passed to sink(k, v, distance).
template <class T, class Sink>
GMMFAST_INLINE void squared_distances(const Column<T>* x, Index n_features, const T* centres,
                                      Index n_centres, const Sink& sink) {
  const auto difference = [=](Vec<T> value, Index i) { return value - centres[i]; };
  sum_squares(x, n_features, n_centres, difference, sink);
}

}  // namespace gmmfast
