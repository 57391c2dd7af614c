// Fitting a Gaussian mixture by EM, plain or variational.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "gmmfast/execution.hpp"
#include "gmmfast/iteration.hpp"
#include "gmmfast/mixture.hpp"
#include "gmmfast/rows.hpp"
#include "gmmfast/variational.hpp"

namespace gmmfast {

enum class MixtureStart : std::uint8_t {
  search,                   ///< The best of several short fits from varied starts.
  kmeans,                   ///< The clusters of a k-means fit.
  kmeans_plus_plus,         ///< Means at rows chosen by greedy k-means++.
  random_rows,              ///< Means at distinct random rows.
  random_responsibilities,  ///< The M-step of uniform random responsibilities.
};

/// Which components keep the start's parameters: nonzero marks, or empty for none.
struct FixedParameters {
  std::span<const double> weights;
  std::span<const double> means;
  std::span<const double> covariances;  ///< One mark for each covariance.

  [[nodiscard]] bool any() const {
    return !(weights.empty() && means.empty() && covariances.empty());
  }
};

/// An optional that is left empty is automatic; docs/defaults.md says what that does.
struct GaussianMixtureOptions {
  Index n_components = 1;
  CovarianceType covariance_type = CovarianceType::full;
  std::optional<double> tol;        ///< Stop plain EM once the objective changes by less.
  std::optional<double> reg_covar;  ///< Added to every variance.
  std::optional<Index> max_iter;    ///< The most plain EM steps.
  Index n_init = 1;  ///< Restarts; the best final objective among the least collapsed wins.
  MixtureStart start = MixtureStart::search;
  ComponentOrder order = ComponentOrder::as_fitted;
  std::uint64_t seed = 0;

  /// Parts of the start that are given. `start` supplies those left empty.
  std::span<const double> weights_init;
  std::span<const double> means_init;
  std::span<const double> precisions_cholesky_init;
  /// Optional: the covariances that go with those factors, so that fixed ones keep every bit.
  std::span<const double> covariances_init;
  /// Whether the start is an earlier fit's result. A variational one is then a posterior already,
  /// and its weights must be the components' shares of the rows.
  bool resumes = false;
  /// When resuming a fit, its last objective: the first iteration's change is taken from here.
  double previous_objective = -std::numeric_limits<double>::infinity();

  FixedParameters fixed;
  std::optional<PriorOptions> variational;
  Missing missing = Missing::unsupported;  ///< Not if variational.

  [[nodiscard]] bool has_whole_start() const {
    return !weights_init.empty() && !means_init.empty() && !precisions_cholesky_init.empty();
  }
};

struct GaussianMixtureFit {
  Mixture mixture;
  /// The objective is the mean log-likelihood; or, if variational, the total lower bound without
  /// its constants.
  Trace trace;
  std::vector<char> degenerate;  ///< (n_components,) collapsed; or empty, unless variational.
  double total_weight = 0;       ///< Of the rows that have an observed value.
  Prior prior;                   ///< Only if variational, like the posterior.
  Posterior posterior;
};

GaussianMixtureFit fit_gaussian_mixture(const Rows& rows, const GaussianMixtureOptions& options,
                                        const Execution& execution = {},
                                        const Observer<Mixture>& observer = {});

}  // namespace gmmfast
