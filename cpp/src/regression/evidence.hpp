// One target's evidence as a function of the two precisions, and the updates that raise it.
// Everything here costs one sweep over the spectrum.
#pragma once

#include "gmmfast/bayesian_ridge.hpp"
#include "regression/decomposition.hpp"

namespace gmmfast {

class Evidence {
 public:
  /// `level` is the mean that was taken off the target: the only unit that a constant one has.
  Evidence(Spectrum spectrum, double total_weight, double level,
           const BayesianRidgeOptions& options);

  [[nodiscard]] const Spectrum& spectrum() const { return spectrum_; }
  void add_to_residual(double squares) { spectrum_.residual += squares; }

  /// The log evidence plus the hyperpriors' terms.
  [[nodiscard]] double at(Precisions precisions) const;
  [[nodiscard]] Precisions em_update(Precisions precisions) const;
  [[nodiscard]] Precisions mackay_update(Precisions precisions) const;

  /// The best precisions whose ratio is `ridge`.
  [[nodiscard]] Precisions best_for(double ridge) const;
  /// Has the sign of the slope of at(best_for(ridge)), and keeps its digits where that is flat.
  [[nodiscard]] double uphill(double ridge) const;

  /// The nearest precisions that are positive and within the caps.
  [[nodiscard]] Precisions bounded(Precisions precisions) const;

  /// The Euclidean distance between the coefficients for two ridges.
  [[nodiscard]] double coefficient_distance(double ridge, double other_ridge) const;

 private:
  /// What the updates need to know of the posterior for a ridge.
  struct Posterior {
    double determined;    ///< The effective number of weights that the data fixes.
    double undetermined;  ///< The spectrum's length less that, without the cancellation.
    double squared_norm;  ///< Of the coefficients.
    double squared_error;
  };

  [[nodiscard]] Posterior posterior(double ridge) const;
  [[nodiscard]] Precisions reestimate(const Posterior& fit) const;
  [[nodiscard]] Precisions em_update(Precisions precisions, const Posterior& fit) const;

  Spectrum spectrum_;
  double n_observations_;
  Precisions shapes_;
  Precisions rates_;
  Precisions units_;  ///< Those at which noise, or weights, alone would give the target's variance.
  Precisions caps_;
};

}  // namespace gmmfast
