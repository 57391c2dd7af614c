// What a fast, inexact look at a strip says about its rows' nearest centres.
#pragma once

#include <limits>
#include <span>

#include "kernels/strip.hpp"

namespace gmmfast {

/// With R's rounding accounted for, and distances in the screen's own unit:
///
///     distance²(row, listed[i]) >= base + scores[i]
///     distance²(row, leader)    <= base + best + margin
///     distance²(row, any other) >= base + second
///
/// So the leader is nearest if second > best + margin; otherwise the nearest centre is a listed one
/// whose score is not above that. A NaN leaves every centre in the running.
template <class R>
struct Screening {
  std::span<const Label> listed;  ///< The centres that have scores, in order.
  Column<R> leader;               ///< The centre with the lowest score.
  Column<R> best;
  Column<R> second;
  Column<R> base;
  Column<R> margin;

  /// The lanes of vector v whose leader may not be nearest. Vectors with none need no scores.
  [[nodiscard]] unsigned unsettled(int v) const {
    return lanes_not_above(second[v], best[v] + margin[v]);
  }
};

/// Tracks each row's two lowest scores in registers, and keeps all scores in memory.
template <class R>
class Ranking {
 public:
  explicit Ranking(Column<R>* scores) : scores_(scores) {
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      leader_[v] = Vec<R>{};
      best_[v] = second_[v] = broadcast(std::numeric_limits<R>::infinity());
    }
  }

  /// The score of centre k, which is listed at position i.
  GMMFAST_INLINE void offer(Index i, Index k, int v, Vec<R> score) {
    scores_[i][v] = score;
    leader_[v] = score < best_[v] ? broadcast(static_cast<R>(k)) : leader_[v];
    second_[v] = lane_min(second_[v], lane_max(best_[v], score));
    best_[v] = lane_min(best_[v], score);
  }

  GMMFAST_INLINE void write(Screening<R>& screening) const {
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      screening.leader[v] = leader_[v];
      screening.best[v] = best_[v];
      screening.second[v] = second_[v];
    }
  }

 private:
  Column<R>* scores_;
  Vec<R> leader_[kStripVectors];
  Vec<R> best_[kStripVectors];
  Vec<R> second_[kStripVectors];
};

}  // namespace gmmfast
