#include "gaussian/quasi_newton.hpp"

#include <algorithm>
#include <cmath>

#include "gaussian/covariance.hpp"
#include "kernels/sum_of.hpp"

namespace gmmfast {
namespace {

/// Components lighter than this are left to EM.
constexpr double kLeastWeight = 1e-9;

Index means_start(const MixtureShape& shape) { return shape.n_components; }
Index covariances_start(const MixtureShape& shape) {
  return shape.n_components * (1 + shape.n_features);
}

/// The weight of the rows behind covariance k, times the features that each of its numbers serves.
double covariance_mass(const Mixture& mixture, Index k) {
  const Index copies = mixture.n_features / mixture.n_variances();
  return static_cast<double>(copies) *
         (mixture.covariance_type == CovarianceType::tied ? 1 : mixture.weights[k]);
}

double dot(const Coordinates& a, const Coordinates& b) {
  return gmmfast::dot(a.data(), b.data(), std::ssize(a));
}

void add(double scale, const Coordinates& a, Coordinates& sum) {
  for (Index i = 0; i < std::ssize(a); ++i) sum[i] += scale * a[i];
}

Coordinates difference(Coordinates a, const Coordinates& b) {
  add(-1, b, a);
  return a;
}

/// The step that EM would take if `gradient` were the gradient.
Coordinates precondition(const Mixture& mixture, const Coordinates& gradient, const Team& team) {
  const Index d = mixture.n_features;
  Coordinates step(gradient.size());
  team.for_each(mixture.n_components, factorisation_cycles(mixture), [&](Index k) {
    const double* covariance = &mixture.covariances[covariance_offset(mixture, k)];
    const Index first = covariances_start(mixture) + k * mixture.covariance_size();
    if (k < mixture.n_covariances() && covariance_mass(mixture, k) >= kLeastWeight) {
      sandwich(mixture, 2 / covariance_mass(mixture, k), covariance, &gradient[first],
               &step[first]);
    }
    const double weight = mixture.weights[k];
    if (weight < kLeastWeight) return;
    step[k] = gradient[k] / weight;
    double* mean = &step[means_start(mixture) + k * d];
    multiply(mixture, covariance, &gradient[means_start(mixture) + k * d], mean);
    for (Index j = 0; j < d; ++j) mean[j] /= weight;
  });
  return step;
}

}  // namespace

Slope::Slope(const Mixture& mixture, const Mixture& next, const Team& team) {
  const Index d = mixture.n_features;
  const Index size = mixture.covariance_size();
  position.reserve(covariances_start(mixture) + mixture.covariances.size());
  for (const double weight : mixture.weights)
    position.push_back(std::log(std::max(weight, kLeastWeight)));
  position.insert(position.end(), mixture.means.begin(), mixture.means.end());
  position.insert(position.end(), mixture.covariances.begin(), mixture.covariances.end());
  gradient.resize(position.size());

  const bool tied = mixture.covariance_type == CovarianceType::tied;
  std::vector<double> gains(mixture.n_covariances());
  team.for_each(mixture.n_covariances(), 2 * factorisation_cycles(mixture), [&](Index c) {
    thread_local std::vector<double> scratch;
    scratch.resize(2 * size + d);
    double* precision = scratch.data();
    double* change = precision + size;  // Of the second moments about the old means.
    double* shift = change + size;
    write_precision(mixture, &mixture.precisions_cholesky[c * size], precision);
    for (Index i = 0; i < size; ++i)
      change[i] = next.covariances[c * size + i] - mixture.covariances[c * size + i];
    for (Index k = c; k < (tied ? mixture.n_components : c + 1); ++k) {
      const double weight = next.weights[k];
      gradient[k] = weight - mixture.weights[k];
      gains[c] += gradient[k] * (std::log(std::max(weight, kLeastWeight)) - position[k]);
      for (Index j = 0; j < d; ++j) shift[j] = next.means[k * d + j] - mixture.means[k * d + j];
      add_outer_product(mixture, tied ? weight : 1, shift, change);
      double* mean_gradient = &gradient[means_start(mixture) + k * d];
      multiply(mixture, precision, shift, mean_gradient);
      for (Index j = 0; j < d; ++j) mean_gradient[j] *= weight;
      gains[c] += gmmfast::dot(mean_gradient, shift, d);
    }
    double* covariance_gradient = &gradient[covariances_start(mixture) + c * size];
    sandwich(mixture, covariance_mass(next, c) / 2, precision, change, covariance_gradient);
    gains[c] += gmmfast::dot(covariance_gradient, change, size);
  });
  for (const double gain : gains) em_gain += gain;
}

double QuasiNewton::learn(const Slope& from, const Slope& to) {
  Move move{difference(to.position, from.position), difference(from.gradient, to.gradient), 0};
  move.curvature = dot(move.step, move.gradient_drop);
  const double rise = dot(move.step, from.gradient);
  const double gain = rise - move.curvature / 2;
  // A move along which the objective curved upwards, or hardly at all, would point nowhere useful.
  constexpr double kLeastCurvature = 1e-4;
  constexpr Index kMostMoves = 12;
  constexpr Index kMostValues = Index{1} << 24;
  if (move.curvature > kLeastCurvature * std::abs(rise)) {
    const Index capacity = std::clamp<Index>(kMostValues / std::ssize(move.step), 2, kMostMoves);
    if (std::ssize(moves_) == capacity) moves_.pop_back();
    moves_.push_front(std::move(move));
  }
  return gain;
}

Coordinates QuasiNewton::direction(const Mixture& mixture, const Slope& slope,
                                   const Team& team) const {
  Coordinates rest = slope.gradient;
  std::vector<double> shares;
  for (const Move& move : moves_) {
    shares.push_back(dot(move.step, rest) / move.curvature);
    add(-shares.back(), move.gradient_drop, rest);
  }
  Coordinates result = precondition(mixture, rest, team);
  // Wherever EM is slow at all, its step is too short in the unexplored directions too.
  constexpr double kStretch = 2;
  if (!moves_.empty()) add(kStretch - 1, result, result);
  for (Index i = std::ssize(moves_) - 1; i >= 0; --i) {
    const Move& move = moves_[i];
    add(shares[i] - dot(move.gradient_drop, result) / move.curvature, move.step, result);
  }
  return result;
}

Mixture moved(const Mixture& mixture, const Coordinates& direction, double length) {
  Mixture result{mixture, mixture.weights, mixture.means, mixture.covariances, {}};
  const double* step = direction.data();
  // The most that a log weight may change, and a mean in standard deviations. Components that
  // hardly matter have hardly any curvature, and would otherwise fly off.
  constexpr double kFarthest = 3;
  for (double& weight : result.weights)
    weight *= std::exp(std::clamp(length * *step++, -kFarthest, kFarthest));
  for (Index k = 0; k < mixture.n_components; ++k) {
    for (Index j = 0; j < mixture.n_features; ++j) {
      const double reach =
          kFarthest * std::sqrt(mixture.covariances[variance_index(mixture, k, j)]);
      result.means[k * mixture.n_features + j] += std::clamp(length * *step++, -reach, reach);
    }
  }
  for (double& entry : result.covariances) entry += length * *step++;
  return result;
}

}  // namespace gmmfast
