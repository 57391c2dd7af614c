#include "gaussian/retrying_em.hpp"

#include <algorithm>
#include <utility>

#include "gaussian/floors.hpp"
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
  if (better_) em_ = ConvergingEm(*step_, std::move(*better_), settings_);
  better_.reset();
  const double objective = em_.step();
  restarted_ = em_.restarted() && (!jumped || objective < last_objective_);
  last_objective_ = objective;
  // A variational fit starves a spare component so slowly that it is not worth waiting for.
  const bool overdue = step_->problem().prior != nullptr && ++n_waited_ >= patience_;
  if ((em_.converged() || overdue) && retries_left_ > 0) {
    better_ = retry();
    n_waited_ = 0;
    if (better_) {
      --retries_left_;
    } else {
      patience_ *= 2;
    }
  }
  converged_ = em_.converged() && !better_;
  return objective;
}

std::optional<Estimate> RetryingEm::retry() {
  const Problem& problem = step_->problem();
  const Team& team = step_->team();
  const Estimate& current = em_.parameters();
  const std::vector<double>& weights = current.mixture.weights;
  const bool variational = problem.prior != nullptr;
  const double wasted = std::max(problem.unused_weight(), kWastedWeight);
  std::vector<ComponentPair> pairs = mergeable_pairs(current.mixture);
  if (variational)
    std::erase_if(pairs, [&](const ComponentPair& pair) { return weights[pair.freed] < wasted; });

  // With components to spare, a variational fit would put one on every rounded value. Those are
  // merged away first, whatever that costs.
  const std::vector<char> degenerate = variational ? degenerate_components(problem, current, team)
                                                   : std::vector<char>(weights.size());
  const Index n_degenerate = std::ranges::count(degenerate, 1);
  if (n_degenerate > 0)
    std::stable_partition(pairs.begin(), pairs.end(), [&](const ComponentPair& pair) {
      return degenerate[pair.kept] != 0 || degenerate[pair.freed] != 0;
    });
  const auto useless = std::ranges::find_if(pairs, [&](const ComponentPair& pair) {
    return weights[pair.freed] < wasted || pair.distance < kCoincidentDistance;
  });
  // Random starts can leave a variational fit with one live component over several groups.
  const auto by_weight =
      sorted_components(ComponentOrder::by_weight, weights, current.mixture.means);
  const bool has_spare = variational && weights[by_weight.back()] < wasted;
  const Index n_splits = useless != pairs.end() || has_spare ? kAttempts : 0;
  const Index n_merges = variational ? std::min(kAttempts, std::ssize(pairs)) : 0;
  const Index n_trials = n_merges + n_splits + static_cast<Index>(variational);
  if (n_trials == 0) return {};

  const auto start = [&](Index attempt, EmStep& step) {
    Estimate estimate = current;
    if (attempt < n_merges) {
      merge(estimate, pairs[attempt]);
      // One at a time may not do, as neighbouring spikes pull the merged component apart again.
      for (Index k = 0; attempt == n_merges - 1 && k < std::ssize(weights); ++k) {
        if (degenerate[k] != 0 && k != pairs[attempt].kept)
          merge(estimate, {pairs[attempt].kept, k});
      }
    } else if (attempt < n_merges + n_splits) {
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
    // A Dirichlet process expects the heaviest first. The last trial is that order alone.
    if (variational)
      reorder(estimate, sorted_components(ComponentOrder::by_weight, estimate.mixture.weights,
                                          estimate.mixture.means));
    return step.admit(current, estimate) ? estimate : Estimate{};
  };
  std::optional<Contender> best;
  for (Contender& contender :
       run_contenders(problem, n_trials, start, kTrialSteps, kTrialTolerance, team)) {
    const bool gains = contender.objective > em_.objective() + kTrialTolerance;
    if (variational && contender.n_degenerate != n_degenerate
            ? contender.n_degenerate > n_degenerate
            : !gains)
      continue;
    if (!best || contender.beats(*best, kTrialTolerance)) best = std::move(contender);
  }
  if (!best) return {};
  return std::move(best->estimate);
}

}  // namespace gmmfast
