// Moments with features along the lanes, over only the rows that matter to a component. With many
// features most responsibilities are negligible, so this skips most of the work.
#pragma once

#include <cmath>

#include "kernels/lane_lists.hpp"
#include "kernels/moments.hpp"
#include "kernels/tile.hpp"

namespace gmmfast {

/// One of `count` disjoint parts of a component's sums. Only covariances are divided. However they
/// are, each sum gets the same bits.
struct SumsPart {
  Index index = 0;
  Index count = 1;
};

template <class T>
class RowMoments {
 public:
  /// The rows that a component skips hold, together, under `negligible` of that component's own
  /// mass in the tile; so even a component far from every row is estimated properly.
  RowMoments(MomentLayout layout, RowView<T> rows, TileShares<T> shares, T negligible,
             ReadAhead& ahead)
      : layout_(layout),
        n_vectors_(vectors_per_row<T>(layout.n_features)),
        rows_(rows),
        shares_(shares),
        negligible_(negligible),
        ahead_(&ahead) {}

  /// Adds the tile to one component's layout.size() sums. `anchor` is padded like a row.
  void add(Index component, const Vec<T>* anchor, double* sums, SumsPart part = {}) const {
    const Selection selection = select(component);
    if (part.index == 0) sums[MomentLayout::kCount] += selection.mass;
    if (layout_.moment == Moment::covariances) {
      add_covariances(selection, anchor, sums, part);
    } else if (layout_.moment == Moment::variances) {
      add_per_feature<Moment::variances>(selection, anchor, sums, nullptr);
    } else {
      add_per_feature<Moment::means>(selection, anchor, sums, nullptr);
    }
  }

 private:
  static constexpr int kFeatureVectors = kManyRegisters ? 8 : 4;
  static constexpr int kProductVectors = 3;

  struct Selection {
    const std::int32_t* rows;
    T* shares;
    Index count;
    T mass;
  };

  [[nodiscard]] Selection select(Index component) const {
    thread_local Buffer<std::int32_t> row_buffer;
    thread_local Buffer<T> share_buffer;
    const TileShares<T> tile = shares_;
    const Index n_rows = tile.n_strips * kStripRows<T>;
    std::int32_t* rows = row_buffer.reserve(n_rows);
    T* shares = share_buffer.reserve(n_rows + kLanes<T>);

    Column<T> masses{};
    for (Index strip = 0; strip < tile.n_strips; ++strip) {
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v) masses[v] += tile.at(strip, component, v);
    }
    const T mass = masses.total();
    const Vec<T> threshold = broadcast(mass * negligible_ / static_cast<T>(n_rows));
    Index count = 0;
    std::int32_t row = 0;
    for (Index strip = 0; strip < tile.n_strips; ++strip) {
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v, row += kLanes<T>) {
        const Vec<T> share = tile.at(strip, component, v);
        const unsigned lanes = ~lanes_not_above(share, threshold);
        keep_lanes(lanes, share, shares + count);
        count += list_lanes<T>(lanes, row, rows + count);
      }
    }
    return {rows, shares, count, mass};
  }

  /// An odd number of vectors, so that a column of rows spreads over all the cache's sets.
  [[nodiscard]] Index scaled_stride() const { return n_vectors_ / 2 * 2 + 1; }

  /// First moments, and squares for Moment::variances. For Moment::covariances the selection must
  /// hold the shares' square roots, and root times deviation goes to `scaled`; `sums` may be null.
  template <Moment Highest>
  void add_per_feature(const Selection& selection, const Vec<T>* anchor, double* sums,
                       Vec<T>* scaled) const {
    if (selection.count == 0) return;
    const Index n_sweeps = ceil_div(n_vectors_, kFeatureVectors);
    const Index step = ceil_div(n_vectors_, n_sweeps);
    for (Index first = 0; first < n_vectors_; first += step) {
      with_constant<kFeatureVectors>(std::min(step, n_vectors_ - first), [&](auto width) {
        sweep_features<width, Highest>(selection, first, anchor, sums, scaled);
      });
    }
  }

  template <int Width, Moment Highest>
  void sweep_features(Selection selection, Index first, const Vec<T>* anchor, double* sums,
                      Vec<T>* scaled) const {
    Vec<T> firsts[Width] = {};
    Vec<T> squares[Width] = {};
    Vec<T> centre[Width];
    GMMFAST_UNROLL
    for (int i = 0; i < Width; ++i) centre[i] = anchor[first + i];
    const RowView<T> rows{rows_.values + first * kLanes<T>, rows_.stride};
    const Index out_stride = scaled_stride();
    ReadAhead ahead = *ahead_;
    for (Index n = 0; n < selection.count; ++n) {
      const T* row = rows[selection.rows[n]];
      const Vec<T> share = broadcast(selection.shares[n]);
      GMMFAST_UNROLL
      for (int i = 0; i < Width; ++i) {
        if (i == 2) ahead.step();
        const Vec<T> deviation = load<T>(row + i * kLanes<T>) - centre[i];
        if constexpr (Highest == Moment::means) {
          firsts[i] = mul_add(share, deviation, firsts[i]);
        } else if constexpr (Highest == Moment::variances) {
          const Vec<T> weighted = share * deviation;
          firsts[i] += weighted;
          squares[i] = mul_add(weighted, deviation, squares[i]);
        } else {
          const Vec<T> half_weighted = share * deviation;
          firsts[i] = mul_add(share, half_weighted, firsts[i]);
          scaled[n * out_stride + first + i] = half_weighted;
        }
      }
    }
    *ahead_ = ahead;
    if (sums == nullptr) return;
    GMMFAST_UNROLL
    for (int i = 0; i < Width; ++i) {
      const Index feature = (first + i) * kLanes<T>;
      const Index count = layout_.n_features - feature;
      add_lanes(firsts[i], count, sums + MomentLayout::first(feature));
      if constexpr (Highest == Moment::variances) {
        add_lanes(squares[i], count, sums + layout_.square(feature));
      }
    }
  }

  /// The lower triangle of AᵀA, where A's rows are sqrt(share) times deviation.
  void add_covariances(const Selection& selection, const Vec<T>* anchor, double* sums,
                       SumsPart part) const {
    // A panel of this many rows stays in the first-level cache.
    constexpr Index kMostRows = 144;
    if (selection.count == 0) return;
    for (Index n = 0; n < selection.count; n += kLanes<T>) {
      store(selection.shares + n, lane_sqrt(load<T>(selection.shares + n)));
    }
    thread_local Buffer<Vec<T>> buffer;
    Vec<T>* scaled = buffer.reserve(kMostRows * scaled_stride());
    const Index step = ceil_div(selection.count, ceil_div(selection.count, kMostRows));
    for (Index n = 0; n < selection.count; n += step) {
      const Selection panel{selection.rows + n, selection.shares + n,
                            std::min(step, selection.count - n), 0};
      add_per_feature<Moment::covariances>(panel, anchor, part.index == 0 ? sums : nullptr, scaled);
      add_triangle(scaled, panel.count, sums, part);
    }
  }

  void add_triangle(const Vec<T>* scaled, Index n_rows, double* sums, SumsPart part) const {
    const Index n_features = layout_.n_features;
    // Each part is a band of the triangle's rows, and all have about the same area.
    const auto band_start = [&](Index index) {
      const double height = std::sqrt(static_cast<double>(index) / static_cast<double>(part.count));
      return round_up(static_cast<Index>(height * static_cast<double>(n_features)), kPanelWidth);
    };
    const Index first = band_start(part.index);
    const Index end = std::min(band_start(part.index + 1), n_features);
    for (Index vector = 0; vector < n_vectors_; vector += kProductVectors) {
      for (Index i = std::max(first, vector * kLanes<T>); i < end; i += kPanelWidth) {
        const Index height = std::min<Index>(kPanelWidth, end - i);
        const Index width =
            std::min<Index>(kProductVectors, vectors_per_row<T>(i + height) - vector);
        with_constant<kPanelWidth>(height, [&](auto panel_height) {
          with_constant<kProductVectors>(width, [&](auto panel_width) {
            add_panel<panel_height, panel_width>(scaled, n_rows, i, vector, sums);
          });
        });
      }
    }
  }

  /// Products of `Height` features from `feature` with `Width` vectors of features from `vector`.
  template <int Height, int Width>
  [[gnu::noinline]] void add_panel(const Vec<T>* scaled, Index n_rows, Index feature, Index vector,
                                   double* sums) const {
    Vec<T> products[Height][Width] = {};
    const Index stride = scaled_stride();
    for (Index n = 0; n < n_rows; ++n, scaled += stride) {
      const T* values = reinterpret_cast<const T*>(scaled) + feature;
      GMMFAST_UNROLL
      for (int i = 0; i < Height; ++i) {
        const Vec<T> value = broadcast(values[i]);
        GMMFAST_UNROLL
        for (int j = 0; j < Width; ++j) {
          products[i][j] = mul_add(value, scaled[vector + j], products[i][j]);
        }
      }
    }
    GMMFAST_UNROLL
    for (int i = 0; i < Height; ++i) {
      GMMFAST_UNROLL
      for (int j = 0; j < Width; ++j) {
        const Index column = (vector + j) * kLanes<T>;
        add_lanes(products[i][j], feature + i + 1 - column,
                  sums + layout_.product(feature + i, column));
      }
    }
  }

  MomentLayout layout_;
  Index n_vectors_;
  RowView<T> rows_;
  TileShares<T> shares_;
  T negligible_;
  ReadAhead* ahead_;
};

}  // namespace gmmfast
