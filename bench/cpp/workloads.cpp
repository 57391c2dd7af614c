#include "workloads.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>

#include "gmmfast/batch.hpp"
#include "gmmfast/bayesian_ridge.hpp"
#include "gmmfast/gaussian_mixture.hpp"
#include "gmmfast/kmeans.hpp"

namespace gmmfast::bench {
namespace {

/// Each cluster's rows are (I + 0.3 G / sqrt(D)) z + mean, with z and G standard normal. They
/// overlap, because separated clusters would flatter the kernels that skip work.
template <class T>
std::vector<T> overlapping_clusters(Shape shape) {
  std::mt19937_64 engine(shape.n_samples);
  std::normal_distribution<double> normal;
  const auto draw = [&](Index rows, Index columns) -> Eigen::MatrixXd {
    return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return normal(engine); });
  };
  const Index d = shape.n_features;
  const double root = std::sqrt(static_cast<double>(d));
  const Eigen::MatrixXd means = draw(d, shape.n_components) * (3 * (1 + 2 / (root * root)) / root);
  std::vector<Eigen::MatrixXd> mixing(shape.n_components);
  for (auto& matrix : mixing) matrix = Eigen::MatrixXd::Identity(d, d) + 0.3 / root * draw(d, d);
  std::vector<T> values(shape.n_samples * d);
  for (Index row = 0; row < shape.n_samples; ++row) {
    const auto k = static_cast<Index>(engine() % shape.n_components);
    const Eigen::VectorXd x = mixing[k].lazyProduct(draw(d, 1)) + means.col(k);
    std::ranges::copy(x.cast<T>().eval(), &values[row * d]);
  }
  return values;
}

std::vector<double> first_rows(const Rows& rows, Index count) {
  std::vector<double> values;
  for (Index row = 0; row < count; ++row) {
    for (Index j = 0; j < rows.n_features; ++j) values.push_back(rows.at(row, j));
  }
  return values;
}

CovarianceType covariance_type(const std::string& name) {
  if (name == "full") return CovarianceType::full;
  if (name == "tied") return CovarianceType::tied;
  return name == "diag" ? CovarianceType::diag : CovarianceType::spherical;
}

/// Multiplications and additions for one row, without the exponentials.
double mixture_flops(const MixtureShape& shape) {
  const auto k = static_cast<double>(shape.n_components);
  const auto d = static_cast<double>(shape.n_features);
  if (shape.covariance_type == CovarianceType::full) return k * (2 * d * (d + 1) + 4 * d);
  if (shape.covariance_type == CovarianceType::tied) return d * (d + 1) + k * 5 * d;
  return k * (shape.covariance_type == CovarianceType::diag ? 8 : 7) * d;
}

/// `fit` returns the trace of one fit.
template <class Fit>
Timing time_fit(const Options& options, double flops, const Fit& fit) {
  Timing timing{std::numeric_limits<double>::infinity(), flops};
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    const Trace trace = fit(Execution{options.threads, {}});
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    timing.seconds_per_iteration = std::min(
        timing.seconds_per_iteration, time.count() / static_cast<double>(trace.objectives.size()));
    timing.objective = trace.objectives.back();
  }
  return timing;
}

/// Runs fit(batch, keep) on the data sets that lie one after another from `first` on; keep(i,
/// trace) takes each result. Returns all their traces in one, so that an iteration is that of one
/// model.
template <class Fit>
Trace trace_of_batch(const Rows& first, Index size, const Fit& fit) {
  const auto rows = [&](Index i) {
    Rows moved = first;
    moved.data = static_cast<const char*>(first.data) +
                 i * first.n_samples * first.row_stride * first.value_bytes();
    return moved;
  };
  std::vector<Trace> traces(size);
  fit(Batch{size, rows,
            [](Index, const std::string& message) { throw std::runtime_error(message); }},
      [&](Index i, Trace trace) { traces[i] = std::move(trace); });
  Trace all;
  for (const Trace& trace : traces)
    all.objectives.insert(all.objectives.end(), trace.objectives.begin(), trace.objectives.end());
  return all;
}

Timing time_mixture(const Options& options, const Rows& rows, Index n_components) {
  const MixtureShape shape{covariance_type(options.covariance), n_components, rows.n_features};
  const std::vector<double> weights(n_components, 1 / static_cast<double>(n_components));
  const std::vector<double> means = first_rows(rows, n_components);
  std::vector<double> identities(shape.n_covariances() * shape.covariance_size());
  for (Index i = 0; i < std::ssize(identities); ++i) {
    const bool diagonal = i % shape.covariance_size() % (rows.n_features + 1) == 0;
    identities[i] = diagonal || !shape.has_matrices() ? 1 : 0;
  }
  const GaussianMixtureOptions fit{.n_components = n_components,
                                   .covariance_type = shape.covariance_type,
                                   .tol = 0,
                                   .reg_covar = 1e-6,
                                   .max_iter = options.iterations,
                                   .weights_init = weights,
                                   .means_init = means,
                                   .precisions_cholesky_init = identities};
  return time_fit(options, static_cast<double>(rows.n_samples) * mixture_flops(shape),
                  [&](const Execution& how) {
                    if (options.batch == 0) return fit_gaussian_mixture(rows, fit, how).trace;
                    return trace_of_batch(
                        rows, options.batch, [&](const Batch& batch, const auto& keep) {
                          fit_gaussian_mixtures(
                              batch, [&](Index) { return fit; }, false,
                              [&](Index i, GaussianMixtureFit result, const Score&) {
                                keep(i, std::move(result.trace));
                              },
                              how);
                        });
                  });
}

Timing time_kmeans(const Options& options, const Rows& rows, Index n_clusters) {
  const std::vector<double> centres = first_rows(rows, n_clusters);
  const KMeansOptions fit{
      .n_clusters = n_clusters, .tol = 0, .max_iter = options.iterations, .centres_init = centres};
  std::vector<Label> labels(rows.n_samples);
  return time_fit(
      options, 2 * static_cast<double>(rows.n_samples * rows.n_features * n_clusters),
      [&](const Execution& how) {
        if (options.batch == 0) return fit_kmeans(rows, fit, labels.data(), how).trace;
        return trace_of_batch(rows, options.batch, [&](const Batch& batch, const auto& keep) {
          fit_kmeans_batch(
              batch, [&](Index) { return fit; },
              [&](Index i, KMeansFit result, const Label*) { keep(i, std::move(result.trace)); },
              how);
        });
      });
}

/// The last K of D + K columns are the targets. An iteration costs next to nothing, so the whole
/// fit counts as one.
template <class T>
Timing time_regression(const Options& options, Shape shape) {
  const auto [n, d, n_targets] = shape;
  const std::vector<T> values = overlapping_clusters<T>({n, d + n_targets, 1});
  Rows rows = Rows::contiguous(values.data(), n, d + n_targets);
  Rows targets = Rows::contiguous(values.data() + d, n, d + n_targets);
  rows.n_features = d;
  targets.n_features = n_targets;
  // Those of a QR factorisation.
  const double flops = 2 * static_cast<double>(n * d * (std::min(n, d) + 2 * n_targets));
  return time_fit(options, flops, [&](const Execution& how) {
    const Trace trace = fit_bayesian_ridge(summarise(rows, targets, how), {}, how).trace;
    return Trace{{trace.objectives.back()}, trace.ending};
  });
}

template <class T>
Timing time_in(const Options& options, Shape shape) {
  if (options.model == "regression") return time_regression<T>(options, shape);
  const std::vector<T> values = overlapping_clusters<T>(
      {shape.n_samples * std::max(options.batch, 1), shape.n_features, shape.n_components});
  const Rows rows = Rows::contiguous(values.data(), shape.n_samples, shape.n_features);
  return (options.model == "kmeans" ? time_kmeans : time_mixture)(options, rows,
                                                                  shape.n_components);
}

}  // namespace

Timing time_workload(const Options& options, Shape shape) {
  return options.precision == "float32" ? time_in<float>(options, shape)
                                        : time_in<double>(options, shape);
}

}  // namespace gmmfast::bench
