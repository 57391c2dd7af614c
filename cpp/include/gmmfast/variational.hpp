// The variational Bayesian mixture: priors, and the posterior's parameters beyond a Mixture's.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "gmmfast/mixture.hpp"

namespace gmmfast {

enum class WeightPrior : std::uint8_t { dirichlet_process, dirichlet_distribution };

/// Whatever is left empty comes from the data, as in scikit-learn, unless it is to be adapted.
struct PriorOptions {
  WeightPrior weights = WeightPrior::dirichlet_process;
  std::optional<double> concentration;
  std::optional<double> mean_precision;
  std::optional<double> degrees_of_freedom;
  std::span<const double> mean;        ///< (n_features,)
  std::span<const double> covariance;  ///< Shaped like one covariance.
  /// Weaken these two until they do not widen the tightest component of a pilot fit.
  bool adapt_mean_precision = true;
  bool adapt_covariance = true;
};

struct Prior {
  WeightPrior weights = WeightPrior::dirichlet_process;
  double concentration = 0;
  double mean_precision = 0;
  double degrees_of_freedom = 0;
  std::vector<double> mean;
  std::vector<double> covariance;
};

/// One number for each component in every array.
struct Posterior {
  std::vector<double> concentration;
  std::vector<double> rest_concentration;  ///< Of the later sticks; only for a Dirichlet process.
  std::vector<double> mean_precision;
  std::vector<double> degrees_of_freedom;
};

/// What takes the place of the log weights in a variational E-step.
std::vector<double> expected_log_weights(const Posterior& posterior, Index n_features);

}  // namespace gmmfast
