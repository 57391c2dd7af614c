#pragma once

#include <span>
#include <vector>

#include "kernels/distances.hpp"
#include "kernels/screening.hpp"

namespace gmmfast {

/// Screens by summing squared differences. Its error is relative to the distance itself, wherever
/// the data lie, and with few features the subtraction costs little.
template <class T>
class DifferenceScreen {
 public:
  using Real = T;
  static constexpr Index kMostFeatures = 4;

  /// The centres must be exact in T.
  DifferenceScreen(std::span<const double> centres, Index n_features)
      : centres_(centres.begin(), centres.end()), n_centres_(std::ssize(centres) / n_features) {}

  [[nodiscard]] static double unit() { return 1; }

  void screen(const Rows& rows, RowSelection strip, UpcomingRows /*next*/, Column<T>* scores,
              Screening<T>& result) const {
    constexpr T kOrigin[kMostFeatures] = {};
    constexpr T kRounding = 4 * kMostFeatures * std::numeric_limits<T>::epsilon();
    constexpr T kUnderflow = 4 * kMostFeatures * std::numeric_limits<T>::min();
    Column<T> x[kMostFeatures];
    pack_selection(rows, strip, kOrigin, x);
    with_constant<kMostFeatures>(rows.n_features, [&](auto n_features) {
      Ranking<T> ranking(scores);
      squared_distances(x, n_features, centres_.data(), n_centres_,
                        [&](Index k, int v, Vec<T> distance)
                            __attribute__((always_inline)) { ranking.offer(k, v, distance); });
      ranking.write(result);
    });
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      // The relative error of the other scores is within what NearestCentres takes off a lead.
      result.base[v] = broadcast(-kUnderflow);
      result.margin[v] = result.best[v] * kRounding + 2 * kUnderflow;
    }
  }

 private:
  std::vector<T> centres_;
  Index n_centres_;
};

}  // namespace gmmfast
