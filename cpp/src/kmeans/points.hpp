#pragma once

#include <span>
#include <vector>

#include "kernels/distances.hpp"

namespace gmmfast {

/// Points to which every row's distance is wanted, in T's arithmetic.
template <class T>
class Points {
 public:
  /// `most_points` only guides the layout.
  Points(Index n_features, Index most_points)
      : n_features_(n_features),
        along_features_(prefers_rows<T>(n_features, most_points)),
        stride_(round_up(n_features, along_features_ ? kLanes<T> : 1)),
        origin_(round_up(n_features, kLanes<T>)) {}

  /// Takes (n_points, n_features) values.
  void assign(std::span<const double> points) {
    size_ = std::ssize(points) / n_features_;
    values_.assign(size_ * stride_, 0);
    for (Index k = 0; k < size_; ++k)
      std::copy_n(&points[k * n_features_], n_features_, &values_[k * stride_]);
  }

  [[nodiscard]] const T* values() const { return values_.data(); }
  [[nodiscard]] Index size() const { return size_; }

  [[nodiscard]] T first_feature(Index k) const { return values_[k * stride_]; }

  [[nodiscard]] Tile<T> tile(const Rows& rows, RowSelection selection) const {
    return {rows, selection, {origin_.data(), along_features_ && size_ <= kMostInPlace}};
  }

  /// Calls sink(k, v, squared distance) for every point k, in order, and strip vector v.
  template <class Sink>
  GMMFAST_INLINE void measure(Tile<T>& tile, Index strip, const Sink& sink) const {
    const T* values = values_.data();
    sum_squares(
        tile, strip, along_features_, size_, [=](Vec<T> x, auto of) { return x - of(values); },
        sink);
  }

  /// Rows this narrow cost so little to read again that points are best taken one at a time.
  [[nodiscard]] bool is_narrow() const { return n_features_ <= kNarrow; }

  /// For narrow rows, calls sink(strip, v, squared distance to point k) for the whole tile.
  template <class Sink>
  GMMFAST_INLINE void measure_point(Tile<T>& tile, Index k, const Sink& sink) const {
    const Column<T>* x = tile.columns();
    const T* point = &values_[k * stride_];
    const Index n_strips = tile.n_strips();
    with_constant<kNarrow>(n_features_, [&](auto width) __attribute__((always_inline)) {
      for (Index strip = 0; strip < n_strips; ++strip) {
        squared_distances(x + strip * width, width, point, 1,
                          [&](Index, int v, Vec<T> distance)
                              __attribute__((always_inline)) { sink(strip, v, distance); });
      }
    });
  }

 private:
  static constexpr int kNarrow = 4;
  /// For up to this many points, rows are read without a copy. Sixteen has been timed with AVX2
  /// only.
  static constexpr Index kMostInPlace = kManyRegisters ? kFewComponents : 16;
  Index n_features_;
  bool along_features_;
  Index stride_;
  Index size_ = 0;
  std::vector<T> origin_;
  std::vector<T> values_;
};

}  // namespace gmmfast
