#pragma once

#include <span>

#include "kernels/screening.hpp"
#include "kmeans/neighbourhoods.hpp"
#include "kmeans/points.hpp"

namespace gmmfast {

/// Screens by summing squared differences. Its error is relative to the distance itself, wherever
/// the data lie, and with few features or few centres the subtraction costs little.
template <class T>
class DifferenceScreen {
 public:
  using Real = T;
  static constexpr Index kMostFeatures = 4;

  /// The centres must be exact in T.
  DifferenceScreen(std::span<const double> centres, Index n_features)
      : centres_(n_features, std::ssize(centres) / n_features) {
    centres_.assign(centres);
  }

  [[nodiscard]] static double unit() { return 1; }

  /// GCC 12 crashes if it inlines this.
  [[gnu::noinline]] void screen(const Rows& rows, RowSelection strip, RowSelection /*next*/,
                                Hints /*hints*/, Column<T>* scores, Screening<T>& result) const {
    const auto n_terms = static_cast<T>(4 * std::max(rows.n_features, kMostFeatures));
    const T rounding = n_terms * std::numeric_limits<T>::epsilon();
    const T underflow = n_terms * std::numeric_limits<T>::min();
    if (centres_.is_narrow()) {
      constexpr T kOrigin[kMostFeatures] = {};
      Column<T> x[kMostFeatures];
      pack_selection(rows, strip, kOrigin, x);
      // The relative error of these scores is within what NearestCentres takes off a lead.
      with_constant<kMostFeatures>(rows.n_features, [&](auto n_features) {
        Ranking<T> ranking(scores);
        squared_distances(x, n_features, centres_.values(), centres_.size(),
                          [&](Index k, int v, Vec<T> distance)
                              __attribute__((always_inline)) { ranking.offer(k, k, v, distance); });
        ranking.write(result);
      });
    } else {
      Tile<T> tile = centres_.tile(rows, strip);
      Ranking<T> ranking(scores);
      centres_.measure(tile, 0, [&](Index k, int v, Vec<T> distance) {
        ranking.offer(k, k, v, distance * (1 - rounding / 4));
      });
      ranking.write(result);
    }
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      result.base[v] = broadcast(-underflow);
      result.margin[v] = result.best[v] * rounding + 2 * underflow;
    }
  }

 private:
  Points<T> centres_;
};

}  // namespace gmmfast
