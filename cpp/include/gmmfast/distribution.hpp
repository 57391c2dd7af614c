// What a mixture says about values that were not observed.
#pragma once

#include <span>
#include <vector>

#include "gmmfast/mixture.hpp"

namespace gmmfast {

/// Copies the rows to `completed`, with each NaN replaced by its mean given the rest of its row.
/// It is C-ordered, and has the rows' shape and precision.
void impute(const MixtureView& mixture, const Rows& rows, void* completed,
            const Execution& execution = {});

/// Covariance matrices split into some given features and the rest. Each entry is C-ordered, with
/// one matrix for each covariance.
struct Conditionals {
  std::vector<double> given_factors;  ///< The precisions' Cholesky factors of the marginals.
  std::vector<double> rest_factors;   ///< Those of the rest, given the others.
  std::vector<double> covariances;    ///< Of the rest, given the others.
  std::vector<double> slopes;         ///< (n_rest, n_given)
};

/// `order` names every feature once, the given ones first. Nothing is squared on the way, so thin
/// directions keep their digits.
Conditionals conditionals(const MixtureShape& shape, std::span<const double> precisions_cholesky,
                          std::span<const Index> order, Index n_given,
                          const Execution& execution = {});

/// Each component's linear model of some outputs, given the features of a mixture.
struct ComponentRegressions {
  Index n_outputs = 0;
  std::span<const double> means;  ///< (n_components, n_outputs) at the component's own mean.
  /// (n_covariances, n_outputs, n_features), or empty if all are zero.
  std::span<const double> slopes;
  /// (n_components, n_outputs) about the model. Only deviations need them.
  std::span<const double> variances;
};

/// Writes the outputs' means given each row and, unless `deviations` is null, their standard
/// deviations. Both are C-ordered (n_samples, n_outputs), in the rows' precision.
void regress(const MixtureView& mixture, const ComponentRegressions& regressions, const Rows& rows,
             void* means, void* deviations, const Execution& execution = {});

/// The distribution function of a mixture with one feature, at each of `x`.
void cdf(const MixtureView& mixture, std::span<const double> x, double* probabilities,
         const Execution& execution = {});

/// Its inverse, for probabilities in [0, 1].
void quantiles(const MixtureView& mixture, std::span<const double> probabilities, double* x,
               const Execution& execution = {});

}  // namespace gmmfast
