#include "gaussian/moves.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "gaussian/covariance.hpp"
#include "kernels/sum_of.hpp"
#include "ordering.hpp"

namespace gmmfast {
namespace {

ComponentPair compare(const Mixture& mixture, Index a, Index b,
                      const std::vector<double>& log_variances) {
  if (mixture.weights[b] > mixture.weights[a]) std::swap(a, b);
  const Index d = mixture.n_features;
  const double weight = mixture.weights[a] + mixture.weights[b];
  const double share = weight > 0 ? mixture.weights[b] / weight : 0;
  double distance = 0;
  double spread = 0;
  for (Index j = 0; j < d; ++j) {
    const double first = mixture.covariances[variance_index(mixture, a, j)];
    const double second = mixture.covariances[variance_index(mixture, b, j)];
    const double gap = mixture.means[a * d + j] - mixture.means[b * d + j];
    const double log_ratio = log_variances[a * d + j] - log_variances[b * d + j];
    distance += gap * gap / (4 * (first + second)) + log_ratio * log_ratio / 16;
    spread += std::log((1 - share) * (first + share * gap * gap) + share * second) -
              log_variances[a * d + j] + share * log_ratio;
  }
  return {a, b, distance, weight * spread / 2};
}

/// Copies component k's covariance and floors to `freed`.
void copy_shape(Estimate& estimate, Index k, Index freed) {
  Mixture& mixture = estimate.mixture;
  if (mixture.covariance_type == CovarianceType::tied) return;
  const Index size = mixture.covariance_size();
  const Index width = mixture.n_variances();
  std::copy_n(&mixture.covariances[k * size], size, &mixture.covariances[freed * size]);
  if (!estimate.floors.empty())
    std::copy_n(&estimate.floors[k * width], width, &estimate.floors[freed * width]);
}

/// A direction in which to cut: the longest axis in standardised columns, that of the raw columns,
/// or a random column.
std::vector<double> cut_direction(const Mixture& mixture, const double* covariance,
                                  const std::vector<double>& column_variances, Index attempt,
                                  Random& random) {
  const Index d = mixture.n_features;
  std::vector<double> direction(d);
  const auto metric = [&](Index j) {
    return column_variances[j] == 0 ? 0 : attempt % kCuts == 0 ? 1 / column_variances[j] : 1;
  };
  if (attempt % kCuts == 1) {
    direction[static_cast<Index>(random.uniform() * static_cast<double>(d))] = 1;
    return direction;
  }
  for (Index j = 0; j < d; ++j) direction[j] = random.normal() * std::sqrt(metric(j));
  std::vector<double> product(d);
  constexpr int kPowerSteps = 8;
  for (int step = 0; step < kPowerSteps; ++step) {
    multiply(mixture, covariance, direction.data(), product.data());
    const double length = std::sqrt(dot(direction.data(), product.data(), d));
    for (Index j = 0; j < d; ++j) direction[j] = product[j] / length * metric(j);
  }
  return direction;
}

}  // namespace

std::vector<ComponentPair> mergeable_pairs(const Mixture& mixture) {
  const Index n = mixture.n_components;
  std::vector<double> log_variances;
  for (Index k = 0; k < n; ++k) {
    for (Index j = 0; j < mixture.n_features; ++j)
      log_variances.push_back(std::log(mixture.covariances[variance_index(mixture, k, j)]));
  }
  std::vector<ComponentPair> pairs(n, {0, 0, 0, std::numeric_limits<double>::infinity()});
  for (Index a = 0; a < n; ++a) {
    for (Index b = 0; b < a; ++b) {
      const ComponentPair pair = compare(mixture, b, a, log_variances);
      if (pair.loss < pairs[pair.freed].loss) pairs[pair.freed] = pair;
    }
  }
  std::erase_if(pairs, [](const ComponentPair& pair) { return pair.kept == pair.freed; });
  std::ranges::stable_sort(pairs, {}, &ComponentPair::loss);
  return pairs;
}

void merge(Estimate& estimate, const ComponentPair& pair) {
  Mixture& mixture = estimate.mixture;
  const Index d = mixture.n_features;
  const double weight = mixture.weights[pair.kept] + mixture.weights[pair.freed];
  const double share = weight > 0 ? mixture.weights[pair.freed] / weight : 0;
  std::vector<double> gap(d);
  for (Index j = 0; j < d; ++j) {
    gap[j] = mixture.means[pair.freed * d + j] - mixture.means[pair.kept * d + j];
    mixture.means[pair.kept * d + j] += share * gap[j];
  }
  double* kept = &mixture.covariances[covariance_offset(mixture, pair.kept)];
  const double* freed = &mixture.covariances[covariance_offset(mixture, pair.freed)];
  for (Index i = 0; i < mixture.covariance_size(); ++i) kept[i] += share * (freed[i] - kept[i]);
  const bool tied = mixture.covariance_type == CovarianceType::tied;
  add_outer_product(mixture, share * (1 - share) * (tied ? weight : 1), gap.data(), kept);
  mixture.weights[pair.kept] = weight;
  mixture.weights[pair.freed] = 0;
}

void reorder(Estimate& estimate, const std::vector<Index>& components) {
  Mixture& mixture = estimate.mixture;
  rearrange(mixture.weights, components);
  rearrange(mixture.means, components);
  if (mixture.covariance_type == CovarianceType::tied) return;
  rearrange(mixture.covariances, components);
  rearrange(mixture.precisions_cholesky, components);
  rearrange(estimate.floors, components);
  rearrange(estimate.held, components);
}

void split(Estimate& estimate, Index k, Index freed, const std::vector<double>& column_variances,
           Index attempt, Random& random) {
  Mixture& mixture = estimate.mixture;
  const Index d = mixture.n_features;
  double* covariance = &mixture.covariances[covariance_offset(mixture, k)];
  const bool tied = mixture.covariance_type == CovarianceType::tied;
  mixture.weights[freed] = mixture.weights[k] / 2;
  mixture.weights[k] -= mixture.weights[freed];
  if (attempt % kCuts == kCuts - 1 && !tied) {
    // Heavy tails want a narrow component inside a wide one.
    constexpr double kContrast = 0.5;
    std::copy_n(&mixture.means[k * d], d, &mixture.means[freed * d]);
    copy_shape(estimate, k, freed);
    for (Index i = 0; i < mixture.covariance_size(); ++i) {
      covariance[i] *= 1 + kContrast;
      mixture.covariances[covariance_offset(mixture, freed) + i] *= 1 - kContrast;
    }
    return;
  }
  const std::vector<double> direction =
      cut_direction(mixture, covariance, column_variances, attempt, random);
  // The halves of a Gaussian that is cut through its mean lie this many deviations from the cut.
  constexpr double kHalfMean = 0.8;
  std::vector<double> shift(d);
  multiply(mixture, covariance, direction.data(), shift.data());
  const double scale = kHalfMean / std::sqrt(dot(direction.data(), shift.data(), d));
  for (Index j = 0; j < d; ++j) {
    shift[j] *= scale;
    mixture.means[freed * d + j] = mixture.means[k * d + j] + shift[j];
    mixture.means[k * d + j] -= shift[j];
  }
  add_outer_product(mixture, tied ? -2 * mixture.weights[k] : -1, shift.data(), covariance);
  copy_shape(estimate, k, freed);
}

void plant(Estimate& estimate, Index k, Index freed, const double* mean, double weight) {
  Mixture& mixture = estimate.mixture;
  std::copy_n(mean, mixture.n_features, &mixture.means[freed * mixture.n_features]);
  copy_shape(estimate, k, freed);
  mixture.weights[freed] = weight;
}

}  // namespace gmmfast
