// Variances with features along the lanes, for tiles where RowMoments could skip few rows. Long
// rows do not stay in the first-level cache, so components go in groups that share each load.
#pragma once

#include <span>

#include "kernels/moments.hpp"
#include "kernels/tile.hpp"

namespace gmmfast {

template <class T>
class DenseRowMoments {
 public:
  /// `anchors` holds one padded row for each component.
  DenseRowMoments(MomentLayout layout, Tile<T>& tile, TileShares<T> shares, const Vec<T>* anchors)
      : layout_(layout),
        n_vectors_(vectors_per_row<T>(layout.n_features)),
        rows_(tile.view()),
        ahead_(&tile.ahead()),
        shares_(shares),
        anchors_(anchors) {}

  /// Adds the tile to these components' sums. Component k's begin at sums[k * layout.size()].
  void add(std::span<const Index> components, double* sums) const {
    for (Index c = 0; c < std::ssize(components); c += kComponentGroup) {
      with_constant<kComponentGroup>(std::min<Index>(kComponentGroup, std::ssize(components) - c),
                                     [&](auto count) { add_group<count>(&components[c], sums); });
    }
  }

 private:
  template <int Count>
  void add_group(const Index* components, double* sums) const {
    thread_local Buffer<Column<T>> buffer;
    Column<T>* shares = buffer.reserve(Count * shares_.n_strips);
    for (int c = 0; c < Count; ++c) {
      Column<T> masses{};
      for (Index strip = 0; strip < shares_.n_strips; ++strip) {
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v)
          masses[v] += shares[c * shares_.n_strips + strip][v] =
              shares_.at(strip, components[c], v);
      }
      sums[components[c] * layout_.size() + MomentLayout::kCount] += masses.total();
    }
    constexpr int kWidth = 2 * kComponentGroup / Count;
    for (Index first = 0; first < n_vectors_; first += kWidth) {
      with_constant<kWidth>(std::min<Index>(kWidth, n_vectors_ - first), [&](auto width) {
        add_features<Count, width>(components, shares->values(), first, sums);
      });
    }
  }

  template <int Count, int Width>
  void add_features(const Index* components, const T* shares, Index first, double* sums) const {
    Vec<T> firsts[Count][Width] = {};
    Vec<T> squares[Count][Width] = {};
    Vec<T> centres[Count][Width];
    GMMFAST_UNROLL
    for (int c = 0; c < Count; ++c) {
      GMMFAST_UNROLL
      for (int i = 0; i < Width; ++i)
        centres[c][i] = anchors_[components[c] * n_vectors_ + first + i];
    }
    const Index n_rows = shares_.n_strips * kStripRows<T>;
    const RowView<T> rows{rows_.values + first * kLanes<T>, rows_.stride};
    ReadAhead ahead = *ahead_;
    for (Index row = 0; row < n_rows; ++row) {
      ahead.step();
      GMMFAST_UNROLL
      for (int i = 0; i < Width; ++i) {
        const Vec<T> x = in_register(load<T>(rows[row] + i * kLanes<T>));
        GMMFAST_UNROLL
        for (int c = 0; c < Count; ++c) {
          const Vec<T> deviation = x - centres[c][i];
          const Vec<T> weighted = shares[c * n_rows + row] * deviation;
          firsts[c][i] += weighted;
          squares[c][i] = mul_add(weighted, deviation, squares[c][i]);
        }
      }
    }
    *ahead_ = ahead;
    const MomentLayout layout = layout_;
    GMMFAST_UNROLL
    for (int c = 0; c < Count; ++c) {
      double* own = sums + components[c] * layout.size();
      GMMFAST_UNROLL
      for (int i = 0; i < Width; ++i) {
        const Index feature = (first + i) * kLanes<T>;
        add_lanes(firsts[c][i], layout.n_features - feature, own + MomentLayout::first(feature));
        add_lanes(squares[c][i], layout.n_features - feature, own + layout.square(feature));
      }
    }
  }

  MomentLayout layout_;
  Index n_vectors_;
  RowView<T> rows_;
  ReadAhead* ahead_;
  TileShares<T> shares_;
  const Vec<T>* anchors_;
};

}  // namespace gmmfast
