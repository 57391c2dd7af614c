#include "gaussian/starts.hpp"

#include <algorithm>
#include <numeric>

#include "gaussian/covariance.hpp"
#include "gaussian/em_step.hpp"
#include "kernels/buffer.hpp"
#include "kmeans/fit.hpp"
#include "kmeans/predict.hpp"
#include "kmeans/seeding.hpp"

namespace gmmfast {
namespace {

/// Equal weights, and covariances that are only the ridge: scikit-learn's start at single rows.
Mixture spikes_at(std::vector<double> means, const MixtureShape& shape, double reg_covar) {
  const auto n_components = static_cast<double>(shape.n_components);
  const std::vector<double> zeros(shape.n_covariances() * shape.covariance_size());
  Mixture mixture{shape, std::vector(shape.n_components, 1 / n_components), std::move(means), zeros,
                  zeros};
  for (Index k = 0; k < shape.n_covariances(); ++k) {
    for (Index j = 0; j < shape.n_features; ++j) {
      mixture.covariances[variance_index(shape, k, j)] = reg_covar;
      mixture.precisions_cholesky[variance_index(shape, k, j)] = 1 / std::sqrt(reg_covar);
    }
  }
  return mixture;
}

/// Weight zero is for ever, so a component that got no rows starts with one row's worth.
void revive_empty(Mixture& mixture, Index n_samples) {
  if (std::ranges::min(mixture.weights) > 0) return;
  std::ranges::replace(mixture.weights, 0.0, 1 / static_cast<double>(n_samples));
  const double total = std::accumulate(mixture.weights.begin(), mixture.weights.end(), 0.0);
  for (double& weight : mixture.weights) weight /= total;
}

Mixture estimated_start(const Dataset& rows, const MixtureShape& shape,
                        const GaussianMixtureOptions& options, Random random, const Team& team) {
  const MemorySource source(rows);
  // Covariances that will be replaced by given ones must not be a reason to fail.
  const bool covariances_given = !options.precisions_cholesky_init.empty();
  const MixtureShape estimated =
      covariances_given
          ? MixtureShape{CovarianceType::spherical, shape.n_components, shape.n_features}
          : shape;
  EmStep step(source, estimated, covariances_given ? 1 : options.reg_covar, team);
  if (options.start == MixtureStart::random_responsibilities || shape.n_components == 1) {
    const auto anchors = overall_mean_for_each(source, shape.n_components, team);
    if (options.start == MixtureStart::kmeans) return step.maximise(AllRows{}, anchors);
    if (options.start == MixtureStart::random_responsibilities)
      return step.maximise(random, anchors);
  }

  Buffer<Label> buffer;
  std::vector<double> means(options.means_init.begin(), options.means_init.end());
  if (means.empty() && options.start == MixtureStart::kmeans) {
    const KMeansOptions kmeans{.n_clusters = shape.n_components, .seed = random.bits()};
    means = cluster(rows, kmeans, buffer.reserve(rows.n_samples), team).centres;
    return step.maximise(buffer.data(), means);
  }
  if (means.empty()) {
    means = rows.gather(options.start == MixtureStart::random_rows
                            ? draw_distinct_rows(rows, shape.n_components, random)
                            : kmeans_plus_plus(rows, shape.n_components, random, team));
    if (options.reg_covar > 0) return spikes_at(std::move(means), estimated, options.reg_covar);
  }
  // Each mean gets the weight and the spread of the rows nearest to it.
  nearest_centres(means, rows, buffer.reserve(rows.n_samples), team);
  Mixture mixture = step.maximise(buffer.data(), means);
  mixture.means = std::move(means);
  return mixture;
}

void assign_if_given(std::vector<double>& values, std::span<const double> given) {
  if (!given.empty()) values.assign(given.begin(), given.end());
}

}  // namespace

Mixture starting_mixture(const Dataset& rows, const GaussianMixtureOptions& options, Random random,
                         const Team& team) {
  const MixtureShape shape{options.covariance_type, options.n_components, rows.n_features};
  Mixture mixture;
  if (!options.has_whole_start()) {
    mixture = estimated_start(rows, shape, options, random, team);
    revive_empty(mixture, rows.n_samples);
  }
  static_cast<MixtureShape&>(mixture) = shape;
  assign_if_given(mixture.weights, options.weights_init);
  assign_if_given(mixture.means, options.means_init);
  assign_if_given(mixture.precisions_cholesky, options.precisions_cholesky_init);
  if (!options.precisions_cholesky_init.empty()) {
    mixture.covariances = covariances_from_cholesky(shape, mixture.precisions_cholesky, team);
  }
  return mixture;
}

}  // namespace gmmfast
