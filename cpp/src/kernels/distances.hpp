// Sums of squares, one feature at a time, from a strip to many components.
#pragma once

#include "kernels/tile.hpp"

namespace gmmfast {

/// Calls sink(k, v, sum over features j of deviation(x_j, of)²) for every component k and strip
/// vector v, where of(table) is table[k * n_features + j]. Components go in groups that share the
/// loads of x.
template <class T, class Ahead, class Deviation, class Sink>
GMMFAST_INLINE void sum_squares(const Column<T>* x, Index n_features, Index n_components,
                                Ahead& shared_ahead, const Deviation& deviation, const Sink& sink) {
  constexpr int kGroup = kManyRegisters ? 4 : 2;
  Ahead ahead = shared_ahead;  // A copy stays in registers.
  const auto sum_group = [&](Index first, auto group) __attribute__((always_inline)) {
    constexpr int kCount = decltype(group)::value;
    Vec<T> sums[kCount][kStripVectors] = {};
    for (Index j = 0; j < n_features; ++j) {
      const Vec<T> values[] = {x[j][0], x[j][1], x[j][2]};
      ahead.step();
      GMMFAST_UNROLL
      for (int k = 0; k < kCount; ++k) {
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v) {
          const Vec<T> term = deviation(values[v], [&](const T* table) {
            return broadcast(table[(first + k) * n_features + j]);
          });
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
  with_constant<kGroup - 1>(n_components - first, [&](auto group) __attribute__((always_inline)) {
    sum_group(first, group);
  });
  shared_ahead = ahead;
}

/// sum_squares for a strip with features along the lanes, and tables padded like its rows. Each
/// component costs one more sum across lanes, but the strip need not be transposed.
template <class T, class Deviation, class Sink>
GMMFAST_INLINE void sum_squares_of_rows(const Vec<T>* rows, Index n_vectors, Index n_components,
                                        ReadAhead& shared_ahead, const Deviation& deviation,
                                        const Sink& sink) {
  ReadAhead ahead = shared_ahead;
  constexpr int kTogether =
      std::min(kLanes<T>, 8);  // More row pointers would not fit in registers.
  for (int v = 0; v < kStripVectors; ++v, rows += kLanes<T> * n_vectors) {
    for (Index k = 0; k < n_components; ++k) {
      Vec<T> sums[kLanes<T>] = {};
      GMMFAST_UNROLL
      for (int first = 0; first < kLanes<T>; first += kTogether) {
        for (Index j = 0; j < n_vectors; ++j) {
          ahead.step();
          const auto of = [&](const T* table) {
            return load<T>(table + (k * n_vectors + j) * kLanes<T>);
          };
          GMMFAST_UNROLL
          for (int i = first; i < first + kTogether; ++i) {
            const Vec<T> term = deviation(rows[i * n_vectors + j], of);
            sums[i] = mul_add(term, term, sums[i]);
          }
        }
      }
      sink(k, v, sum_lanes_of_each<T>(sums));
    }
  }
  shared_ahead = ahead;
}

/// One of the two above, for a tile's strip.
template <class T, class Deviation, class Sink>
GMMFAST_INLINE void sum_squares(Tile<T>& tile, Index strip, bool along_features, Index n_components,
                                const Deviation& deviation, const Sink& sink) {
  const Index n_features = tile.n_features();
  if (along_features) {
    const Index n_vectors = vectors_per_row<T>(n_features);
    sum_squares_of_rows<T>(tile.rows() + strip * kStripRows<T> * n_vectors, n_vectors, n_components,
                           tile.ahead(), deviation, sink);
  } else {
    sum_squares(tile.columns() + strip * n_features, n_features, n_components, tile.ahead(),
                deviation, sink);
  }
}

/// Squared Euclidean distances to (n_centres, n_features) centres, passed to sink(k, v, distance).
template <class T, class Sink>
GMMFAST_INLINE void squared_distances(const Column<T>* x, Index n_features, const T* centres,
                                      Index n_centres, const Sink& sink) {
  const auto difference = [=](Vec<T> value, auto of) { return value - of(centres); };
  struct {
    void step() {}
  } no_read_ahead;
  sum_squares(x, n_features, n_centres, no_read_ahead, difference, sink);
}

}  // namespace gmmfast
