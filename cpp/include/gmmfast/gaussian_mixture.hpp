// Fitting a Gaussian mixture by EM.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "gmmfast/execution.hpp"
#include "gmmfast/iteration.hpp"
#include "gmmfast/mixture.hpp"
#include "gmmfast/rows.hpp"

namespace gmmfast {

enum class MixtureStart : std::uint8_t {
  kmeans,                   ///< The clusters of a k-means fit.
  kmeans_plus_plus,         ///< Means at rows chosen by greedy k-means++.
  random_rows,              ///< Means at distinct random rows.
  random_responsibilities,  ///< The M-step of uniform random responsibilities.
};

struct GaussianMixtureOptions {
  Index n_components = 1;
  CovarianceType covariance_type = CovarianceType::full;
  double tol = 1e-3;        ///< Stop once the mean log-likelihood changes by less than this.
  double reg_covar = 1e-6;  ///< Added to every variance.
  Index max_iter = 100;
  Index n_init = 1;  ///< Restarts; the best final objective wins.
  MixtureStart start = MixtureStart::kmeans;
  ComponentOrder order = ComponentOrder::as_fitted;
  std::uint64_t seed = 0;

  /// Parts of the start that are given. `start` supplies those left empty.
  std::span<const double> weights_init;
  std::span<const double> means_init;
  std::span<const double> precisions_cholesky_init;
  /// When resuming a fit, its last objective: the first iteration's change is taken from here.
  double previous_objective = -std::numeric_limits<double>::infinity();

  [[nodiscard]] bool has_whole_start() const {
    return !weights_init.empty() && !means_init.empty() && !precisions_cholesky_init.empty();
  }
};

struct GaussianMixtureFit {
  Mixture mixture;
  Trace trace;  ///< The objective is the mean log-likelihood.
};

GaussianMixtureFit fit_gaussian_mixture(const Rows& rows, const GaussianMixtureOptions& options,
                                        const Execution& execution = {},
                                        const Observer<Mixture>& observer = {});

}  // namespace gmmfast
