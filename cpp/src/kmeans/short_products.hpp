#pragma once

#include <span>
#include <vector>

#include "kernels/grid_ranking.hpp"

namespace gmmfast {

/// ProductScreen's scores from 16-bit integers: twice as fast as float32, and fine enough for rows
/// of few features, where bytes are not. All centres share one scale, and each strip has its own.
class ShortProducts {
 public:
  using Grid = GridRanking<std::int32_t>;

  /// Fewer do not repay rounding the rows.
  static constexpr Index kLeastCentres = 16;

  /// `float_panels` holds -2 c, and no centre is longer than `longest`.
  ShortProducts(std::span<const float> float_panels, Index n_features, float longest);

  /// Whether the processor, the shape and the centres' scale allow them to pay.
  static bool pay(Index n_centres, Index n_features, float longest);

  /// Ranks the listed centres by constants[k] - 2 x·c, and widens the result's base and margin by
  /// what rounding to integers may have done.
  Grid rank(const Column<float>* x, const Column<float>& squared_norms, const float* constants,
            UpcomingRows next, Screening<float>& result) const;

 private:
  Index n_features_;
  Index n_words_;  ///< Of two features each.
  float longest_;
  std::vector<float> panels_;  ///< Bit patterns.
};

}  // namespace gmmfast
