// Moving rows between the caller's layout and the kernels'.
//
// A strip is three vectors' worth of rows, transposed: one Column for each feature, with the rows
// along the lanes. A tile is a run of strips. Three vectors share each broadcast coefficient and
// hide each other's latency. A short last strip repeats its last row with weight zero, so kernels
// need no remainder loops.
#pragma once

#include <algorithm>

#include "kernels/buffer.hpp"
#include "kernels/simd.hpp"

namespace gmmfast {

inline constexpr int kStripVectors = 3;

template <class T>
inline constexpr Index kStripRows = Index{kStripVectors} * kLanes<T>;

/// One value for each row of a strip.
template <class T>
struct Column {
  Vec<T> vectors[kStripVectors];

  Vec<T>& operator[](int v) { return vectors[v]; }
  const Vec<T>& operator[](int v) const { return vectors[v]; }
  T* values() { return reinterpret_cast<T*>(vectors); }
  [[nodiscard]] const T* values() const { return reinterpret_cast<const T*>(vectors); }
};

template <class T>
constexpr Index strips_for(Index n_rows) {
  return ceil_div(n_rows, kStripRows<T>);
}

/// Calls body(data) with the rows' data as a typed pointer. Work is never narrower than storage.
template <class T, class Body>
GMMFAST_INLINE void with_storage(const Rows& rows, const Body& body) {
  if (std::is_same_v<T, float> || rows.precision == Precision::float32) {
    body(static_cast<const float*>(rows.data));
  } else {
    body(static_cast<const T*>(rows.data));
  }
}

namespace tile_detail {

/// Packs a strip from wherever row_start(i) says that its row i begins.
template <class T, class RowStart>
GMMFAST_INLINE void pack_scattered(const Rows& rows, const RowStart& row_start, const T* origin,
                                   Column<T>* strip) {
  const Index n_features = rows.n_features;
  if (rows.column_stride != 1 || 4 * n_features < kLanes<T>) {
    for (Index j = 0; j < n_features; ++j) {
      const Index offset = j * rows.column_stride;
      const T centre = origin[j];
      for (Index i = 0; i < kStripRows<T>; ++i)
        strip[j].values()[i] = row_start(i)[offset] - centre;
    }
    return;
  }
  for (int v = 0; v < kStripVectors; ++v) {
    for (Index j = 0; j < n_features; j += kLanes<T>) {
      const int width = static_cast<int>(std::min<Index>(kLanes<T>, n_features - j));
      const Vec<T> centre = load_first<T>(origin + j, width);
      Square<T> square;
      GMMFAST_UNROLL
      for (int i = 0; i < kLanes<T>; ++i) {
        square.packet[i] = load_first<T>(row_start(v * kLanes<T> + i) + j, width) - centre;
      }
      transpose(square);
      GMMFAST_UNROLL
      for (int i = 0; i < kLanes<T>; ++i) {
        if (i < width) strip[j + i][v] = square.packet[i];
      }
    }
  }
}

/// With the width known, the compiler turns this loop into a few shuffles.
template <int Features, class T, class Stored>
void pack_narrow(const Stored* __restrict values, const T* __restrict origin, T* __restrict strip) {
  for (Index i = 0; i < kStripRows<T>; ++i) {
    GMMFAST_UNROLL
    for (int j = 0; j < Features; ++j) {
      strip[j * kStripRows<T> + i] = values[i * Features + j] - origin[j];
    }
  }
}

template <class T, class Stored>
void pack_strip(const Rows& rows, const Stored* start, Index count, const T* origin,
                Column<T>* strip) {
  constexpr int kNarrow = 4;
  const Index n_features = rows.n_features;
  const Index stride = rows.row_stride;
  if (count < kStripRows<T>) {
    const auto padded = [&](Index i) { return start + std::min(i, count - 1) * stride; };
    pack_scattered(rows, padded, origin, strip);
  } else if (stride == 1) {
    for (Index j = 0; j < n_features; ++j) {
      const Stored* column = start + j * rows.column_stride;
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v)
        strip[j][v] = load<T>(column + v * kLanes<T>) - origin[j];
    }
  } else if (rows.column_stride == 1 && stride == n_features && n_features <= kNarrow) {
    with_constant<kNarrow>(n_features,
                           [&](auto width) { pack_narrow<width>(start, origin, strip->values()); });
  } else {
    pack_scattered(rows, [&](Index i) { return start + i * stride; }, origin, strip);
  }
}

}  // namespace tile_detail

/// Packs `count` consecutive rows, less `origin`.
template <class T>
void pack_tile(const Rows& rows, Index first, Index count, const T* origin, Column<T>* tile) {
  with_storage<T>(rows, [&](const auto* data) {
    for (Index done = 0; done < count; done += kStripRows<T>, tile += rows.n_features) {
      tile_detail::pack_strip(rows, data + (first + done) * rows.row_stride, count - done, origin,
                              tile);
    }
  });
}

/// Some rows: `count` from `first` on, or those in `listed`.
struct RowSelection {
  Index first = 0;
  Index count = 0;
  const Index* listed = nullptr;

  Index operator[](Index i) const { return listed != nullptr ? listed[first + i] : first + i; }

  /// At most `size` rows from position `start` on. Past the end, the last row stands in.
  [[nodiscard]] RowSelection part(Index start, Index size) const {
    start = std::min(start, count - 1);
    return {first + start, std::min(size, count - start), listed};
  }
};

/// Packs one strip of rows, less `origin`.
template <class T>
void pack_selection(const Rows& rows, RowSelection selection, const T* origin, Column<T>* strip) {
  if (selection.listed == nullptr) {
    pack_tile(rows, selection.first, selection.count, origin, strip);
    return;
  }
  with_storage<T>(rows, [&](const auto* data) {
    decltype(data) starts[kStripRows<T>];
    for (Index i = 0; i < kStripRows<T>; ++i) {
      starts[i] = data + selection[std::min(i, selection.count - 1)] * rows.row_stride;
    }
    tile_detail::pack_scattered(rows, [&](Index i) { return starts[i]; }, origin, strip);
  });
}

/// The weights of the strip that starts at row `first`, times `scale`, and zero from row `end` on.
template <class T>
GMMFAST_INLINE void pack_weights(const Rows& rows, Index first, Index end, double scale,
                                 Column<T>& column) {
  const int count = static_cast<int>(std::min(end - first, kStripRows<T>));
  T* values = column.values();
  if (rows.weights == nullptr) {
    for (int i = 0; i < kStripRows<T>; ++i) values[i] = i < count ? T{1} : T{0};
    return;
  }
  const double* weights = rows.weights + first;
  if (count == kStripRows<T>) {
    for (int i = 0; i < kStripRows<T>; ++i) values[i] = static_cast<T>(weights[i] * scale);
    return;
  }
  column = {};
  for (int i = 0; i < count; ++i) values[i] = static_cast<T>(weights[i] * scale);
}

/// Copies one row with its features along the lanes, zero-padded to whole vectors.
template <class T>
GMMFAST_INLINE void pack_row(const Rows& rows, Index row, Vec<T>* vectors) {
  with_storage<T>(rows, [&](const auto* data) {
    const auto* values = data + row * rows.row_stride;
    const Index last = (rows.n_features - 1) / kLanes<T>;
    if (rows.column_stride == 1) {
      for (Index v = 0; v < last; ++v) vectors[v] = load<T>(values + v * kLanes<T>);
      vectors[last] = load_first<T>(values + last * kLanes<T>,
                                    static_cast<int>(rows.n_features - last * kLanes<T>));
    } else {
      vectors[last] = Vec<T>{};
      T* out = reinterpret_cast<T*>(vectors);
      for (Index j = 0; j < rows.n_features; ++j) out[j] = values[j * rows.column_stride];
    }
  });
}

/// Writes the first `count` rows of a strip to a C-ordered matrix of `n_columns`.
template <class T, class Out>
void unpack_strip(const Column<T>* strip, Index n_columns, Index count, Out* destination) {
  Index j = 0;
  if constexpr (std::is_same_v<T, Out>) {
    for (; count == kStripRows<T> && j + kLanes<T> <= n_columns; j += kLanes<T>) {
      for (int v = 0; v < kStripVectors; ++v) {
        Square<T> square;
        GMMFAST_UNROLL
        for (int i = 0; i < kLanes<T>; ++i) square.packet[i] = strip[j + i][v];
        transpose(square);
        GMMFAST_UNROLL
        for (int i = 0; i < kLanes<T>; ++i) {
          store(destination + (v * kLanes<T> + i) * n_columns + j, square.packet[i]);
        }
      }
    }
  }
  for (; j < n_columns; ++j) {
    for (Index i = 0; i < count; ++i) {
      destination[i * n_columns + j] = static_cast<Out>(strip[j].values()[i]);
    }
  }
}

}  // namespace gmmfast
