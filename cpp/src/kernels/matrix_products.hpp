// Products of data rows with the rows of a C-ordered matrix that is read where it lies. Packing it
// first, as whiten.hpp does, would take longer than a small prediction.
#pragma once

#include "kernels/strip.hpp"
#include "kernels/whiten.hpp"

namespace gmmfast {

/// Calls visit(first, height) on panels of `count` matrix rows, with the height a constant.
template <class Visit>
void for_each_panel(Index count, const Visit& visit) {
  for (Index first = 0; first < count; first += kPanelWidth) {
    with_constant<kPanelWidth>(std::min<Index>(kPanelWidth, count - first),
                               [&](auto height) { visit(first, height); });
  }
}

/// Calls sink(k, v, products) for a strip and each of `Height` matrix rows, `stride` apart, over
/// their first `length` columns.
template <int Height, class T, class Sink>
GMMFAST_INLINE void strip_products(const Column<T>* x, const T* matrix, Index stride, Index length,
                                   const Sink& sink) {
  Vec<T> sums[Height][kStripVectors] = {};
  for (Index j = 0; j < length; ++j) {
    const Vec<T> values[] = {x[j][0], x[j][1], x[j][2]};
    GMMFAST_UNROLL
    for (int k = 0; k < Height; ++k) {
      const Vec<T> entry = broadcast(matrix[k * stride + j]);
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v) sums[k][v] = mul_add(values[v], entry, sums[k][v]);
    }
  }
  GMMFAST_UNROLL
  for (int k = 0; k < Height; ++k) {
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) sink(k, v, sums[k][v]);
  }
}

/// The dot product of two runs of values. The first is read from memory in order.
template <class T, class Stored>
GMMFAST_INLINE T row_product(const Stored* streamed, const T* cached, Index length) {
  constexpr int kChains = 4;
  constexpr Index kStep = Index{kChains} * kLanes<T>;
  Vec<T> sums[kChains] = {};
  Index j = 0;
  for (; j + kStep <= length; j += kStep) {
    prefetch(streamed + j, kPrefetchDistance<Stored>, kStep);
    GMMFAST_UNROLL
    for (int c = 0; c < kChains; ++c) {
      const Index at = j + Index{c} * kLanes<T>;
      sums[c] = mul_add(load<T>(streamed + at), load<T>(cached + at), sums[c]);
    }
  }
  for (; j < length; j += kLanes<T>) {
    prefetch(streamed + j, kPrefetchDistance<Stored>, 1);
    const int count = static_cast<int>(std::min<Index>(kLanes<T>, length - j));
    sums[0] =
        mul_add(load_first<T>(streamed + j, count), load_first<T>(cached + j, count), sums[0]);
  }
  return sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

}  // namespace gmmfast
