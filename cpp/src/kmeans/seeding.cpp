#include "kmeans/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>

#include "blocks.hpp"
#include "kmeans/points.hpp"

namespace gmmfast {
namespace {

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

Index draw_row(const Dataset& rows, Random& random) {
  double target = random.uniform() * rows.total_weight;
  if (rows.weights == nullptr) return std::min(static_cast<Index>(target), rows.n_samples - 1);
  return locate(rows.n_samples, target, [&](Index row) { return rows.weights[row]; });
}

/// Each step reads the data once. That pass tries the new candidates, and also brings each row's
/// distance up to date with the previous step's winner; until then, drawing needs only the winner's
/// total for each group of rows, and the rows of the one group drawn.
template <class T>
class GreedySeeder {
 public:
  GreedySeeder(const Dataset& rows, Index count, const Team& team)
      : rows_(rows),
        team_(team),
        count_(count),
        n_trials_(3 + static_cast<Index>(1.5 * std::log(static_cast<double>(count)))),
        group_rows_(std::clamp<Index>(128 / rows.n_features, 1, kMostGroupStrips) * kStripRows<T>),
        n_groups_(ceil_div(rows.n_samples, group_rows_)),
        points_(rows.n_features, 1 + n_trials_),
        potentials_(n_groups_ * n_trials_) {
    const Index n_strips = strips_for<T>(rows.n_samples);
    std::fill_n(closest_.reserve(n_strips)->values(), n_strips * kStripRows<T>,
                std::numeric_limits<T>::infinity());
  }

  /// Returns nothing if T's range is too small for these rows.
  std::vector<Index> run(Random random) {
    std::vector<Index> chosen;
    std::vector<Index> candidates = {draw_row(rows_, random)};
    Index winner = candidates[0];
    while (std::ssize(chosen) < count_) {
      candidates.insert(candidates.begin(), winner);
      points_.assign(rows_.gather(candidates));
      const auto [trial, potential] = evaluate(std::ssize(candidates) - 1);
      if (!std::isfinite(potential)) return {};
      winner = candidates[1 + trial];
      chosen.push_back(winner);
      if (std::ssize(chosen) == count_) break;
      if (std::is_same_v<T, float> && potential < kLeastInFloat) return {};
      points_.assign(rows_.gather({winner}));
      candidates.clear();
      for (Index i = 0; i < n_trials_; ++i) {
        candidates.push_back(potential > 0 ? draw(trial, random.uniform() * potential)
                                           : draw_row(rows_, random));
      }
    }
    return chosen;
  }

 private:
  static constexpr Index kMostGroupStrips = 8;
  static constexpr double kLeastInFloat = 1e-25;
  static constexpr Index kMostTrials = 36;  // Enough for 2^31 centres.

  /// Updates a strip's distances with the first point, and adds to sums[i] what the strip's inertia
  /// would be with point 1 + i as well. Returns the rows' weights.
  GMMFAST_INLINE Column<T> visit(Tile<T>& tile, RowRange group, Index strip, Column<T>* sums) {
    const Index first = group.first + strip * kStripRows<T>;
    Column<T>& closest = closest_.data()[first / kStripRows<T>];
    Column<T> weights;
    pack_weights(rows_, first, group.end(), 1 / rows_.weight_unit, weights);
    points_.measure(tile, strip,
                    [&](Index k, int v, Vec<T> distance) __attribute__((always_inline)) {
                      const Vec<T> nearer = lane_min(distance, closest[v]);
                      if (k == 0) {
                        closest[v] = nearer;
                      } else {
                        sums[k - 1][v] = mul_add(nearer, weights[v], sums[k - 1][v]);
                      }
                    });
    return weights;
  }

  /// Returns the best candidate and the inertia that it leaves.
  std::pair<Index, double> evaluate(Index n_candidates) {
    const auto cycles =
        static_cast<double>((n_trials_ + 6) * (rows_.n_features + 1)) / (2 * kLanes<T>);
    Blocks(rows_.n_samples, cycles, group_rows_).for_each(team_, [&](RowRange block) {
      block.in_pieces(group_rows_, [&](RowRange group) {
        Column<T> sums[kMostTrials];
        std::fill_n(sums, n_candidates, Column<T>{});
        Tile<T> tile = points_.tile(rows_, group);
        for (Index strip = 0; strip < tile.n_strips(); ++strip) visit(tile, group, strip, sums);
        for (Index i = 0; i < n_candidates; ++i) {
          potentials_[i * n_groups_ + group.first / group_rows_] =
              sum_lanes(sums[i][0] + sums[i][1] + sums[i][2]);
        }
      });
    });
    double totals[kMostTrials] = {};
    for (Index group = 0; group < n_groups_; ++group) {
      for (Index i = 0; i < n_candidates; ++i) totals[i] += potentials_[i * n_groups_ + group];
    }
    const double* best = std::min_element(totals, totals + n_candidates);
    return {best - totals, *best};
  }

  Index draw(Index trial, double target) {
    const double* potentials = &potentials_[trial * n_groups_];
    const Index first =
        group_rows_ * locate(n_groups_, target, [&](Index i) { return potentials[i]; });
    const RowRange group{first, std::min(group_rows_, rows_.n_samples - first)};
    Tile<T> tile = points_.tile(rows_, group);
    Column<T> masses[kMostGroupStrips];
    const Index strip = locate(tile.n_strips(), target, [&](Index i) {
      masses[i] = visit(tile, group, i, nullptr);
      for (int v = 0; v < kStripVectors; ++v) {
        masses[i][v] *= closest_.data()[first / kStripRows<T> + i][v];
      }
      return sum_lanes(masses[i][0] + masses[i][1] + masses[i][2]);
    });
    return first + strip * kStripRows<T> +
           locate(kStripRows<T>, target, [&](Index i) { return masses[strip].values()[i]; });
  }

  const Dataset& rows_;
  const Team& team_;
  Index count_;
  Index n_trials_;
  Index group_rows_;
  Index n_groups_;
  Points<T> points_;                ///< The last winner, then the candidates.
  Buffer<Column<T>> closest_;       ///< Each row's squared distance to the nearest row chosen.
  std::vector<double> potentials_;  ///< (n_trials, n_groups) inertia with each candidate.
};

}  // namespace

std::vector<Index> draw_distinct_rows(const Dataset& rows, Index count, Random random) {
  // Every row draws an exponential waiting time at the rate of its weight; the earliest win.
  std::priority_queue<std::pair<double, Index>> earliest;
  double latest = std::numeric_limits<double>::infinity();
  for (Index row = 0; row < rows.n_samples; ++row) {
    const double rate = rows.weight(row) / rows.weight_unit;
    const double uniform = random.uniform();
    // The time is at least uniform / rate, which spares most rows the logarithm.
    if (!(uniform < rate * latest)) continue;
    earliest.emplace(-std::log1p(-uniform) / rate, row);
    if (std::ssize(earliest) > count) earliest.pop();
    if (std::ssize(earliest) == count) latest = earliest.top().first;
  }
  std::vector<Index> chosen;
  for (; !earliest.empty(); earliest.pop()) chosen.push_back(earliest.top().second);
  while (std::ssize(chosen) < count) chosen.push_back(draw_row(rows, random));
  return chosen;
}

std::vector<Index> kmeans_plus_plus(const Dataset& rows, Index count, Random random,
                                    const Team& team) {
  std::vector<Index> chosen;
  if (rows.precision == Precision::float32)
    chosen = GreedySeeder<float>(rows, count, team).run(random);
  if (chosen.empty()) chosen = GreedySeeder<double>(rows, count, team).run(random);
  if (chosen.empty()) rows.reject_non_finite();
  return chosen;
}

}  // namespace gmmfast
