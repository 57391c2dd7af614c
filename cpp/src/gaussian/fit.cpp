#include "gaussian/fit.hpp"

#include <cmath>

#include "em_loop.hpp"
#include "errors.hpp"
#include "gaussian/em_step.hpp"
#include "gaussian/starts.hpp"
#include "ordering.hpp"

namespace gmmfast {
namespace {

/// EM as in the textbook, stopping on the last step's change.
class PlainEm {
 public:
  PlainEm(EmStep& step, Mixture start, const GaussianMixtureOptions& options)
      : step_(&step),
        mixture_(std::move(start)),
        tol_(options.tol),
        objective_(options.previous_objective) {}

  double step() {
    Update update = (*step_)(mixture_);
    change_ = update.objective - objective_;
    mixture_ = std::move(update.mixture);
    return objective_ = update.objective;
  }

  [[nodiscard]] bool converged() const { return std::abs(change_) < tol_; }
  Mixture& parameters() { return mixture_; }

 private:
  EmStep* step_;
  Mixture mixture_;
  double tol_;
  double objective_;
  double change_ = 0;
};

Mixture in_order(Mixture mixture, ComponentOrder order) {
  if (order == ComponentOrder::as_fitted) return mixture;
  const auto components = sorted_components(order, mixture.weights, mixture.means);
  rearrange(mixture.weights, components);
  rearrange(mixture.means, components);
  if (mixture.covariance_type != CovarianceType::tied) {
    rearrange(mixture.covariances, components);
    rearrange(mixture.precisions_cholesky, components);
  }
  return mixture;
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
  if (options.n_init < 1) reject("n_init must be at least 1.");
}

double final_objective(const GaussianMixtureFit& fit) {
  return fit.trace.objectives.empty() ? 0 : fit.trace.objectives.back();
}

}  // namespace

GaussianMixtureFit fit_gaussian_mixture(const Source& source, const GaussianMixtureOptions& options,
                                        const Team& team, const Observer<Mixture>& observer) {
  const Dataset& rows = source.sample_rows();
  const MixtureShape shape{options.covariance_type, options.n_components, rows.n_features};
  rows.require_rows_for(options.n_components, "n_components");
  require_valid(options, shape);
  // Bad values are otherwise found by the first iteration.
  if (options.max_iter == 0) measure_overall(source, CovarianceType::diag, team);

  Observer<Mixture> ordered_observer;
  if (observer) {
    ordered_observer = [&](Index iteration, double objective, const Mixture& mixture) {
      return observer(iteration, objective, in_order(mixture, options.order));
    };
  }
  const auto run = [&](Index start, const Team& job_team) {
    EmStep step(source, shape, options.reg_covar, job_team);
    PlainEm model(step, starting_mixture(rows, options, Random(options.seed).fork(start), job_team),
                  options);
    Trace trace = iterate(model, options.max_iter, job_team, ordered_observer);
    return GaussianMixtureFit{in_order(std::move(model.parameters()), options.order),
                              std::move(trace)};
  };
  return best_of_starts(options.has_whole_start() ? 1 : options.n_init,
                        pass_cycles(shape, rows.precision) * static_cast<double>(rows.n_samples),
                        static_cast<bool>(observer), team, run, [](const auto& a, const auto& b) {
                          return final_objective(a) > final_objective(b);
                        });
}

GaussianMixtureFit fit_gaussian_mixture(const Rows& rows, const GaussianMixtureOptions& options,
                                        const Execution& execution,
                                        const Observer<Mixture>& observer) {
  Supervisor supervisor(execution);
  return fit_gaussian_mixture(MemorySource(Dataset(rows)), options, Team(supervisor), observer);
}

}  // namespace gmmfast
