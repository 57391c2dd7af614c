#include "kmeans/cluster_sums.hpp"

#include <algorithm>

#include "kernels/sum_of.hpp"

namespace gmmfast {

void ClusterSums::reset(Index k, const double* point) {
  std::copy_n(point, n_features_, &anchors_[k * n_features_]);
  std::fill_n(&records_[k * record_size()], record_size(), 0.0);
}

void ClusterSums::write_mean(Index k, double* mean) const {
  const double weight = get(k, kWeight);
  const double* from = anchor(k);
  const double* sums = deviations(k);
  for (Index j = 0; j < n_features_; ++j) mean[j] = from[j] + sums[j] / weight;
}

double ClusterSums::inertia(Index k, const double* point) const {
  if (is_empty(k)) return 0;
  const double weight = get(k, kWeight);
  const double* from = anchor(k);
  const double* sums = deviations(k);
  const double correction = sum_of(n_features_, [&](Index j) {
    const double shift = point[j] - from[j];
    return shift * (weight * shift - 2 * sums[j]);
  });
  return std::max(get(k, kSquares) + correction, 0.0);
}

double ClusterSums::inertia(std::span<const double> centres) const {
  double total = 0;
  for (Index k = 0; k < n_clusters(); ++k) total += inertia(k, &centres[k * n_features_]);
  return total;
}

bool ClusterSums::is_worn(Index k) const {
  constexpr double kLimit = 1000;
  if (is_empty(k)) return false;
  const double weight = get(k, kWeight);
  if (get(k, kWeightEntered) > kLimit * weight) return true;
  const double* sums = deviations(k);
  const double per_weight = 1 / weight;
  const double about_mean = get(k, kSquares) - sum_of(n_features_, [&](Index j) {
                              return sums[j] * per_weight * sums[j];
                            });
  return get(k, kSquaresEntered) > kLimit * about_mean;
}

double ClusterSums::mean_variance() const {
  double total_weight = 0;
  for (Index k = 0; k < n_clusters(); ++k) total_weight += get(k, kWeight);
  std::vector<double> overall_mean(n_features_);
  std::vector<double> mean(n_features_);
  for (Index k = 0; k < n_clusters(); ++k) {
    if (is_empty(k)) continue;
    write_mean(k, mean.data());
    const double share = get(k, kWeight) / total_weight;
    for (Index j = 0; j < n_features_; ++j) overall_mean[j] += share * mean[j];
  }
  double total = 0;
  for (Index k = 0; k < n_clusters(); ++k) total += inertia(k, overall_mean.data());
  return total / total_weight / static_cast<double>(n_features_);
}

}  // namespace gmmfast
