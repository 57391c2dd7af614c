#include "regression/evidence.hpp"

#include <limits>
#include <numbers>

#include "errors.hpp"

namespace gmmfast {
namespace {

/// A precision whose hyperprior has no rate stops at this many units. The evidence can rise for
/// ever, but beyond here the rounding errors in X would begin to pass for data.
constexpr double kCap = 1e20;
/// Stands in for a precision of zero, in the same units.
constexpr double kNearlyZero = 1e-40;

double positive_or(double value, double otherwise) { return value > 0 ? value : otherwise; }

}  // namespace

Evidence::Evidence(Spectrum spectrum, double total_weight, double level,
                   const BayesianRidgeOptions& options)
    : spectrum_(std::move(spectrum)),
      n_observations_(total_weight),
      shapes_{options.noise_prior.shape.value_or(0), options.weight_prior.shape.value_or(0)},
      rates_{options.noise_prior.rate.value_or(0), options.weight_prior.rate.value_or(0)} {
  if (options.fit_intercept && !options.noise_prior.shape) {
    n_observations_ -= std::min(1.0, total_weight / 2);
  }
  const double variance = (spectrum_.energies.sum() + spectrum_.residual) / total_weight;
  units_.noise = 1 / positive_or(variance, positive_or(level * level, 1));
  units_.weights = positive_or(spectrum_.eigenvalues.sum() / total_weight, 1) * units_.noise;
  for (const double unit : {units_.noise, units_.weights}) {
    if (!std::isnormal(unit * kCap) || !std::isnormal(unit * kNearlyZero)) {
      reject("At these scales of X and y the precisions overflow float64. Rescale X or y.");
    }
  }
  constexpr double kNone = std::numeric_limits<double>::infinity();
  caps_ = {rates_.noise > 0 ? kNone : kCap * units_.noise,
           rates_.weights > 0 ? kNone : kCap * units_.weights};
}

Precisions Evidence::bounded(Precisions precisions) const {
  return {std::min(positive_or(precisions.noise, kNearlyZero * units_.noise), caps_.noise),
          std::min(positive_or(precisions.weights, kNearlyZero * units_.weights), caps_.weights)};
}

Evidence::Posterior Evidence::posterior(double ridge) const {
  const Eigen::ArrayXd inverse = (spectrum_.eigenvalues + ridge).inverse();
  const auto kept = spectrum_.eigenvalues * inverse;
  const auto lost = ridge * inverse;
  return {kept.sum(), lost.sum(), (spectrum_.energies * kept * inverse).sum(),
          spectrum_.residual + (spectrum_.energies * lost.square()).sum()};
}

double Evidence::at(Precisions precisions) const {
  const auto [noise, weights] = precisions;
  const Posterior fit = posterior(precisions.ridge());
  const double log_determinant = (spectrum_.eigenvalues / precisions.ridge()).log1p().sum();
  const double hyperpriors = shapes_.noise * std::log(noise) - rates_.noise * noise +
                             shapes_.weights * std::log(weights) - rates_.weights * weights;
  return hyperpriors + (n_observations_ * std::log(noise / (2 * std::numbers::pi)) -
                        log_determinant - noise * fit.squared_error - weights * fit.squared_norm) /
                           2;
}

Precisions Evidence::em_update(Precisions precisions) const {
  return em_update(precisions, posterior(precisions.ridge()));
}

Precisions Evidence::em_update(Precisions precisions, const Posterior& fit) const {
  // With S the weights' covariance, these are tr(XᵀX S) and tr(S).
  const double error_trace = fit.determined / precisions.noise;
  const auto n_unseen = static_cast<double>(spectrum_.n_features - spectrum_.eigenvalues.size());
  const double trace = (n_unseen + fit.undetermined) / precisions.weights;
  const auto n_weights = static_cast<double>(spectrum_.n_features);
  return bounded(
      {(n_observations_ + 2 * shapes_.noise) / (fit.squared_error + error_trace + 2 * rates_.noise),
       (n_weights + 2 * shapes_.weights) / (fit.squared_norm + trace + 2 * rates_.weights)});
}

/// MacKay's formulas. The noise's comes out negative if the rows weigh less than they determine.
Precisions Evidence::reestimate(const Posterior& fit) const {
  const auto length = static_cast<double>(spectrum_.eigenvalues.size());
  const double spare = fit.determined < fit.undetermined
                           ? n_observations_ - fit.determined
                           : (n_observations_ - length) + fit.undetermined;
  const double used = fit.determined + 2 * shapes_.weights;
  return {(spare + 2 * shapes_.noise) / (fit.squared_error + 2 * rates_.noise),
          // Constant features say nothing of the weights.
          used > 0 ? used / (fit.squared_norm + 2 * rates_.weights) : units_.weights};
}

Precisions Evidence::mackay_update(Precisions precisions) const {
  const Posterior fit = posterior(precisions.ridge());
  const Precisions estimate = reestimate(fit);
  return estimate.noise > 0 ? bounded(estimate) : em_update(precisions, fit);
}

Precisions Evidence::best_for(double ridge) const {
  const Posterior fit = posterior(ridge);
  const double best =
      (n_observations_ + 2 * shapes_.noise + 2 * shapes_.weights) /
      (fit.squared_error + 2 * rates_.noise + ridge * (fit.squared_norm + 2 * rates_.weights));
  const double noise = std::min({best, caps_.noise, caps_.weights / ridge});
  return {noise, noise * ridge};
}

double Evidence::uphill(double ridge) const {
  // The best noise precision for a ridge lies between the two that MacKay's formulas imply, so
  // they move the ridge the way that the evidence rises.
  return std::log(bounded(reestimate(posterior(ridge))).ridge() / ridge);
}

double Evidence::coefficient_distance(double ridge, double other_ridge) const {
  const auto& values = spectrum_.eigenvalues;
  const auto change = (other_ridge - ridge) / (values + other_ridge);
  return std::sqrt(
      (spectrum_.energies * (values / (values + ridge)) / (values + ridge) * change.square())
          .sum());
}

}  // namespace gmmfast
