// Moving rows between the caller's layout and the kernels'.
//
// A strip is three vectors' worth of rows, transposed: one Column for each feature, with the rows
// along the lanes. A tile is a run of strips. Three vectors share each broadcast coefficient and
// hide each other's latency. A short last strip repeats its last row with weight zero, so kernels
// need no remainder loops.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "kernels/buffer.hpp"
#include "kernels/prefetch.hpp"
#include "kernels/simd.hpp"
#include "kernels/strided.hpp"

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
  [[nodiscard]] T total() const { return sum_lanes(vectors[0] + vectors[1] + vectors[2]); }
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

/// Fills a strip from read(i, j, count), which gives `count` of row i's features from j on.
template <class T, class Read>
GMMFAST_INLINE void transpose_into(Column<T>* strip, Index n_features, const Read& read) {
  for (int v = 0; v < kStripVectors; ++v) {
    for (Index j = 0; j < n_features; j += kLanes<T>) {
      const int width = static_cast<int>(std::min<Index>(kLanes<T>, n_features - j));
      Square<T> square;
      GMMFAST_UNROLL
      for (int i = 0; i < kLanes<T>; ++i) square.packet[i] = read(v * kLanes<T> + i, j, width);
      transpose(square);
      GMMFAST_UNROLL
      for (int i = 0; i < kLanes<T>; ++i) {
        if (i < width) strip[j + i][v] = square.packet[i];
      }
    }
  }
}

namespace strip_detail {

/// Packs a strip from wherever row_start(i) says that its row i begins.
template <bool Consecutive = false, class T, class RowStart>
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
  constexpr Index kDistance = kPrefetchDistance<std::remove_pointer_t<decltype(row_start(0))>>;
  const Index ahead = Consecutive ? rows.row_stride * (kLanes<T> + kDistance / n_features) : 0;
  transpose_into(strip, n_features,
                 [&](Index i, Index j, int count) __attribute__((always_inline)) {
                   if constexpr (Consecutive) {
                     prefetch(row_start(i) + j, ahead, 1);
                   } else {
                     prefetch(row_start(std::min(i + kLanes<T>, kStripRows<T> - 1)) + j, 0, 1);
                   }
                   return load_first<T>(row_start(i) + j, count) - load_first<T>(origin + j, count);
                 });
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

/// Packs a whole strip of rows that are contiguous in neither direction, reading along the denser.
template <class T, class Stored>
void pack_strided(const Rows& rows, const Stored* start, const T* origin, Column<T>* strip) {
  const Index n_features = rows.n_features;
  const Index stride = rows.row_stride;
  const Index step = rows.column_stride;
  const Index rows_ahead = kPrefetchDistance<Stored> / n_features;
  if (std::abs(step) < std::abs(stride) && 2 * n_features > kLanes<T>) {
    transpose_into(strip, n_features,
                   [&](Index i, Index j, int count) __attribute__((always_inline)) {
                     const Stored* values = start + i * stride + j * step;
                     prefetch_strided<T>(values, (kLanes<T> + rows_ahead / 2) * stride, step);
                     return load_strided<T>(values, step, count) - load_first<T>(origin + j, count);
                   });
    return;
  }
  for (Index j = 0; j < n_features; ++j) {
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      const Stored* values = start + v * kLanes<T> * stride + j * step;
      prefetch_strided<T>(values, (kStripRows<T> + rows_ahead / 2) * stride, stride);
      strip[j][v] = load_strided<T>(values, stride, kLanes<T>) - origin[j];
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
      prefetch(column, std::max(kPrefetchDistance<Stored> / n_features, 2 * kStripRows<T>),
               kStripRows<T>);
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v)
        strip[j][v] = load<T>(column + v * kLanes<T>) - origin[j];
    }
  } else if (rows.column_stride == 1 && stride == n_features && n_features <= kNarrow) {
    prefetch(start, kPrefetchDistance<Stored>, n_features * kStripRows<T>);
    with_constant<kNarrow>(n_features,
                           [&](auto width) { pack_narrow<width>(start, origin, strip->values()); });
  } else if (rows.column_stride != 1) {
    pack_strided(rows, start, origin, strip);
  } else {
    pack_scattered<true>(rows, [&](Index i) { return start + i * stride; }, origin, strip);
  }
}

}  // namespace strip_detail

/// Packs `count` consecutive rows, less `origin`.
template <class T>
void pack_strips(const Rows& rows, Index first, Index count, const T* origin, Column<T>* tile) {
  with_storage<T>(rows, [&](const auto* data) {
    Index done = 0;
    if (rows.n_features == 1 && rows.row_stride == 1) {
      // A single column is in strips already.
      const T centre = *origin;
      for (; done + kStripRows<T> <= count; done += kStripRows<T>, ++tile) {
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v)
          (*tile)[v] = load<T>(data + first + done + v * kLanes<T>) - centre;
      }
    }
    for (; done < count; done += kStripRows<T>, tile += rows.n_features) {
      strip_detail::pack_strip(rows, data + (first + done) * rows.row_stride, count - done, origin,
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

  /// The rows likely to be wanted after part(start, size). They need not exist, unless listed.
  [[nodiscard]] RowSelection after(Index start, Index size) const {
    return {first + start + size, listed != nullptr ? std::min(size, count - start - size) : size,
            listed};
  }
};

/// Like ReadAhead, for rows that need not be consecutive.
class UpcomingRows {
 public:
  UpcomingRows() = default;
  UpcomingRows(const Rows& rows, RowSelection selection)
      : data_(static_cast<const char*>(rows.data)),
        stride_(rows.row_stride * rows.value_bytes()),
        row_bytes_(rows.n_features * rows.value_bytes()),
        selection_(rows.column_stride == 1 && row_bytes_ > kShortBytes ? selection
                                                                       : RowSelection{}) {}

  /// Rows too short to be fetched in steps are each a cache miss, if listed from large data. This
  /// asks for a whole batch of them.
  GMMFAST_INLINE static void fetch_if_short(const Rows& rows, RowSelection batch) {
    constexpr Index kCachedBytes = Index{8} << 20;
    const Index stride = rows.row_stride * rows.value_bytes();
    if (batch.listed == nullptr || rows.column_stride != 1 || stride > kShortBytes ||
        stride * rows.n_samples <= kCachedBytes)
      return;
    for (Index i = 0; i < batch.count; ++i)
      prefetch(static_cast<const char*>(rows.data), batch[i] * stride, 1);
  }

  /// Fetches at once what would be left after this many steps, unless the rows are so long that
  /// the processor would drop the requests.
  void catch_up(Index n_steps) {
    while (steps_per_row() <= 2 && steps_left() > n_steps) step();
  }

  /// One of `count` about equal shares of the rows.
  [[nodiscard]] UpcomingRows share(Index index, Index count) const {
    UpcomingRows part = *this;
    const Index first = selection_.count * index / count;
    part.selection_.first += first;
    part.selection_.count = selection_.count * (index + 1) / count - first;
    return part;
  }

  [[nodiscard]] Index steps_left() const { return selection_.count * steps_per_row(); }
  [[nodiscard]] bool any() const { return selection_.count > 0; }

  /// Fetches the next two cache lines, if any() are left.
  GMMFAST_INLINE void step() {
    prefetch<kSecondLevel>(data_, selection_[0] * stride_ + done_, 2 * kCacheLine);
    done_ += 2 * kCacheLine;
    if (done_ < row_bytes_ + kCacheLine / 2) return;
    done_ = 0;
    ++selection_.first;
    --selection_.count;
  }

 private:
  static constexpr Index kShortBytes = kCacheLine / 2;

  [[nodiscard]] Index steps_per_row() const {
    return ceil_div(row_bytes_ + kCacheLine / 2, 2 * kCacheLine);
  }

  const char* data_ = nullptr;
  Index stride_ = 0;
  Index row_bytes_ = 0;
  RowSelection selection_;
  Index done_ = 0;
};

/// UpcomingRows spread evenly over a number of steps, so that the memory is never idle or swamped.
/// Unlike those of ReadAhead, its steps are too costly for an inner loop.
class PacedRows {
 public:
  PacedRows(const Rows& rows, RowSelection selection, Index n_steps)
      : rows_(rows, selection), n_fetches_(rows_.steps_left()), n_steps_(n_steps) {}

  GMMFAST_INLINE void step() {
    for (owed_ += n_fetches_; owed_ > 0 && rows_.any(); owed_ -= n_steps_) rows_.step();
  }

 private:
  UpcomingRows rows_;
  Index n_fetches_;
  Index n_steps_;
  Index owed_ = 0;
};

/// Packs one strip of rows, less `origin`.
template <class T>
void pack_selection(const Rows& rows, RowSelection selection, const T* origin, Column<T>* strip) {
  if (selection.listed == nullptr) {
    pack_strips(rows, selection.first, selection.count, origin, strip);
    return;
  }
  with_storage<T>(rows, [&](const auto* data) {
    decltype(data) starts[kStripRows<T>];
    for (Index i = 0; i < kStripRows<T>; ++i) {
      starts[i] = data + selection[std::min(i, selection.count - 1)] * rows.row_stride;
    }
    strip_detail::pack_scattered(rows, [&](Index i) { return starts[i]; }, origin, strip);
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

/// The rows in a strip's vector v, with the columns from `first` on along the lanes, then zeros.
template <class T>
GMMFAST_INLINE Square<T> rows_of(const Column<T>* strip, Index n_columns, int v, Index first) {
  Square<T> square;
  GMMFAST_UNROLL
  for (int i = 0; i < kLanes<T>; ++i) {
    square.packet[i] = first + i < n_columns ? strip[first + i][v] : Vec<T>{};
  }
  transpose(square);
  return square;
}

/// Writes a strip's rows one after another, each padded with zeros to whole vectors.
template <class T>
void strip_to_rows(const Column<T>* strip, Index n_columns, Vec<T>* rows) {
  const Index n_vectors = ceil_div(n_columns, kLanes<T>);
  for (int v = 0; v < kStripVectors; ++v, rows += kLanes<T> * n_vectors) {
    for (Index j = 0; j < n_vectors; ++j) {
      const Square<T> square = rows_of(strip, n_columns, v, j * kLanes<T>);
      GMMFAST_UNROLL
      for (int i = 0; i < kLanes<T>; ++i) rows[i * n_vectors + j] = square.packet[i];
    }
  }
}

/// Writes the first `count` rows of a strip to a C-ordered matrix of `n_columns`.
template <class T, class Out>
void unpack_strip(const Column<T>* strip, Index n_columns, Index count, Out* destination) {
  if constexpr (std::is_same_v<T, Out>) {
    if (count == kStripRows<T> && 4 * n_columns > kLanes<T>) {
      for (int v = 0; v < kStripVectors; ++v, destination += kLanes<T> * n_columns) {
        for (Index j = 0; j < n_columns; j += kLanes<T>) {
          const Square<T> square = rows_of(strip, n_columns, v, j);
          const int width = static_cast<int>(std::min<Index>(kLanes<T>, n_columns - j));
          GMMFAST_UNROLL
          for (int i = 0; i < kLanes<T>; ++i) {
            store_first(destination + i * n_columns + j, square.packet[i], width);
          }
        }
      }
      return;
    }
  }
  if (n_columns == 1) {
    for (Index i = 0; i < count; ++i) destination[i] = static_cast<Out>(strip->values()[i]);
    return;
  }
  for (Index j = 0; j < n_columns; ++j) {
    for (Index i = 0; i < count; ++i) {
      destination[i * n_columns + j] = static_cast<Out>(strip[j].values()[i]);
    }
  }
}

}  // namespace gmmfast
