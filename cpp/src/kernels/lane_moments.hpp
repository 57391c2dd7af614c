// Moments with rows along the lanes. No lane is wasted however few the features, but every row
// is visited for every component. Sums stay vectors until the end of a block.
#pragma once

#include "kernels/moments.hpp"
#include "kernels/tile.hpp"

namespace gmmfast {

template <class T>
class LaneMoments {
 public:
  /// `scratch` holds scratch_size() vectors.
  LaneMoments(MomentLayout layout, Tile<T>& tile, TileShares<T> shares, Vec<T>* scratch)
      : layout_(layout),
        x_(tile.columns()),
        ahead_(&tile.ahead()),
        shares_(shares),
        n_vectors_(shares.n_strips * kStripVectors),
        weighted_(scratch),
        deviations_(scratch + n_vectors_ * kGroup) {}

  static Index scratch_size(Index n_features, Index n_strips) {
    return n_strips * kStripVectors * (round_up(n_features, kGroup) + kGroup);
  }

  /// Adds the tile to one component's layout.size() sums.
  void add(Index component, const T* anchor, Vec<T>* sums) const {
    const Index n_features = layout_.n_features;
    if (layout_.moment == Moment::covariances && n_features <= kLargestSingleGroup) {
      with_constant<kLargestSingleGroup>(n_features, [&](auto width) {
        add_within_group<width, Moment::covariances, false>(0, component, anchor, sums);
      });
      return;
    }
    for (Index first = 0; first < n_features; first += kGroup) {
      with_constant<kGroup>(std::min<Index>(kGroup, n_features - first), [&](auto width) {
        if (layout_.moment == Moment::means) {
          add_within_group<width, Moment::means, false>(first, component, anchor, sums);
        } else if (layout_.moment == Moment::variances) {
          add_within_group<width, Moment::variances, false>(first, component, anchor, sums);
        } else {
          add_within_group<width, Moment::covariances, true>(first, component, anchor, sums);
          for (Index earlier = 0; earlier < first; earlier += kGroup) {
            add_between_groups<width>(first, earlier, sums);
          }
        }
      });
    }
  }

 private:
  static constexpr int kGroup = kManyRegisters ? 4 : 3;
  static constexpr int kLargestSingleGroup = kGroup + 1;

  /// The moments among `Width` features. `Keep` saves the deviations for add_between_groups.
  template <int Width, Moment Highest, bool Keep>
  void add_within_group(Index first, Index component, const T* anchor, Vec<T>* sums) const {
    // Few features give too few independent sums to hide latency, so each vector gets its own.
    constexpr int kCopies = Width <= (kManyRegisters ? 2 : 1) ? kStripVectors : 1;
    Vec<T> count[kCopies] = {};
    Vec<T> firsts[Width][kCopies] = {};
    Vec<T> seconds[Width][Width][kCopies] = {};

    const MomentLayout layout = layout_;
    const TileShares<T> shares = shares_;
    const Column<T>* x = x_ + first;
    Vec<T>* kept = deviations_ + first * n_vectors_;
    Vec<T>* kept_weighted = weighted_;
    ReadAhead ahead = *ahead_;
    for (Index strip = 0; strip < shares.n_strips; ++strip, x += layout.n_features) {
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v, kept += kGroup, kept_weighted += kGroup) {
        const int copy = v % kCopies;
        const Vec<T> share = shares.at(strip, component, v);
        count[copy] = in_register(count[copy] + share);
        if constexpr (Width > 2) ahead.step();
        Vec<T> deviation[Width];
        GMMFAST_UNROLL
        for (int i = 0; i < Width; ++i) {
          deviation[i] = x[i][v] - anchor[first + i];
          if constexpr (Highest == Moment::means) {
            firsts[i][copy] = mul_add(share, deviation[i], firsts[i][copy]);
            continue;
          }
          const Vec<T> weighted = share * deviation[i];
          firsts[i][copy] = in_register(firsts[i][copy] + weighted);
          GMMFAST_UNROLL
          for (int j = Highest == Moment::covariances ? 0 : i; j <= i; ++j) {
            seconds[i][j][copy] = in_register(mul_add(weighted, deviation[j], seconds[i][j][copy]));
          }
          if constexpr (Keep) {
            kept[i] = deviation[i];
            kept_weighted[i] = weighted;
          }
        }
      }
    }

    *ahead_ = ahead;
    if (first == 0) add_copies(count, sums[MomentLayout::kCount]);
    GMMFAST_UNROLL
    for (int i = 0; i < Width; ++i) {
      add_copies(firsts[i], sums[MomentLayout::first(first + i)]);
      if constexpr (Highest == Moment::variances)
        add_copies(seconds[i][i], sums[layout.square(first + i)]);
      if constexpr (Highest == Moment::covariances) {
        GMMFAST_UNROLL
        for (int j = 0; j <= i; ++j)
          add_copies(seconds[i][j], sums[layout.product(first + i, first + j)]);
      }
    }
  }

  /// The products between the group just visited and an earlier one.
  template <int Width>
  void add_between_groups(Index first, Index earlier, Vec<T>* sums) const {
    constexpr int kCopies = Width == 1 ? kStripVectors : 1;
    Vec<T> products[Width][kGroup][kCopies] = {};
    const Vec<T>* weighted = weighted_;
    const Vec<T>* deviations = deviations_ + earlier * n_vectors_;
    for (Index n = 0; n < n_vectors_; n += kCopies) {
      GMMFAST_UNROLL
      for (int copy = 0; copy < kCopies; ++copy, weighted += kGroup, deviations += kGroup) {
        GMMFAST_UNROLL
        for (int i = 0; i < Width; ++i) {
          GMMFAST_UNROLL
          for (int j = 0; j < kGroup; ++j)
            products[i][j][copy] = mul_add(weighted[i], deviations[j], products[i][j][copy]);
        }
      }
    }
    const MomentLayout layout = layout_;
    GMMFAST_UNROLL
    for (int i = 0; i < Width; ++i) {
      GMMFAST_UNROLL
      for (int j = 0; j < kGroup; ++j)
        add_copies(products[i][j], sums[layout.product(first + i, earlier + j)]);
    }
  }

  template <int Copies>
  GMMFAST_INLINE static void add_copies(const Vec<T> (&copies)[Copies], Vec<T>& sum) {
    GMMFAST_UNROLL
    for (int copy = 0; copy < Copies; ++copy) sum += copies[copy];
  }

  MomentLayout layout_;
  const Column<T>* x_;
  ReadAhead* ahead_;
  TileShares<T> shares_;
  Index n_vectors_;
  Vec<T>* weighted_;    ///< (n_vectors, kGroup): share times deviation, for the current group.
  Vec<T>* deviations_;  ///< (n_groups, n_vectors, kGroup)
};

}  // namespace gmmfast
