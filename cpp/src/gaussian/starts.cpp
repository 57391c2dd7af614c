#include "gaussian/starts.hpp"

#include <algorithm>
#include <numeric>

#include "gaussian/covariance.hpp"
#include "gaussian/floors.hpp"
#include "gaussian/sample_problem.hpp"
#include "gaussian/search.hpp"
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

/// A float32 copy, centred and scaled. Whitening also takes out the correlations.
std::vector<float> rescaled(const Source& source, Scaling scaling, const Team& team) {
  const Dataset& rows = source.sample_rows();
  const Index d = rows.n_features;
  const MixtureShape shape{
      scaling == Scaling::whitened ? CovarianceType::full : CovarianceType::diag, 1, d};
  Measurement overall = measure_overall(source, shape.covariance_type, team);
  // Without this, whitening would blow up directions that hold nothing but rounding.
  constexpr double kShrinkage = 1e-3;
  for (Index j = 0; j < d; ++j) {
    double& variance = overall.covariances[variance_index(shape, 0, j)];
    variance = std::isnormal(variance) ? variance * (1 + kShrinkage) : 1;
  }
  std::vector<double> factor(overall.covariances.size());
  factorise(shape, overall.covariances.data(), factor.data());
  std::vector<float> values(rows.n_samples * d);
  team.for_each(rows.n_samples, static_cast<double>(8 * d + shape.covariance_size()) / 8,
                [&](Index row) {
                  // Such a row is not in the variances, so it could overflow.
                  if (rows.weight(row) == 0) return;
                  float* out = &values[row * d];
                  for (Index i = 0; i < d; ++i) {
                    const double deviation = rows.at(row, i) - overall.statistics.means[i];
                    const double* entries = &factor[variance_index(shape, 0, i)];
                    for (Index j = 0; j < (shape.has_matrices() ? d - i : 1); ++j)
                      out[i + j] += static_cast<float>(deviation * entries[j]);
                  }
                });
  return values;
}

Estimate estimated_start(Problem problem, const GaussianMixtureOptions& options, Random random,
                         const Team& team) {
  const Source& source = *problem.source;
  const Dataset& rows = source.sample_rows();
  const Index n_components = problem.shape.n_components;
  if (!options.precisions_cholesky_init.empty()) {
    // Covariances that will be replaced by given ones must not be a reason to fail.
    problem.shape.covariance_type = CovarianceType::spherical;
    problem.reg_covar = 1;
  }
  EmStep step(problem, team);
  std::vector<double> means(options.means_init.begin(), options.means_init.end());
  const bool clustered =
      options.start == MixtureStart::search || options.start == MixtureStart::kmeans;
  if (options.start == MixtureStart::random_responsibilities)
    return step.maximise(random, overall_mean_for_each(source, n_components, team));
  if (clustered && n_components == 1)
    return step.maximise(AllRows{}, overall_mean_for_each(source, 1, team));
  if (clustered && means.empty())
    return kmeans_start(step, Scaling::raw, random.bits(), KMeansOptions().max_iter);
  if (means.empty()) {
    means = rows.gather(options.start == MixtureStart::random_rows
                            ? draw_distinct_rows(rows, n_components, random)
                            : kmeans_plus_plus(rows, n_components, random, team));
    if (const double ridge = problem.reg_covar.value_or(0); ridge > 0)
      return {spikes_at(std::move(means), problem.shape, ridge)};
  }
  // Each mean gets the weight and the spread of the rows nearest to it.
  Buffer<Label> labels;
  nearest_centres(means, rows, labels.reserve(rows.n_samples), team);
  Estimate start = step.maximise(labels.data(), means);
  start.mixture.means = std::move(means);
  return start;
}

void assign_if_given(std::vector<double>& values, std::span<const double> given) {
  if (!given.empty()) values.assign(given.begin(), given.end());
}

}  // namespace

void revive_empty(Mixture& mixture, Index n_samples) {
  if (std::ranges::min(mixture.weights) > 0) return;
  std::ranges::replace(mixture.weights, 0.0, 1 / static_cast<double>(n_samples));
  const double total = std::accumulate(mixture.weights.begin(), mixture.weights.end(), 0.0);
  for (double& weight : mixture.weights) weight /= total;
}

bool is_searched(const GaussianMixtureOptions& options) {
  return options.start == MixtureStart::search && options.n_components > 1 &&
         options.weights_init.empty() && options.means_init.empty() &&
         options.precisions_cholesky_init.empty();
}

Estimate kmeans_start(EmStep& step, Scaling scaling, std::uint64_t seed, Index max_iter) {
  const Source& source = *step.problem().source;
  const Dataset& rows = source.sample_rows();
  const KMeansOptions options{
      .n_clusters = step.problem().shape.n_components, .max_iter = max_iter, .seed = seed};
  Buffer<Label> buffer;
  Label* labels = buffer.reserve(rows.n_samples);
  std::vector<double> anchors;
  if (scaling == Scaling::raw) {
    anchors = cluster(rows, options, labels, step.team()).centres;
  } else {
    const std::vector<float> values = rescaled(source, scaling, step.team());
    Rows scaled = Rows::contiguous(values.data(), rows.n_samples, rows.n_features);
    scaled.weights = rows.weights;
    cluster(Dataset(scaled), options, labels, step.team());
    // Any row of a cluster is near enough to its mean.
    std::vector<Index> members(options.n_clusters);
    for (Index row = 0; row < rows.n_samples; ++row) {
      if (rows.weight(row) > 0) members[labels[row]] = row;
    }
    anchors = rows.gather(members);
  }
  Estimate estimate = step.maximise(labels, anchors);
  revive_empty(estimate.mixture, rows.n_samples);
  return estimate;
}

Estimate starting_estimate(const Problem& problem, const GaussianMixtureOptions& options,
                           Random random, const Team& team) {
  Estimate start;
  if (is_searched(options)) {
    start = search_start(problem, random, team);
  } else if (!options.has_whole_start()) {
    const SampleProblem sample(problem);
    start = sample.for_all_rows(estimated_start(sample.problem(), options, random, team));
  }
  Mixture& mixture = start.mixture;
  static_cast<MixtureShape&>(mixture) = problem.shape;
  assign_if_given(mixture.weights, options.weights_init);
  assign_if_given(mixture.means, options.means_init);
  assign_if_given(mixture.precisions_cholesky, options.precisions_cholesky_init);
  if (!options.precisions_cholesky_init.empty()) {
    mixture.covariances =
        covariances_from_cholesky(problem.shape, mixture.precisions_cholesky, team);
  }
  assign_if_given(mixture.covariances, options.covariances_init);
  return start;
}

}  // namespace gmmfast
