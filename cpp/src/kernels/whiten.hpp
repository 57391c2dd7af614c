// y = Uᵀx + b for a strip, with U upper triangular: the heart of a full-covariance E-step.
//
// Outputs are computed in register panels, and only the triangle is touched. The narrow panel
// comes first, where it has the least work.
#pragma once

#include "kernels/strip.hpp"

namespace gmmfast {

inline constexpr int kPanelWidth = kManyRegisters ? 8 : 4;

constexpr Index first_panel_width(Index n_features) { return (n_features - 1) % kPanelWidth + 1; }

constexpr Index triangle_size(Index n) { return n * (n + 1) / 2; }

/// Lays out scale * U, for a C-ordered square U, in the order that `whiten` reads it.
template <class T>
void pack_triangle(const double* upper, Index n_features, double scale, T* packed) {
  for (Index first = 0, end = first_panel_width(n_features); first < n_features;
       first = end, end += kPanelWidth) {
    for (Index i = 0; i < end; ++i) {
      for (Index j = std::max(i, first); j < end; ++j) {
        *packed++ = static_cast<T>(scale * upper[i * n_features + j]);
      }
    }
  }
}

template <int Width, class T, class Sink>
GMMFAST_INLINE const T* whiten_panel(const Column<T>* x, Index first, const T* factor,
                                     const T* offsets, const Sink& sink) {
  Vec<T> y[Width][kStripVectors];
  GMMFAST_UNROLL
  for (int j = 0; j < Width; ++j) y[j][0] = y[j][1] = y[j][2] = broadcast(offsets[first + j]);
  const auto add_feature = [&](const Column<T>& feature, int from) __attribute__((always_inline)) {
    const Vec<T> values[] = {feature[0], feature[1], feature[2]};
    GMMFAST_UNROLL
    for (int j = from; j < Width; ++j) {
      const Vec<T> coefficient = broadcast(*factor++);
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v) y[j][v] = mul_add(values[v], coefficient, y[j][v]);
    }
  };
  for (Index i = 0; i < first; ++i) add_feature(x[i], 0);
  GMMFAST_UNROLL
  for (int i = 0; i < Width; ++i) {
    add_feature(x[first + i], i);
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) sink(first + i, v, y[i][v]);
  }
  return factor;
}

/// Calls sink(feature, v, y) with each vector of the result.
template <int FirstWidth, class T, class Sink>
GMMFAST_INLINE void whiten(const Column<T>* x, Index n_features, const T* factor, const T* offsets,
                           const Sink& sink) {
  factor = whiten_panel<FirstWidth>(x, 0, factor, offsets, sink);
  for (Index first = FirstWidth; first < n_features; first += kPanelWidth) {
    factor = whiten_panel<kPanelWidth>(x, first, factor, offsets, sink);
  }
}

/// result = constant - |Uᵀx + b|²
template <int FirstWidth, class T>
GMMFAST_INLINE void subtract_whitened_norm(const Column<T>* x, Index n_features, const T* factor,
                                           const T* offsets, T constant, Column<T>& result) {
  Vec<T> rest[] = {broadcast(constant), broadcast(constant), broadcast(constant)};
  whiten<FirstWidth>(x, n_features, factor, offsets,
                     [&](Index, int v, Vec<T> y) { rest[v] = mul_subtract_from(y, y, rest[v]); });
  GMMFAST_UNROLL
  for (int v = 0; v < kStripVectors; ++v) result[v] = rest[v];
}

}  // namespace gmmfast
