// Moments for components that share one anchor. They then share each row's deviations and the
// products of those, and what is left is one matrix product: shares times terms. That takes half
// the operations of the other kernels for variances, and three quarters for covariances.
#pragma once

#include <span>

#include "kernels/moments.hpp"
#include "kernels/tile.hpp"

namespace gmmfast {

template <class T>
class SharedMoments {
 public:
  /// A panel of terms for this many rows stays in the first-level cache.
  static constexpr Index kTileRows = 8 * kStripRows<T>;

  SharedMoments(MomentLayout layout, Tile<T>& tile, TileShares<T> shares, const T* anchor)
      : layout_(layout),
        x_(tile.columns()),
        ahead_(&tile.ahead()),
        shares_(shares),
        anchor_(anchor) {}

  /// Adds the tile to these components' sums. Component k's begin at sums[k * layout.size()].
  void add(std::span<const Index> components, double* sums) const {
    thread_local Buffer<Column<T>> buffer;
    Column<T>* terms = buffer.reserve(shares_.n_strips * kPanelWidth);
    const Index n_terms = layout_.size();
    Term term;
    for (Index first = 0; first < n_terms; first += kPanelWidth) {
      const Index n_in_panel = std::min<Index>(kPanelWidth, n_terms - first);
      for (Index m = 0; m < n_in_panel; ++m, term = after(term)) write_term(term, terms + m);
      with_constant<kPanelWidth>(n_in_panel, [&](auto width) {
        for (Index c = 0; c < std::ssize(components); c += kGroup) {
          with_constant<kGroup>(
              std::min<Index>(kGroup, std::ssize(components) - c),
              [&](auto height) { add_panel<height, width>(&components[c], terms, sums + first); });
        }
      });
    }
  }

 private:
  static constexpr int kGroup = 3;
  static constexpr Index kNone = -1;

  /// The product of the deviations along features i and j, either of which may be left out.
  struct Term {
    Index i = kNone;
    Index j = kNone;
  };

  /// In the order of MomentLayout.
  [[nodiscard]] Term after(Term term) const {
    if (term.j == kNone) {
      return term.i + 1 < layout_.n_features ? Term{term.i + 1, kNone} : Term{0, 0};
    }
    if (term.j < term.i) return {term.i, term.j + 1};
    return {term.i + 1, layout_.moment == Moment::variances ? term.i + 1 : 0};
  }

  /// Writes the term, times the rows' scales, to every kPanelWidth-th column.
  GMMFAST_INLINE void write_term(Term term, Column<T>* out) const {
    const Index n_features = layout_.n_features;
    const Index n_strips = shares_.n_strips;
    const Column<T>* scales = shares_.scales;
    const auto deviations_along = [&](Index j) {
      return [x = x_ + j, n_features, centre = broadcast(anchor_[j])](Index strip, int v) {
        return x[strip * n_features][v] - centre;
      };
    };
    const auto write = [&](const auto&... factors) __attribute__((always_inline)) {
      for (Index strip = 0; strip < n_strips; ++strip) {
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v) {
          out[strip * kPanelWidth][v] = (scales[strip][v] * ... * factors(strip, v));
        }
      }
    };
    if (term.i == kNone) {
      write();
    } else if (term.j == kNone) {
      write(deviations_along(term.i));
    } else {
      write(deviations_along(term.i), deviations_along(term.j));
    }
  }

  template <int Height, int Width>
  [[gnu::noinline]] void add_panel(const Index* components, const Column<T>* terms,
                                   double* sums) const {
    Vec<T> products[Height][std::max(kPanelWidth, kLanes<T>)] = {};
    const Column<T>* shares[Height];
    GMMFAST_UNROLL
    for (int c = 0; c < Height; ++c) shares[c] = shares_.shares + components[c];
    const Index stride = shares_.n_components;
    const Index end = shares_.n_strips * stride;
    ReadAhead ahead = *ahead_;
    for (Index strip = 0; strip < end; strip += stride, terms += kPanelWidth) {
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v) {
        ahead.step();
        Vec<T> share[Height];
        GMMFAST_UNROLL
        for (int c = 0; c < Height; ++c) share[c] = in_register(shares[c][strip][v]);
        GMMFAST_UNROLL
        for (int m = 0; m < Width; ++m) {
          const Vec<T> term = in_register(terms[m][v]);
          GMMFAST_UNROLL
          for (int c = 0; c < Height; ++c) {
            products[c][m] = mul_add(share[c], term, products[c][m]);
          }
        }
      }
    }
    *ahead_ = ahead;
    const Index n_terms = layout_.size();
    GMMFAST_UNROLL
    for (int c = 0; c < Height; ++c) {
      GMMFAST_UNROLL
      for (int m = 0; m < Width; m += kLanes<T>) {
        add_lanes(sum_lanes_of_each<T>(products[c] + m), Width - m,
                  sums + components[c] * n_terms + m);
      }
    }
  }

  MomentLayout layout_;
  const Column<T>* x_;
  ReadAhead* ahead_;
  TileShares<T> shares_;
  const T* anchor_;
};

}  // namespace gmmfast
