#include "kmeans/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>
#include <tuple>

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
  GreedySeeder(const Dataset& rows, bool sorted, Index count, const Team& team)
      : rows_(rows),
        sorted_(sorted),
        team_(team),
        count_(count),
        n_trials_(3 + static_cast<Index>(1.5 * std::log(static_cast<double>(count)))),
        group_rows_(std::clamp<Index>(128 / rows.n_features, 1, kMostGroupStrips) * kStripRows<T>),
        n_groups_(ceil_div(rows.n_samples, group_rows_)),
        points_(rows.n_features, 1 + n_trials_),
        potentials_(n_groups_ * n_trials_),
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

  /// Returns nothing if T's range is too small for these rows, or if the inertia falls below
  /// `least_share` of that about the first.
  std::vector<Index> run(Index first, Random random, double least_share = 0) {
    std::vector<Index> chosen;
    std::vector<Index> candidates = {first};
    Index winner = first;
    double least = std::is_same_v<T, float> ? kLeastInFloat : 0;
    Index trial = 0;
    while (std::ssize(chosen) < count_) {
      candidates.insert(candidates.begin(), winner);
      points_.assign(rows_.gather(candidates));
      double potential = 0;
      std::tie(trial, potential) = evaluate(std::ssize(candidates) - 1, trial);
      if (!std::isfinite(potential)) return {};
      winner = candidates[1 + trial];
      chosen.push_back(winner);
      if (std::ssize(chosen) == count_) break;
      least = std::max(least, least_share * potential);
      if (potential < least) return {};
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
  /// Of a group's rows: the range of the first feature, and the largest of `closest_`.
  struct Extent {
    T lowest = 0;
    T highest = 0;
    T farthest = std::numeric_limits<T>::infinity();
  };

  static constexpr Index kMostGroupStrips = 8;
  static constexpr double kLeastInFloat = 1e-25;
  static constexpr Index kMostTrials = 36;  // Enough for 2^31 centres.

  /// Whether point k might be nearer to some row of the group than any point so far. With sorted
  /// rows most points are not, and the group is passed over.
  [[nodiscard]] bool reaches(Index k, Index group) const {
    const Extent& extent = extents_[group];
    const T gap = std::max({extent.lowest - points_.first_feature(k),
                            points_.first_feature(k) - extent.highest, T{0}});
    return !(gap * gap > extent.farthest);
  }

  /// Updates a group's distances with the first point, and packs the rows' weights. Then calls
  /// report(i, what the group's inertia would be with point 1 + i as well), if that point reaches
  /// it.
  template <class Report>
  void visit(RowRange group, Column<T>* weights, const Report& report) {
    const Index index = group.first / group_rows_;
    Column<T>* closest = closest_.data() + group.first / kStripRows<T>;
    Tile<T> tile = points_.tile(rows_, {group.first, group.count});
    for (Index strip = 0; strip < tile.n_strips(); ++strip) {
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
    if (!points_.is_narrow()) {
      Column<T> sums[kMostTrials];
      std::fill_n(sums, points_.size() - 1, Column<T>{});
      for (Index strip = 0; strip < tile.n_strips(); ++strip) {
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
      return;
    }
    if (reaches(0, index)) {
      Column<T> farthest{};
      points_.measure_point(
          tile, 0, [&](Index strip, int v, Vec<T> distance) __attribute__((always_inline)) {
            farthest[v] = lane_max(farthest[v], update(strip, v, distance));
          });
      if (sorted_)
        extents_[index].farthest =
            max_of_lanes(lane_max(lane_max(farthest[0], farthest[1]), farthest[2]));
    }
    for (Index k = 1; k < points_.size(); ++k) {
      // The first pass has no earlier inertia to keep.
      if (points_.size() > 2 && !reaches(k, index)) continue;
      Column<T> sums{};
      points_.measure_point(tile, k,
                            [&](Index strip, int v, Vec<T> distance)
                                __attribute__((always_inline)) { add(sums, strip, v, distance); });
      report(k - 1, sums.total());
    }
  }

  /// Returns the best candidate and the inertia that it leaves. `last_trial` was the previous best.
  std::pair<Index, double> evaluate(Index n_candidates, Index last_trial) {
    const auto cycles =
        static_cast<double>((n_trials_ + 6) * (rows_.n_features + 1)) / (2 * kLanes<T>);
    Blocks(rows_.n_samples, cycles, group_rows_).for_each(team_, [&](RowRange block) {
      block.in_pieces(group_rows_, [&](RowRange group) {
        const Index index = group.first / group_rows_;
        double* potentials = &potentials_[index * n_trials_];
        std::fill_n(potentials, n_candidates, double{potentials[last_trial]});
        bool reached = false;
        for (Index k = 0; k <= n_candidates && !reached; ++k) reached = reaches(k, index);
        Column<T> weights[kMostGroupStrips];
        if (reached)
          visit(group, weights, [=](Index i, double inertia) { potentials[i] = inertia; });
      });
    });
    double totals[kMostTrials] = {};
    for (Index group = 0; group < n_groups_; ++group) {
      for (Index i = 0; i < n_candidates; ++i) totals[i] += potentials_[group * n_trials_ + i];
    }
    const double* best = std::min_element(totals, totals + n_candidates);
    return {best - totals, *best};
  }

  Index draw(Index trial, double target) {
    const Index first = group_rows_ * locate(n_groups_, target, [&](Index i) {
                          return potentials_[i * n_trials_ + trial];
                        });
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
  Points<T> points_;                ///< The last winner, then the candidates.
  Buffer<Column<T>> closest_;       ///< Each row's squared distance to the nearest row chosen.
  std::vector<double> potentials_;  ///< (n_groups, n_trials) inertia with each candidate.
  std::vector<Extent> extents_;
};

/// Each centre costs a pass, so a copy of half the size soon pays.
bool narrow_copy_pays(const Dataset& rows, Index count) {
  constexpr Index kMostValues = Index{1} << 27;
  return count >= 16 && rows.n_features >= 16 && rows.n_samples * rows.n_features <= kMostValues;
}

/// Seeds on the rows' offsets from the first seed, in float32. Returns nothing if the clusters are
/// so tight that the rounding could bias the draws.
std::vector<Index> seed_on_narrow_copy(const Dataset& rows, Index count, Index first, Random random,
                                       const Team& team) {
  const Index d = rows.n_features;
  const std::vector<double> origin = rows.gather({first});
  Buffer<float> buffer;
  float* values = buffer.reserve(rows.n_samples * d);
  team.for_each(rows.n_samples, static_cast<double>(d), [&](Index row) {
    const double* stored = static_cast<const double*>(rows.data) + row * rows.row_stride;
    for (Index j = 0; j < d; ++j)
      values[row * d + j] = static_cast<float>(stored[j * rows.column_stride] - origin[j]);
  });
  Rows copy = Rows::contiguous(values, rows.n_samples, d);
  copy.weights = rows.weights;
  constexpr double kLeastShare = 1e-8;
  return GreedySeeder<float>(Dataset(copy), false, count, team).run(first, random, kLeastShare);
}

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
                                    const Team& team, bool sorted) {
  std::vector<Index> chosen;
  const Index first = draw_row(rows, random);
  if (rows.precision == Precision::float32) {
    chosen = GreedySeeder<float>(rows, sorted, count, team).run(first, random);
  } else if (narrow_copy_pays(rows, count)) {
    chosen = seed_on_narrow_copy(rows, count, first, random, team);
  }
  if (chosen.empty()) chosen = GreedySeeder<double>(rows, sorted, count, team).run(first, random);
  if (chosen.empty()) rows.reject_non_finite();
  return chosen;
}

}  // namespace gmmfast
