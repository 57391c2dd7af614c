// Checks of the core that need no Python, for cross-compiled and emulated builds. The thorough
// comparison with the NumPy reference is in the Python tests.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <random>
#include <vector>

#include "gmmfast/gaussian_mixture.hpp"
#include "gmmfast/kmeans.hpp"

namespace gmmfast {
namespace {

int n_checks = 0;
int n_failures = 0;

void expect(bool passed, const char* what, Index n_features = 1) {
  ++n_checks;
  if (passed) return;
  ++n_failures;
  std::printf("FAILED: %s, with %td features\n", what, n_features);
}

bool are_close(const std::vector<double>& a, const std::vector<double>& b, double tolerance) {
  return std::ranges::equal(a, b, [=](double x, double y) { return std::abs(x - y) <= tolerance; });
}

/// Rows about three points on the diagonal.
template <class T>
std::vector<T> groups(Index n_samples, Index n_features, double spacing) {
  std::mt19937_64 engine(n_features);
  std::normal_distribution<float> normal;
  std::vector<T> values(n_samples * n_features);
  const double step = spacing / std::sqrt(static_cast<double>(n_features));
  for (Index i = 0; i < std::ssize(values); ++i)
    values[i] = normal(engine) + static_cast<float>(step * static_cast<double>(i / n_features % 3));
  return values;
}

/// Deisenroth, Faisal and Ong, Mathematics for Machine Learning, chapter 11.
void check_worked_example() {
  const std::vector<double> x = {-3, -2.5, -1, 0, 2, 4, 5};
  const std::vector<double> weights(3, 1.0 / 3);
  const std::vector<double> means = {-4, 0, 8};
  const std::vector<double> factors = {1, 1 / std::sqrt(0.2), std::numbers::inv_sqrt3};
  const auto fit =
      fit_gaussian_mixture(Rows::contiguous(x.data(), 7, 1), {.n_components = 3,
                                                              .tol = 0,
                                                              .reg_covar = 0,
                                                              .max_iter = 1,
                                                              .weights_init = weights,
                                                              .means_init = means,
                                                              .precisions_cholesky_init = factors});
  expect(are_close(fit.trace.objectives, {-28.325535655854626 / 7}, 1e-13), "the first likelihood");
  expect(are_close(fit.mixture.means, {-2.70123001, -0.40341072, 3.70428735}, 1e-8), "the means");
  expect(are_close(fit.mixture.covariances, {0.14399988, 0.4384922, 1.52659412}, 1e-8),
         "the variances");
}

/// Any M-step keeps the rows' overall mean, and their total variance.
bool keeps_moments(const Mixture& mixture, const Rows& rows, double tolerance) {
  const Index d = rows.n_features;
  std::vector<double> measured(d + 1);
  std::vector<double> modelled(d + 1);
  for (Index j = 0; j < d; ++j) {
    for (Index row = 0; row < rows.n_samples; ++row) {
      measured[j] += rows.at(row, j) / static_cast<double>(rows.n_samples);
      measured[d] += rows.at(row, j) * rows.at(row, j) / static_cast<double>(rows.n_samples * d);
    }
    for (Index k = 0; k < mixture.n_components; ++k) {
      const double mean = mixture.means[k * d + j];
      const Index entry = mixture.has_matrices() ? j * (d + 1) : j % mixture.n_variances();
      const double variance =
          mixture.covariances[k % mixture.n_covariances() * mixture.covariance_size() + entry];
      modelled[j] += mixture.weights[k] * mean;
      modelled[d] += mixture.weights[k] * (variance + mean * mean) / static_cast<double>(d);
    }
  }
  return are_close(measured, modelled, tolerance);
}

void check_mixture(CovarianceType type, Index d) {
  constexpr Index kSamples = 1501;
  const auto doubles = groups<double>(kSamples, d, 3);
  const auto floats = groups<float>(kSamples, d, 3);
  const Rows rows = Rows::contiguous(doubles.data(), kSamples, d);
  GaussianMixtureOptions options{.n_components = 3,
                                 .covariance_type = type,
                                 .tol = 0,
                                 .reg_covar = 0,
                                 .max_iter = 3,
                                 .start = MixtureStart::kmeans};
  const auto fit = fit_gaussian_mixture(rows, options, {1, {}});
  expect(std::ranges::is_sorted(fit.trace.objectives), "the likelihood rises", d);
  expect(keeps_moments(fit.mixture, rows, 1e-11), "the M-step keeps the moments", d);
  expect(
      fit_gaussian_mixture(rows, options, {3, {}}).mixture.covariances == fit.mixture.covariances,
      "threads change no bit", d);

  options.max_iter = 1;
  options.weights_init = fit.mixture.weights;
  options.means_init = fit.mixture.means;
  options.precisions_cholesky_init = fit.mixture.precisions_cholesky;
  const auto wide = fit_gaussian_mixture(rows, options);
  const auto narrow = fit_gaussian_mixture(Rows::contiguous(floats.data(), kSamples, d), options);
  expect(are_close(narrow.mixture.covariances, wide.mixture.covariances, 1e-4),
         "float32 agrees with float64", d);
}

void check_defaults(Index d) {
  const auto values = groups<double>(900, d, 20);
  const auto fit =
      fit_gaussian_mixture(Rows::contiguous(values.data(), 900, d), {.n_components = 3});
  expect(fit.trace.ending == Ending::converged &&
             are_close(fit.mixture.weights, std::vector(3, 1.0 / 3), 1e-9),
         "the defaults find three groups", d);
}

template <class T>
void check_kmeans(Index d, Index n_clusters) {
  constexpr Index kSamples = 1203;
  const auto values = groups<T>(kSamples, d, 3);
  const Rows rows = Rows::contiguous(values.data(), kSamples, d);
  std::vector<Label> labels(kSamples);
  const KMeansFit fit = fit_kmeans(rows, {.n_clusters = n_clusters, .max_iter = 8}, labels.data());
  double total = 0;
  bool nearest = true;
  for (Index row = 0; row < kSamples; ++row) {
    std::vector<double> distances(n_clusters);
    for (Index i = 0; i < n_clusters * d; ++i)
      distances[i / d] +=
          (rows.at(row, i % d) - fit.centres[i]) * (rows.at(row, i % d) - fit.centres[i]);
    nearest &= std::ranges::min_element(distances) - distances.begin() == labels[row];
    total += distances[labels[row]];
  }
  expect(nearest, "each label is the nearest centre", d);
  expect(are_close({fit.inertia / total}, {1}, 1e-11), "the inertia", d);
}

}  // namespace
}  // namespace gmmfast

int main() {  // NOLINT(bugprone-exception-escape): an exception is a failure too.
  using namespace gmmfast;
  check_worked_example();
  for (const Index d : {1, 2, 3, 5, 9, 17, 33, 70}) {
    for (const auto type : {CovarianceType::full, CovarianceType::tied, CovarianceType::diag,
                            CovarianceType::spherical})
      check_mixture(type, d);
    check_defaults(d);
    for (const Index n_clusters : {2, 19, 80}) {
      check_kmeans<double>(d, n_clusters);
      check_kmeans<float>(d, n_clusters);
    }
  }
  check_kmeans<double>(330, 70);
  check_kmeans<float>(330, 70);
  std::printf("%s: %d of %d checks failed\n", configuration().instruction_set.c_str(), n_failures,
              n_checks);
  return n_failures == 0 ? 0 : 1;
}
