#include <cmath>
#include <limits>
#include <memory>

#include "em_loop.hpp"
#include "errors.hpp"
#include "regression/search.hpp"
#include "regression/summary.hpp"

namespace gmmfast {
namespace {

constexpr Index kDefaultMaxIter = 10'000;

bool takes_plain_steps(const BayesianRidgeOptions& options) {
  return options.tol || options.max_iter;
}

bool starts_like_sklearn(const BayesianRidgeOptions& options) {
  const auto is_given = [](const Hyperprior& prior) { return prior.shape && prior.rate; };
  return takes_plain_steps(options) && is_given(options.noise_prior) &&
         is_given(options.weight_prior);
}

/// One target's progress.
struct Target {
  Evidence evidence;
  Precisions precisions;
  double height;  ///< The evidence at `precisions`.
  std::optional<double> previous_ridge;
  bool converged = false;
};

/// All targets step together, each until it has converged, so each gets what it would alone.
class Regression {
 public:
  /// The variances are the targets' own, about their means, even if `summary` is about zero.
  Regression(const RegressionSummary& summary, const std::vector<double>& target_variances,
             const BayesianRidgeOptions& options, const Team& team)
      : summary_(summary),
        options_(options),
        team_(team),
        decomposition_(summary, team),
        targets_(summary.n_targets) {
    for_each_target(kSearchSweeps * sweep_cycles(), [&](Index t) {
      Evidence evidence(decomposition_.spectrum(t), summary.total_weight,
                        summary.means[summary.n_features + t], options);
      const Precisions start = start_for(t, evidence, target_variances[t]);
      const double height = evidence.at(start);
      targets_[t] = std::make_unique<Target>(Target{std::move(evidence), start, height});
    });
  }

  double step() {
    const double objective = record_heights();
    const double sweeps = takes_plain_steps(options_) ? kUpdateSweeps : kSearchSweeps;
    for_each_target(sweeps * sweep_cycles(), [&](Index t) {
      if (!targets_[t]->converged) update(t);
    });
    return objective;
  }

  [[nodiscard]] bool converged() const {
    return std::ranges::all_of(targets_, [](const auto& target) { return target->converged; });
  }

  [[nodiscard]] RegressionParameters parameters() const {
    const Index d = summary_.n_features;
    const std::vector<double> each(summary_.n_targets);
    RegressionParameters result{std::vector<double>(summary_.n_targets * d), each, each, each};
    for_each_target(static_cast<double>(d * (summary_.n_rows() + 100)), [&](Index t) {
      const Precisions precisions = targets_[t]->precisions;
      const std::vector<double> coefficients = decomposition_.coefficients(t, precisions.ridge());
      std::ranges::copy(coefficients, &result.coefficients[t * d]);
      result.intercepts[t] = summary_.means[d + t];
      for (Index j = 0; j < d; ++j) result.intercepts[t] -= summary_.means[j] * coefficients[j];
      result.noise_precisions[t] = precisions.noise;
      result.weight_precisions[t] = precisions.weights;
    });
    return result;
  }

  std::vector<double> take_evidences() {
    record_heights();
    return std::move(evidences_);
  }

 private:
  static constexpr double kUpdateSweeps = 10;
  static constexpr double kSearchSweeps = 40;

  [[nodiscard]] double sweep_cycles() const { return 200 + 3 * double(summary_.n_rows()); }

  template <class Task>
  void for_each_target(double cycles, const Task& task) const {
    team_.for_each(summary_.n_targets, cycles, task);
  }

  [[nodiscard]] Precisions start_for(Index t, const Evidence& evidence, double variance) const {
    const auto rounding = [&](double ridge) { return decomposition_.rounding_error(t, ridge); };
    const Precisions start =
        starts_like_sklearn(options_)
            ? Precisions{1 / (variance + std::numeric_limits<double>::epsilon()), 1}
            : scan_for_start(evidence, rounding);
    return evidence.bounded({options_.noise_precision_init.value_or(start.noise),
                             options_.weight_precision_init.value_or(start.weights)});
  }

  double record_heights() {
    double total = 0;
    for (const auto& target : targets_) total += evidences_.emplace_back(target->height);
    if (!std::isfinite(total)) {
      reject(
          "The evidence overflows float64. Rescale X or y, or check the scale of alpha_init, "
          "lambda_init and the hyperpriors.");
    }
    return total;
  }

  void update(Index t) {
    Target& target = *targets_[t];
    const Precisions old = target.precisions;
    Precisions next = options_.update == PrecisionUpdate::em ? target.evidence.em_update(old)
                                                             : target.evidence.mackay_update(old);
    if (!takes_plain_steps(options_)) next = climb(target.evidence, next);
    constexpr double kSettled = 1e-10;
    target.converged = options_.tol ? coefficients_settled(t, *options_.tol)
                                    : std::abs(next.noise / old.noise - 1) < kSettled &&
                                          std::abs(next.weights / old.weights - 1) < kSettled;
    target.previous_ridge = old.ridge();
    target.precisions = next;
    target.height = target.evidence.at(next);
  }

  /// scikit-learn's rule. The Euclidean distance, which needs no coefficients, mostly decides it.
  [[nodiscard]] bool coefficients_settled(Index t, double tol) const {
    const Target& target = *targets_[t];
    if (!target.previous_ridge) return false;
    const double ridge = target.precisions.ridge();
    const double distance = target.evidence.coefficient_distance(*target.previous_ridge, ridge);
    if (distance >= tol) return false;
    if (distance * std::sqrt(static_cast<double>(summary_.n_features)) < tol) return true;
    const std::vector<double> before = decomposition_.coefficients(t, *target.previous_ridge);
    const std::vector<double> after = decomposition_.coefficients(t, ridge);
    double change = 0;
    for (Index j = 0; j < summary_.n_features; ++j) change += std::abs(after[j] - before[j]);
    return change < tol;
  }

  const RegressionSummary& summary_;
  const BayesianRidgeOptions& options_;
  const Team& team_;
  Decomposition decomposition_;
  std::vector<std::unique_ptr<Target>> targets_;
  std::vector<double> evidences_;
};

}  // namespace

BayesianRidgeFit fit_bayesian_ridge(const RegressionSummary& summary,
                                    const BayesianRidgeOptions& options, const Execution& execution,
                                    const Observer<RegressionParameters>& observer) {
  require_consistent(summary);
  Supervisor supervisor(execution);
  const Team team(supervisor);
  std::vector<double> variances = target_squares(summary);
  for (double& value : variances) value /= summary.total_weight;
  const auto fit = [&](const RegressionSummary& rows) -> BayesianRidgeFit {
    Regression model(rows, variances, options, team);
    Trace trace = iterate(model, options.max_iter.value_or(kDefaultMaxIter), team, observer);
    return {model.parameters(), model.take_evidences(), std::move(trace)};
  };
  return options.fit_intercept ? fit(summary) : fit(uncentred(summary, team));
}

}  // namespace gmmfast
