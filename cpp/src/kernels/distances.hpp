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
  constexpr int kGroup = kComponentGroup;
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
GMMFAST_INLINE void sum_squares_of_rows(RowView<T> rows, Index n_features, Index n_components,
                                        ReadAhead& shared_ahead, const Deviation& deviation,
                                        const Sink& sink) {
  constexpr int kRows = std::min(kLanes<T>, 4);
  const Index padded = round_up(n_features, kLanes<T>);
  const Index last = padded - kLanes<T>;
  const auto n_last = static_cast<int>(n_features - last);
  ReadAhead ahead = shared_ahead;
  const auto sum_group = [&](int v, Index first, auto group) __attribute__((always_inline)) {
    constexpr int kCount = decltype(group)::value;
    Vec<T> finished[kCount][kLanes<T>];
    for (int row = 0; row < kLanes<T>; row += kRows) {
      const T* values = rows[v * kLanes<T> + row];
      Vec<T> sums[kCount][kRows] = {};
      const auto add = [&](Index j, int count) __attribute__((always_inline)) {
        Vec<T> x[kRows];
        GMMFAST_UNROLL
        for (int i = 0; i < kRows; ++i)
          x[i] = in_register(load_first<T>(values + i * rows.stride + j, count));
        GMMFAST_UNROLL
        for (int k = 0; k < kCount; ++k) {
          if (k % 2 == 0 || kCount == 2) ahead.step();
          const auto of = [&](const T* table) { return load<T>(table + (first + k) * padded + j); };
          GMMFAST_UNROLL
          for (int i = 0; i < kRows; ++i) {
            const Vec<T> term = deviation(x[i], of);
            sums[k][i] = mul_add(term, term, sums[k][i]);
          }
        }
      };
      for (Index j = 0; j < last; j += kLanes<T>) add(j, kLanes<T>);
      add(last, n_last);
      GMMFAST_UNROLL
      for (int k = 0; k < kCount; ++k) {
        GMMFAST_UNROLL
        for (int i = 0; i < kRows; ++i) finished[k][row + i] = sums[k][i];
      }
    }
    for (int k = 0; k < kCount; ++k) sink(first + k, v, sum_lanes_of_each<T>(finished[k]));
  };
  for (int v = 0; v < kStripVectors; ++v) {
    for (Index first = 0; first < n_components; first += kComponentGroup) {
      with_constant<kComponentGroup>(
          std::min<Index>(kComponentGroup, n_components - first),
          [&](auto group) __attribute__((always_inline)) { sum_group(v, first, group); });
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
    const RowView<T> rows = tile.view();
    sum_squares_of_rows<T>({rows[strip * kStripRows<T>], rows.stride}, n_features, n_components,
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
