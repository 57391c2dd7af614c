// The steps of greedy k-means++, in whichever arithmetic its candidates measure distances.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "blocks.hpp"
#include "dataset.hpp"
#include "kmeans/lattice_candidates.hpp"
#include "kmeans/points.hpp"
#include "random.hpp"

namespace gmmfast {

/// Walks along mass(0) ... mass(n - 1) and returns the item in which `target` falls, leaving in
/// `target` the way into it. Whatever the rounding, that item's mass is positive if any is.
template <class Mass>
Index locate(Index n, double& target, const Mass& mass) {
  Index last = 0;
  for (Index i = 0; i < n; ++i) {
    const double value = mass(i);
    if (target < value) return i;
    target -= value;
    if (value > 0) last = i;
  }
  target = std::numeric_limits<double>::infinity();
  return last;
}

inline Index draw_row(const Dataset& rows, Random& random) {
  double target = random.uniform() * rows.total_weight;
  if (rows.weights == nullptr) return std::min(static_cast<Index>(target), rows.n_samples - 1);
  return locate(rows.n_samples, target, [&](Index row) { return rows.weights[row]; });
}

/// Each step reads the data once. That pass tries the new candidates, and also brings each row's
/// distance up to date with the previous step's winner; until then, drawing needs only the winner's
/// total for each group of rows, and the rows of the one group drawn.
template <class T, class Candidates>
class GreedySeeder {
 public:
  GreedySeeder(const Dataset& rows, bool sorted, Index count, Index n_trials, Candidates points,
               const Team& team)
      : rows_(rows),
        sorted_(sorted),
        team_(team),
        count_(count),
        n_trials_(n_trials),
        group_rows_(std::clamp<Index>(128 / rows.n_features, 1, kMostGroupStrips) * kStripRows<T>),
        n_groups_(ceil_div(rows.n_samples, group_rows_)),
        points_(std::move(points)),
        potentials_(n_groups_ * (n_trials_ + 1)),
        extents_(n_groups_) {
    for (Index group = 0; sorted && group < n_groups_; ++group) {
      extents_[group].lowest = static_cast<T>(rows.at(group * group_rows_, 0));
      extents_[group].highest =
          static_cast<T>(rows.at(std::min((group + 1) * group_rows_, rows.n_samples) - 1, 0));
    }
    const Index n_strips = strips_for<T>(rows.n_samples);
    std::fill_n(closest_.reserve(n_strips)->values(), n_strips * kStripRows<T>,
                std::numeric_limits<T>::infinity());
  }

  /// Adds to the rows `chosen`, of which there is at least one. It stops short if the inertia
  /// overflows or falls below `least`, where this arithmetic would bias the draws.
  void extend(std::vector<Index>& chosen, Random& random, double least) {
    Best best;
    double last_gain = 0;
    for (Index step = 0; std::ssize(chosen) < count_; ++step) {
      const Index winner = chosen[std::max<Index>(step - 1, 0)];
      if (step < std::ssize(chosen)) {
        best = evaluate({winner, chosen[step]}, best.column);
      } else {
        const double before = best.potential;
        if (before < least) return;
        best = evaluate(with_draws({winner}, best.column, before, random), best.column);
        // A sudden fall in the gain mostly means that every trial missed the clusters still to be
        // found. That is rare enough to make up for the fewer trials on a lattice.
        if (kOnLattice && before - best.potential < last_gain / kSuddenFall)
          best = evaluate(with_draws({winner, best.row}, n_trials_, before, random), n_trials_);
        last_gain = before - best.potential;
        if (std::isfinite(best.potential)) chosen.push_back(best.row);
      }
      if (!std::isfinite(best.potential)) return;
    }
  }

 private:
  /// Of a group's rows: the range of the first feature, and the largest of `closest_`.
  struct Extent {
    T lowest = 0;
    T highest = 0;
    T farthest = std::numeric_limits<T>::infinity();
  };

  /// The candidate that leaves the least inertia.
  struct Best {
    Index row = 0;
    Index column = 0;  ///< In `potentials_`.
    double potential = 0;
  };

  static constexpr double kSuddenFall = 6;
  static constexpr Index kMostGroupStrips = 8;
  static constexpr bool kOnLattice = std::is_same_v<Candidates, LatticeCandidates>;
  static constexpr Index kMostTrials = 36;  // Enough for 2^31 centres.

  void assign(const std::vector<Index>& listed) {
    if constexpr (kOnLattice) {
      points_.assign(listed);
    } else {
      points_.assign(rows_.gather(listed));
    }
  }

  /// Whether point k might be nearer to some row of the group than any point so far. With sorted
  /// rows most points are not, and the group is passed over.
  [[nodiscard]] bool reaches(Index k, Index group) const {
    if constexpr (kOnLattice) {
      return true;
    } else {
      const Extent& extent = extents_[group];
      const T gap = std::max({extent.lowest - points_.first_feature(k),
                              points_.first_feature(k) - extent.highest, T{0}});
      return !(gap * gap > extent.farthest);
    }
  }

  /// Updates a group's distances with the first point, and packs the rows' weights. Then calls
  /// report(i, what the group's inertia would be with point 1 + i as well), if that point reaches
  /// it.
  template <class Report>
  void visit(RowRange group, Column<T>* weights, const Report& report) {
    Column<T>* closest = closest_.data() + group.first / kStripRows<T>;
    const Index n_strips = strips_for<T>(group.count);
    for (Index strip = 0; strip < n_strips; ++strip) {
      pack_weights(rows_, group.first + strip * kStripRows<T>, group.end(), 1 / rows_.weight_unit,
                   weights[strip]);
    }
    const auto update = [=](Index strip, int v, Vec<T> distance) __attribute__((always_inline)) {
      return closest[strip][v] = lane_min(distance, closest[strip][v]);
    };
    const auto add = [=](Column<T>& sums, Index strip, int v,
                         Vec<T> distance) __attribute__((always_inline)) {
      sums[v] = mul_add(lane_min(distance, closest[strip][v]), weights[strip][v], sums[v]);
    };
    auto tile = points_.tile(rows_, {group.first, group.count});
    if constexpr (!kOnLattice) {
      if (points_.is_narrow()) {
        visit_by_point(tile, group.first / group_rows_, update, add, report);
        return;
      }
    }
    Column<T> sums[kMostTrials];
    std::fill_n(sums, points_.size() - 1, Column<T>{});
    for (Index strip = 0; strip < n_strips; ++strip) {
      points_.measure(tile, strip,
                      [&](Index k, int v, Vec<T> distance) __attribute__((always_inline)) {
                        if (k == 0) {
                          update(strip, v, distance);
                        } else {
                          add(sums[k - 1], strip, v, distance);
                        }
                      });
    }
    for (Index k = 1; k < points_.size(); ++k) report(k - 1, sums[k - 1].total());
  }

  template <class Update, class Add, class Report>
  GMMFAST_INLINE void visit_by_point(Tile<T>& tile, Index group, const Update& update,
                                     const Add& add, const Report& report) {
    if (reaches(0, group)) {
      Column<T> farthest{};
      points_.measure_point(
          tile, 0, [&](Index strip, int v, Vec<T> distance) __attribute__((always_inline)) {
            farthest[v] = lane_max(farthest[v], update(strip, v, distance));
          });
      if (sorted_)
        extents_[group].farthest =
            max_of_lanes(lane_max(lane_max(farthest[0], farthest[1]), farthest[2]));
    }
    for (Index k = 1; k < points_.size(); ++k) {
      // The first pass has no earlier inertia to keep.
      if (points_.size() > 2 && !reaches(k, group)) continue;
      Column<T> sums{};
      points_.measure_point(tile, k,
                            [&](Index strip, int v, Vec<T> distance)
                                __attribute__((always_inline)) { add(sums, strip, v, distance); });
      report(k - 1, sums.total());
    }
  }

  double* potentials_of(Index group) { return &potentials_[group * (n_trials_ + 1)]; }

  /// `points` are the last winner, whose inertias are in `last_column`, and then the candidates.
  Best evaluate(const std::vector<Index>& points, Index last_column) {
    assign(points);
    const Index n_candidates = std::ssize(points) - 1;
    const auto cycles =
        static_cast<double>((n_trials_ + 6) * (rows_.n_features + 1)) / (2 * kLanes<T>);
    Blocks(rows_.n_samples, cycles, group_rows_).for_each(team_, [&](RowRange block) {
      block.in_pieces(group_rows_, [&](RowRange group) {
        const Index index = group.first / group_rows_;
        double* potentials = potentials_of(index);
        std::fill_n(potentials, n_trials_ + 1, double{potentials[last_column]});
        bool reached = false;
        for (Index k = 0; k <= n_candidates && !reached; ++k) reached = reaches(k, index);
        Column<T> weights[kMostGroupStrips];
        if (reached)
          visit(group, weights, [=](Index i, double inertia) { potentials[i] = inertia; });
      });
    });
    double totals[kMostTrials] = {};
    for (Index group = 0; group < n_groups_; ++group) {
      for (Index i = 0; i < n_candidates; ++i) totals[i] += potentials_of(group)[i];
    }
    const Index best = std::min_element(totals, totals + n_candidates) - totals;
    return {points[1 + best], best, totals[best]};
  }

  /// Fills up the candidates that follow the last winner, whose inertias are in `column`.
  std::vector<Index> with_draws(std::vector<Index> points, Index column, double potential,
                                Random& random) {
    assign({points.front()});
    while (std::ssize(points) <= n_trials_) {
      points.push_back(potential > 0 ? draw(column, random.uniform() * potential)
                                     : draw_row(rows_, random));
    }
    return points;
  }

  Index draw(Index column, double target) {
    const Index first =
        group_rows_ * locate(n_groups_, target, [&](Index i) { return potentials_of(i)[column]; });
    const RowRange group{first, std::min(group_rows_, rows_.n_samples - first)};
    Column<T> masses[kMostGroupStrips];
    visit(group, masses, [](Index, double) {});
    const Index strip = locate(strips_for<T>(group.count), target, [&](Index i) {
      for (int v = 0; v < kStripVectors; ++v) {
        masses[i][v] *= closest_.data()[first / kStripRows<T> + i][v];
      }
      return masses[i].total();
    });
    return first + strip * kStripRows<T> +
           locate(kStripRows<T>, target, [&](Index i) { return masses[strip].values()[i]; });
  }

  const Dataset& rows_;
  bool sorted_;
  const Team& team_;
  Index count_;
  Index n_trials_;
  Index group_rows_;
  Index n_groups_;
  Candidates points_;          ///< The last winner, then the candidates.
  Buffer<Column<T>> closest_;  ///< Each row's squared distance to the nearest row chosen.
  /// (n_groups, n_trials + 1) inertia with each candidate, and then with none.
  std::vector<double> potentials_;
  std::vector<Extent> extents_;
};

}  // namespace gmmfast
