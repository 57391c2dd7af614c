#include "gaussian/retrying_em.hpp"

#include <algorithm>
#include <utility>

#include "gaussian/moves.hpp"
#include "ordering.hpp"

namespace gmmfast {
namespace {

constexpr double kWastedWeight = 1e-7;
constexpr double kCoincidentDistance = 0.01;
constexpr Index kAttempts = 2 * kCuts;
constexpr Index kTrialSteps = 30;
constexpr double kTrialTolerance = 1e-5;

}  // namespace

RetryingEm::RetryingEm(EmStep& step, Estimate start, bool accelerate)
    : step_(&step),
      settings_{.accelerate = accelerate},
      em_(step, std::move(start), settings_),
      retries_left_(step.problem().fixed.any() ? 0 : 2 * (step.problem().shape.n_components - 1)) {}

double RetryingEm::step() {
  const bool jumped = better_.has_value();
  if (better_) em_ = ConvergingEm(*step_, *std::exchange(better_, std::nullopt), settings_);
  const double objective = em_.step();
  restarted_ = em_.restarted() && (!jumped || objective < last_objective_);
  last_objective_ = objective;
  if (em_.converged() && retries_left_-- > 0) better_ = retry();
  converged_ = em_.converged() && !better_;
  return objective;
}

std::optional<Estimate> RetryingEm::retry() {
  const Problem& problem = step_->problem();
  const Team& team = step_->team();
  const Estimate& current = em_.parameters();
  const std::vector<double>& weights = current.mixture.weights;
  const bool variational = problem.prior != nullptr;
  // Less than a row's worth is how a variational fit switches a component off.
  const double wasted =
      variational ? std::min(0.5 / problem.source->total_weight(), 1e-3) : kWastedWeight;
  std::vector<ComponentPair> pairs = mergeable_pairs(current.mixture);
  if (variational)
    std::erase_if(pairs, [&](const ComponentPair& pair) { return weights[pair.freed] < wasted; });
  const auto useless = std::ranges::find_if(pairs, [&](const ComponentPair& pair) {
    return weights[pair.freed] < wasted || pair.distance < kCoincidentDistance;
  });
  // Random starts can leave a variational fit with one live component over several groups.
  const auto by_weight =
      sorted_components(ComponentOrder::by_weight, weights, current.mixture.means);
  const bool has_spare = variational && weights[by_weight.back()] < wasted;
  const Index n_splits = useless != pairs.end() || has_spare ? kAttempts : 0;
  const Index n_merges = variational ? std::min(kAttempts, std::ssize(pairs)) : 0;
  if (n_splits + n_merges == 0) return {};

  const auto start = [&](Index attempt, EmStep& step) {
    Estimate estimate = current;
    if (attempt < n_merges) {
      merge(estimate, pairs[attempt]);
    } else {
      attempt -= n_merges;
      Index freed = by_weight.back();
      if (useless != pairs.end()) {
        merge(estimate, *useless);
        freed = useless->freed;
      }
      // The heaviest two take turns, each with every kind of cut.
      const auto order = sorted_components(ComponentOrder::by_weight, estimate.mixture.weights,
                                           estimate.mixture.means);
      const Index k = order[estimate.mixture.weights[order[1]] < wasted ? 0 : attempt / kCuts];
      Random random = Random(0).fork(retries_left_ * kAttempts + attempt);
      split(estimate, k, freed, problem.columns->variances(step.team()), attempt, random);
    }
    return step.admit(current, estimate) ? estimate : Estimate{};
  };
  std::optional<Contender> best;
  for (Contender& contender :
       run_contenders(problem, n_splits + n_merges, start, kTrialSteps, kTrialTolerance, team)) {
    if (contender.objective < em_.objective() + kTrialTolerance) continue;
    if (!best || contender.beats(*best, kTrialTolerance)) best = std::move(contender);
  }
  if (!best) return {};
  return std::move(best->estimate);
}

}  // namespace gmmfast
