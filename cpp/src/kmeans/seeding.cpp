#include "kmeans/seeding.hpp"

#include <cmath>
#include <limits>
#include <optional>
#include <queue>
#include <utility>

#include "kmeans/greedy_seeder.hpp"

namespace gmmfast {
namespace {

Index trials_for(Index count) {
  return 3 + static_cast<Index>(1.5 * std::log(static_cast<double>(count)));
}

/// Chooses rows for as long as a lattice is fine enough for their distances.
void seed_on_lattice(const Dataset& rows, Index count, std::vector<Index>& chosen, Random& random,
                     const Team& team) {
  // Otherwise rounding the rows costs what the cheaper products save.
  constexpr Index kLeastCount = 16;
  constexpr Index kLeastFeatures = 16;
  if (count < kLeastCount || rows.n_features < kLeastFeatures) return;
  std::optional<Lattice> lattice = Lattice::around(rows.gather(chosen), rows, team);
  if (!lattice) return;
  // Rounding adds a sixth of a squared step for each feature, on average: 1 / 6000 of this.
  const double least_distance = 1000 * static_cast<double>(rows.n_features) /
                                (LatticeCandidates::kUnit * LatticeCandidates::kUnit);
  // With the last winner, seven trials fill the lanes of an AVX2 vector. Up to here, that is no
  // fewer than the usual 2 + ln(count).
  constexpr Index kMostForOneVector = 403;
  const Index n_trials = count <= kMostForOneVector ? 7 : trials_for(count);
  GreedySeeder<float, LatticeCandidates>(rows, false, count, n_trials,
                                         {rows, *std::move(lattice), team}, team)
      .extend(chosen, random, least_distance * rows.total_weight / rows.weight_unit);
}

template <class T>
void seed_in(const Dataset& rows, bool sorted, Index count, std::vector<Index>& chosen,
             Random& random, const Team& team) {
  if (std::ssize(chosen) == count) return;
  constexpr double kLeast = std::is_same_v<T, float> ? 1e-25 : 0;
  const Index n_trials = trials_for(count);
  GreedySeeder<T, Points<T>>(rows, sorted, count, n_trials, {rows.n_features, 1 + n_trials}, team)
      .extend(chosen, random, kLeast);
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
  // Each arithmetic goes on from where a cheaper one had to stop.
  std::vector<Index> chosen = {draw_row(rows, random)};
  seed_on_lattice(rows, count, chosen, random, team);
  if (rows.precision == Precision::float32)
    seed_in<float>(rows, sorted, count, chosen, random, team);
  seed_in<double>(rows, sorted, count, chosen, random, team);
  if (std::ssize(chosen) < count) rows.reject_non_finite();
  return chosen;
}

}  // namespace gmmfast
