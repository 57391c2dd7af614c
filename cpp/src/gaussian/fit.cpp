#include "gaussian/fit.hpp"

#include <algorithm>
#include <cmath>
#include <variant>

#include "em_loop.hpp"
#include "errors.hpp"
#include "gaussian/floors.hpp"
#include "gaussian/moves.hpp"
#include "gaussian/retrying_em.hpp"
#include "gaussian/search.hpp"
#include "gaussian/starts.hpp"
#include "missing/incomplete_source.hpp"
#include "ordering.hpp"

namespace gmmfast {
namespace {

/// The automatic limits: scikit-learn's with a numeric tol, and otherwise a guard against a hang.
constexpr Index kMostPlainSteps = 100;
constexpr Index kMostSteps = 10'000;

/// EM as in the textbook, stopping on the last step's change.
class PlainEm {
 public:
  PlainEm(EmStep& step, Estimate start, double tol, double previous_objective)
      : step_(&step), estimate_(std::move(start)), tol_(tol), objective_(previous_objective) {}

  double step() {
    Update update = (*step_)(estimate_);
    change_ = update.reported - objective_;
    estimate_ = std::move(update.next);
    return objective_ = update.reported;
  }

  [[nodiscard]] bool converged() const { return std::abs(change_) < tol_; }
  Estimate& parameters() { return estimate_; }

 private:
  EmStep* step_;
  Estimate estimate_;
  double tol_;
  double objective_;
  double change_ = 0;
};

/// What users see of an estimate.
GaussianMixtureFit present(const Problem& problem, Estimate estimate, ComponentOrder order,
                           const Team& team) {
  GaussianMixtureFit fit;
  fit.degenerate = degenerate_components(problem, estimate, team);
  fit.total_weight = problem.source->total_weight();
  if (problem.prior != nullptr) {
    fit.prior = *problem.prior;
    fit.posterior = Variational(fit.prior, fit.total_weight).posterior(estimate.mixture);
    estimate.mixture.weights = expected_weights(fit.posterior);
  }
  if (order != ComponentOrder::as_fitted) {
    const auto components =
        sorted_components(order, estimate.mixture.weights, estimate.mixture.means);
    reorder(estimate, components);
    rearrange(fit.degenerate, components);
    Posterior& posterior = fit.posterior;
    for (auto* values : {&posterior.concentration, &posterior.rest_concentration,
                         &posterior.mean_precision, &posterior.degrees_of_freedom}) {
      rearrange(*values, components);
    }
  }
  fit.mixture = std::move(estimate.mixture);
  return fit;
}

void require_valid(const GaussianMixtureOptions& options, const MixtureShape& shape) {
  const auto fits = [](std::span<const double> given, Index size) {
    return given.empty() || std::ssize(given) == size;
  };
  if (!fits(options.weights_init, shape.n_components) ||
      !fits(options.means_init, shape.n_components * shape.n_features) ||
      !fits(options.precisions_cholesky_init, shape.n_covariances() * shape.covariance_size())) {
    reject("The given start does not match n_components and the ", shape.n_features,
           " features of X.");
  }
  const PriorOptions prior = options.variational.value_or(PriorOptions{});
  if (!fits(options.fixed.weights, shape.n_components) ||
      !fits(options.fixed.means, shape.n_components) ||
      !fits(options.fixed.covariances, shape.n_covariances()) ||
      !fits(options.covariances_init, std::ssize(options.precisions_cholesky_init)) ||
      !fits(prior.mean, shape.n_features) || !fits(prior.covariance, shape.covariance_size())) {
    reject("The options' arrays do not match n_components and the ", shape.n_features,
           " features of X.");
  }
  if (options.n_init < 1) reject("n_init must be at least 1.");
}

bool is_better(const GaussianMixtureFit& a, const GaussianMixtureFit& b) {
  const auto rank = [](const GaussianMixtureFit& fit) {
    return std::pair(-std::ranges::count(fit.degenerate, 1),
                     fit.trace.objectives.empty() ? 0 : fit.trace.objectives.back());
  };
  return rank(a) > rank(b);
}

/// EM from one start.
class Run {
 public:
  Run(const Problem& problem, Estimate start, const GaussianMixtureOptions& options,
      const Team& team, const Observer<Mixture>& observer)
      : options_(&options),
        observer_(&observer),
        step_(problem, team),
        model_(model_from(std::move(start))) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() = default;

  /// Goes on to the end; or, if asked, only until a floor holds some covariance up.
  GaussianMixtureFit go(bool pause_at_collapse = false) {
    const auto shown = [&](Estimate estimate) {
      return present(step_.problem(), std::move(estimate), options_->order, step_.team());
    };
    const Observer<Estimate> watch = [&](Index iteration, double objective, const Estimate& now) {
      if (*observer_ && (*observer_)(iteration, objective, shown(now).mixture)) return true;
      return paused_ = pause_at_collapse && std::ranges::count(now.held, 1) > 0;
    };
    paused_ = false;
    const Index most = options_->max_iter.value_or(options_->tol ? kMostPlainSteps : kMostSteps);
    return std::visit(
        [&](auto& model) {
          Trace trace = iterate(model, most, step_.team(), watch);
          if (paused_) trace.ending = Ending::out_of_iterations;
          GaussianMixtureFit fit =
              paused_ ? shown(model.parameters()) : shown(std::move(model.parameters()));
          fit.trace = std::move(trace);
          return fit;
        },
        model_);
  }
  [[nodiscard]] bool is_paused() const { return paused_; }

 private:
  using Model = std::variant<PlainEm, RetryingEm>;

  Model model_from(Estimate start) {
    if (!options_->resumes) step_.add_prior(start);
    if (!options_->tol) return RetryingEm(step_, std::move(start), !options_->max_iter);
    return PlainEm(step_, std::move(start), *options_->tol, options_->previous_objective);
  }

  const GaussianMixtureOptions* options_;
  const Observer<Mixture>* observer_;
  EmStep step_;
  Model model_;
  bool paused_ = false;
};

/// One restart. If an automatic start collapses, healthier ones are sought.
GaussianMixtureFit fit_once(const Problem& problem, const GaussianMixtureOptions& options,
                            Random random, const Team& team, const Observer<Mixture>& observer) {
  Run first(problem, starting_estimate(problem, options, random, team), options, team, observer);
  if (!is_searched(options)) return first.go();
  const auto is_final = [](const GaussianMixtureFit& fit) {
    return std::ranges::count(fit.degenerate, 1) == 0 ||
           fit.trace.ending == Ending::stopped_by_observer;
  };
  // A collapsed fit is worth finishing only if no healthy one turns up. A variational one goes on,
  // since it can merge its spikes away.
  GaussianMixtureFit collapsed =
      first.go(!options.tol && !options.max_iter && !options.variational);
  if (!first.is_paused() && is_final(collapsed)) return collapsed;
  std::vector<GaussianMixtureFit> fits;
  for (Estimate& start : search_healthy_starts(problem, collapsed, random.fork(-3), team)) {
    fits.push_back(Run(problem, std::move(start), options, team, observer).go());
    if (is_final(fits.back())) return std::move(fits.back());
  }
  fits.insert(fits.begin(), first.is_paused() ? first.go() : std::move(collapsed));
  return std::move(is_final(fits[0]) ? fits[0] : *std::ranges::min_element(fits, is_better));
}

Prior prior_for(const Problem& problem, const GaussianMixtureOptions& options,
                const PriorOptions& wanted, const Team& team) {
  const bool adapts = (wanted.adapt_mean_precision && !wanted.mean_precision) ||
                      (wanted.adapt_covariance && wanted.covariance.empty());
  if (!adapts) return choose_prior(problem, wanted, {}, team);
  // One prior for all restarts, so that their bounds can be compared.
  Problem unregularised = problem;
  unregularised.reg_covar.reset();
  GaussianMixtureOptions pilot = options;
  pilot.start = MixtureStart::kmeans;
  EmStep step(unregularised, team);
  ConvergingEm em(step,
                  starting_estimate(unregularised, pilot, Random(options.seed).fork(-1), team), {});
  constexpr Index kPilotSteps = 3;
  em.run(kPilotSteps);
  return choose_prior(unregularised, wanted, em.parameters(), team);
}

}  // namespace

GaussianMixtureFit fit_gaussian_mixture(const Source& source, const GaussianMixtureOptions& options,
                                        const Team& team, const Observer<Mixture>& observer) {
  const Dataset& rows = source.sample_rows();
  const MixtureShape shape{options.covariance_type, options.n_components, rows.n_features};
  rows.require_rows_for(options.n_components, "n_components");
  require_valid(options, shape);
  if (options.variational && !source.is_complete())
    reject("A variational fit cannot marginalize missing values.");
  EmStep::require_memory_for(shape);
  const Columns columns(source);
  Problem problem{&source, &columns, shape, options.reg_covar, options.fixed};
  // Shorter passes gain too little.
  constexpr Index kLeastRowsForRoughSteps = 4000;
  problem.has_rough_steps = is_searched(options) && rows.n_samples > kLeastRowsForRoughSteps;

  if (!options.reg_covar) rows.require_no_underflow();
  // Bad values are otherwise found by the first iteration.
  if (options.max_iter == 0) measure_overall(source, CovarianceType::diag, team);
  Prior prior;
  if (options.variational) {
    prior = prior_for(problem, options, *options.variational, team);
    problem.prior = &prior;
  }

  const auto run = [&](Index attempt, const Team& job_team) {
    return fit_once(problem, options, Random(options.seed).fork(attempt), job_team, observer);
  };
  return best_of_starts(options.has_whole_start() ? 1 : options.n_init, problem.cycles_per_pass(),
                        static_cast<bool>(observer), team, run, is_better);
}

GaussianMixtureFit fit_gaussian_mixture(const Dataset& rows, const GaussianMixtureOptions& options,
                                        const Team& team, const Observer<Mixture>& observer) {
  Dataset marked = rows;
  marked.missing = options.missing;
  if (options.missing != Missing::marginalize || !has_missing_values(rows, team))
    return fit_gaussian_mixture(MemorySource(marked), options, team, observer);
  return fit_gaussian_mixture(IncompleteSource(marked, options, team), options, team, observer);
}

GaussianMixtureFit fit_gaussian_mixture(const Rows& rows, const GaussianMixtureOptions& options,
                                        const Execution& execution,
                                        const Observer<Mixture>& observer) {
  Supervisor supervisor(execution);
  return fit_gaussian_mixture(Dataset(rows), options, Team(supervisor), observer);
}

}  // namespace gmmfast
