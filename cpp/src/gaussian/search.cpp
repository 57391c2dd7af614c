#include "gaussian/search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "gaussian/contender.hpp"
#include "gaussian/floors.hpp"
#include "gaussian/moves.hpp"
#include "gaussian/sample_problem.hpp"
#include "gaussian/scoring.hpp"
#include "gaussian/starts.hpp"
#include "kernels/sum_of.hpp"
#include "ordering.hpp"

namespace gmmfast {
namespace {

/// Objectives closer than this count as equal, so that rounding never decides the order.
constexpr double kMargin = 1e-5;
constexpr double kTolerance = 1e-4;
/// Short fits that end this close are taken to have found the same optimum.
constexpr double kAgreement = 3e-3;
constexpr Index kMoveSteps = 4;
constexpr Index kPlayOffSteps = 8;
constexpr Index kMostFailures = 2;
/// Among so many, a random move seldom hits both the pair to merge and the component to split.
constexpr Index kManyComponents = 8;

/// Keeps the best `count` distinct valid contenders, best first.
void keep_best(std::vector<Contender>& contenders, Index count) {
  std::vector<Contender> kept;
  while (std::ssize(kept) < count) {
    std::erase_if(contenders, [&](const Contender& other) {
      return !other.is_valid() || (!kept.empty() && !kept.back().beats(other, kMargin));
    });
    if (contenders.empty()) break;
    Contender* best = contenders.data();
    for (Contender& other : contenders) best = other.beats(*best, kMargin) ? &other : best;
    kept.push_back(std::exchange(*best, {}));
  }
  contenders = std::move(kept);
}

void carry_on(const Problem& problem, std::vector<Contender>& contenders, Index n_steps,
              const Team& team, double tolerance = kTolerance) {
  const auto resume = [&](Index i, EmStep&) {
    return contenders[i].converged ? Estimate{} : contenders[i].estimate;
  };
  std::vector<Contender> later =
      run_contenders(problem, std::ssize(contenders), resume, n_steps, tolerance, team);
  for (Index i = 0; i < std::ssize(later); ++i) {
    if (later[i].is_valid()) contenders[i] = std::move(later[i]);
  }
}

Index draw_by(const std::vector<double>& masses, Random& random) {
  double target = random.uniform() * sum_of(std::ssize(masses), [&](Index i) { return masses[i]; });
  Index i = 0;
  while (i + 1 < std::ssize(masses) && (target -= masses[i]) >= 0) ++i;
  return i;
}

/// Puts the freed component on a row that the mixture explains badly, if there is a very bad one.
bool plant_on_outlier(const EmStep& step, const Contender& leader, Estimate& estimate, Index freed,
                      Random& random) {
  const Dataset& rows = step.problem().source->sample_rows();
  const MixtureView mixture = leader.estimate.mixture.view();
  std::vector<double> masses(rows.n_samples);
  with_precision(rows.precision, [&]<class T>(T) {
    std::vector<T> log_densities(rows.n_samples);
    score_rows(mixture, rows, RowOutput::log_density, log_densities.data(), step.team());
    const double usual = 8 + 3 * std::sqrt(static_cast<double>(rows.n_features));
    for (Index i = 0; i < rows.n_samples; ++i)
      masses[i] = rows.weight(i) * std::max(leader.objective - log_densities[i] - usual, 0.0);
  });
  const Index row = draw_by(masses, random);
  if (masses[row] == 0) return false;
  const std::vector<double> point = rows.gather({row});
  std::int64_t nearest = 0;
  score_rows(mixture, Dataset(Rows::contiguous(point.data(), 1, rows.n_features)), RowOutput::label,
             &nearest, step.team());
  plant(estimate, nearest, freed, point.data(), 1 / static_cast<double>(rows.n_samples));
  return true;
}

/// Frees a component that is degenerate or cheap to merge, and uses it elsewhere.
Estimate moved_start(EmStep& step, const Contender& leader, Index attempt, Random random) {
  const Problem& problem = step.problem();
  Estimate estimate = leader.estimate;
  const std::vector<ComponentPair> pairs = mergeable_pairs(estimate.mixture);
  if (pairs.empty()) return {};
  const std::vector<char> degenerate = degenerate_components(problem, estimate, step.team());
  std::vector<double> odds;
  for (const ComponentPair& pair : pairs) {
    const bool mends = degenerate[pair.freed] != 0 || degenerate[pair.kept] != 0;
    odds.push_back(mends ? 4 : 1 / static_cast<double>(1 + odds.size()));
  }
  const ComponentPair pair = pairs[draw_by(odds, random)];
  merge(estimate, pair);
  if (attempt % 4 != 1 || !plant_on_outlier(step, leader, estimate, pair.freed, random)) {
    odds = estimate.mixture.weights;
    odds[pair.kept] /= 2;
    split(estimate, draw_by(odds, random), pair.freed, problem.columns->variances(step.team()),
          static_cast<Index>(kCuts * random.uniform()), random);
  }
  return step.admit(leader.estimate, estimate) ? estimate : Estimate{};
}

/// The usual cure for a poor optimum, where two components share one cluster and another covers
/// two: merges the cheapest pair, and splits the heaviest other component, or a later one.
Estimate evened_start(EmStep& step, const Contender& leader, Index rank, Random random) {
  Estimate estimate = leader.estimate;
  const std::vector<ComponentPair> pairs = mergeable_pairs(estimate.mixture);
  if (pairs.empty()) return {};
  merge(estimate, pairs[0]);
  std::vector<Index> order = sorted_components(ComponentOrder::by_weight, estimate.mixture.weights,
                                               estimate.mixture.means);
  std::erase(order, pairs[0].kept);
  split(estimate, order[rank], pairs[0].freed, step.problem().columns->variances(step.team()), 0,
        random);
  return step.admit(leader.estimate, estimate) ? estimate : Estimate{};
}

/// How much to try. With many features a pass is dear, short fits hardly move the rows, and the
/// start decides; with few, passes are cheap and moves pay.
struct Effort {
  Index n_starts;
  Index n_agreeing;  ///< If this many starts reach the best optimum, the others are left out.
  Index first_steps;
  Index n_finalists;  ///< The best after the first steps, which take the second steps too.
  Index second_steps;
  Index n_rounds;     ///< Of moves.
  Index n_moves = 4;  ///< In each round.
};

Effort effort_for(const MixtureShape& shape, double rows_for_each_sampled) {
  constexpr double kPassesTimesFeatures = 1200;
  const auto passes =
      static_cast<Index>(kPassesTimesFeatures / static_cast<double>(shape.n_features) *
                         std::min(rows_for_each_sampled, 3.0));
  const Index most_starts = shape.n_features == 1 ? 2 : rows_for_each_sampled > 1 ? 12 : 6;
  if (passes < 60) return {passes < 45 ? 2 : 4, 2, 3, 1, 0, 0};
  const Index n_starts = std::min(most_starts, std::max<Index>(passes / 32 * 2, 4));
  const Index n_agreeing = rows_for_each_sampled == 1                     ? n_starts
                           : shape.n_features > 1 && shape.n_features < 8 ? 4
                                                                          : 2;
  const Index n_finalists = rows_for_each_sampled > 1 ? 4 : 2;
  const Index n_rounds = std::min<Index>((passes - 40) / 35, 2 + shape.n_components / 2);
  return {n_starts, n_agreeing, 5, n_finalists, 10, n_rounds};
}

/// k-means on scaled columns, perhaps followed by a few cheap steps of a simpler mixture.
struct Recipe {
  Scaling scaling;
  std::optional<CovarianceType> by_way_of;
};

Recipe recipe_for(const MixtureShape& shape, Index start) {
  using enum Scaling;
  using enum CovarianceType;
  constexpr Recipe kForMatrices[] = {
      {standardised, diag}, {raw, diag},        {raw, {}},
      {whitened, {}},       {standardised, {}}, {standardised, tied}};
  if (shape.n_features == 1 || shape.covariance_type == spherical) return {raw, {}};
  if (shape.covariance_type == diag) return {start % 2 == 0 ? standardised : raw, {}};
  return kForMatrices[start % std::ssize(kForMatrices)];
}

Estimate fresh_start(EmStep& step, Recipe recipe, std::uint64_t seed) {
  constexpr Index kLloydSteps = 10;
  constexpr Index kSimpleSteps = 4;
  Problem simpler = step.problem();
  simpler.shape.covariance_type = recipe.by_way_of.value_or(simpler.shape.covariance_type);
  if (simpler.shape.covariance_type == step.problem().shape.covariance_type)
    return kmeans_start(step, recipe.scaling, seed, kLloydSteps);
  EmStep simpler_step(simpler, step.team());
  ConvergingEm em(simpler_step, kmeans_start(simpler_step, recipe.scaling, seed, kLloydSteps), {});
  em.run(kSimpleSteps);
  const Mixture& simple = em.parameters().mixture;
  return step.maximise(simple.view(), simple.means);
}

/// Moves the leader's components about. Each winning move takes the lead.
void try_moves(const Problem& problem, const Effort& effort, Contender& leader, Random random,
               const Team& team) {
  Index n_failures = 0;
  for (Index round = 0; round < effort.n_rounds && n_failures < kMostFailures; ++round) {
    const auto move = [&](Index i, EmStep& step) {
      const Random draws = random.fork(round * effort.n_moves + i);
      if (i == 0 && leader.n_degenerate == 0 && problem.shape.n_components >= kManyComponents)
        return evened_start(step, leader, n_failures, draws);
      return moved_start(step, leader, i, draws);
    };
    std::vector<Contender> rivals =
        run_contenders(problem, effort.n_moves, move, kMoveSteps, kTolerance, team);
    keep_best(rivals, 1);
    // One that could not catch up at its present pace is not worth more steps.
    constexpr double kHorizon = 30;
    if (rivals.empty() || leader.beats(rivals[0], kHorizon * rivals[0].last_gain)) {
      ++n_failures;
      continue;
    }
    rivals.push_back(leader);
    carry_on(problem, rivals, kPlayOffSteps, team);
    const bool won = rivals[0].beats(rivals[1], 10 * kTolerance);
    n_failures = won ? 0 : n_failures + 1;
    leader = std::move(rivals[won ? 0 : 1]);
  }
}

/// How many healthy contenders found the best optimum.
Index count_at_best(const std::vector<Contender>& contenders) {
  const Contender* best = contenders.data();
  for (const Contender& other : contenders) best = other.beats(*best) ? &other : best;
  return std::ranges::count_if(contenders, [&](const Contender& other) {
    return other.n_degenerate == 0 && !best->beats(other, kAgreement);
  });
}

/// The result is invalid if every fit failed.
Contender search(const Problem& problem, Effort effort, Random random, const Team& team) {
  const auto fresh = [&](Index first, Index count) {
    const auto start = [&](Index i, EmStep& step) {
      return fresh_start(step, recipe_for(problem.shape, first + i), random.fork(first + i).bits());
    };
    return run_contenders(problem, count, start, effort.first_steps, kTolerance, team);
  };
  std::vector<Contender> contenders;
  for (const Index n_starts : {effort.n_agreeing, 3 * effort.n_agreeing, effort.n_starts}) {
    const Index n_done = std::ssize(contenders);
    if (n_starts > effort.n_starts || n_starts == n_done) continue;
    std::ranges::move(fresh(n_done, n_starts - n_done), std::back_inserter(contenders));
    const bool last_of_several = n_done > 0 && n_starts == effort.n_starts;
    if (last_of_several || count_at_best(contenders) < effort.n_agreeing) continue;
    effort.n_rounds = std::min<Index>(effort.n_rounds, 1);
    effort.n_moves = 2;
    effort.second_steps = 0;
    break;
  }
  keep_best(contenders, effort.n_finalists);
  if (contenders.empty()) return {};
  if (effort.second_steps > 0) carry_on(problem, contenders, effort.second_steps, team);
  keep_best(contenders, 1);
  try_moves(problem, effort, contenders[0], random.fork(-2), team);
  return std::move(contenders[0]);
}

}  // namespace

Estimate search_start(const Problem& problem, Random random, const Team& team) {
  SampleProblem sample(problem);
  const Problem unthinned = sample.problem();
  const Effort effort = effort_for(problem.shape, sample.thin_out(random.fork(-1), team));
  Contender best = search(sample.problem(), effort, random, team);
  if (best.is_valid()) return sample.for_all_rows(std::move(best.estimate));
  // This shows the user why every fit failed, unless it is luckier.
  EmStep step(unthinned, team);
  return sample.for_all_rows(kmeans_start(step, Scaling::raw, random.bits(), 300));
}

std::vector<Estimate> search_healthy_starts(const Problem& problem,
                                            const GaussianMixtureFit& collapsed, Random random,
                                            const Team& team) {
  SampleProblem sample(problem);
  const Effort effort = effort_for(problem.shape, sample.thin_out(random.fork(-1), team));
  const Contender leader{{collapsed.mixture, {}, {}, collapsed.degenerate}};
  const auto start = [&](Index i, EmStep& step) {
    // Only odd attempts plant a component on an outlier, which invites a collapse.
    if (i >= effort.n_starts) return moved_start(step, leader, 2 * i, random.fork(i));
    return fresh_start(step, recipe_for(problem.shape, i), random.fork(i).bits());
  };
  constexpr double kFineTolerance = 1e-6;
  const Index n_moves = effort.n_rounds > 0 ? 6 : 0;
  std::vector<Contender> contenders = run_contenders(
      sample.problem(), effort.n_starts + n_moves, start, effort.first_steps, kFineTolerance, team);
  // Those on their way to a collapse lead for a long time, so none is dropped for its objective.
  for (const Index n_steps : {10, 20, 40, 80, 0}) {
    std::erase_if(contenders, [](const Contender& other) { return other.n_degenerate > 0; });
    keep_best(contenders, n_steps > 0 ? std::ssize(contenders) : 2);
    if (n_steps > 0) carry_on(sample.problem(), contenders, n_steps, team, kFineTolerance);
  }
  std::vector<Estimate> starts;
  starts.reserve(contenders.size());
  for (Contender& contender : contenders)
    starts.push_back(sample.for_all_rows(std::move(contender.estimate)));
  return starts;
}

}  // namespace gmmfast
