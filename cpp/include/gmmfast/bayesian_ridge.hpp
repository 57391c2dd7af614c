// Bayesian linear regression: y = X v + intercept + noise, with weights v ~ N(0, I / lambda) and
// noise ~ N(0, 1 / alpha). Both precisions are learned, for each target on its own.
//
// Rows are read once, by `summarise`. Summaries merge, and a fit needs nothing else.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "gmmfast/execution.hpp"
#include "gmmfast/iteration.hpp"
#include "gmmfast/stored_rows.hpp"

namespace gmmfast {

/// Weighted, centred rows [X y], rotated so that at most n_features of them involve X.
///
/// It is a square root of their scatter, which keeps the digits that XᵀX would lose.
struct RegressionSummary {
  Index n_features = 0;
  Index n_targets = 0;
  double total_weight = 0;
  std::vector<double> means;        ///< (n_features + n_targets,)
  std::vector<double> factor;       ///< (n_rows, n_features); upper triangular if square.
  std::vector<double> projections;  ///< (n_rows, n_targets) the targets in those rows.
  std::vector<double> residuals;    ///< (n_targets,) the targets' summed squares in all other rows.

  [[nodiscard]] Index n_rows() const { return std::ssize(factor) / n_features; }
  [[nodiscard]] bool is_wide() const { return n_rows() < n_features; }
};

/// `targets` has one row for each of `rows`, whose weights count for both.
RegressionSummary summarise(const Rows& rows, const Rows& targets, const Execution& execution = {});

/// The summary of both sets of rows together.
RegressionSummary merge(const RegressionSummary& first, const RegressionSummary& second,
                        const Execution& execution = {});

enum class PrecisionUpdate : std::uint8_t { em, mackay };

/// Adds shape * ln(precision) - rate * precision to the log evidence. Absent values count as zero.
struct Hyperprior {
  std::optional<double> shape;
  std::optional<double> rate;
};

struct BayesianRidgeOptions {
  PrecisionUpdate update = PrecisionUpdate::em;
  /// Stop once the coefficients' summed absolute change is below this. If absent, stop once both
  /// precisions have settled to ten digits.
  std::optional<double> tol;
  /// If this and `tol` are both absent, a line search follows each update.
  std::optional<Index> max_iter;
  /// If its shape is absent, an intercept costs one degree of freedom.
  Hyperprior noise_prior;
  Hyperprior weight_prior;
  /// If absent, from a scan of the evidence; but scikit-learn's start if both hyperpriors are given
  /// in full, and `tol` or `max_iter` too.
  std::optional<double> noise_precision_init;
  std::optional<double> weight_precision_init;
  bool fit_intercept = true;
};

struct RegressionParameters {
  std::vector<double> coefficients;       ///< (n_targets, n_features) posterior means.
  std::vector<double> intercepts;         ///< (n_targets,)
  std::vector<double> noise_precisions;   ///< (n_targets,)
  std::vector<double> weight_precisions;  ///< (n_targets,)
};

struct BayesianRidgeFit {
  RegressionParameters parameters;
  /// (n_iterations + 1, n_targets) log evidence, hyperpriors included: at the start, then after
  /// each update.
  std::vector<double> evidences;
  Trace trace;  ///< The objective is the sum of those over the targets.
};

BayesianRidgeFit fit_bayesian_ridge(const RegressionSummary& summary,
                                    const BayesianRidgeOptions& options,
                                    const Execution& execution = {},
                                    const Observer<RegressionParameters>& observer = {});

struct Precisions {
  double noise = 1;
  double weights = 1;

  /// The penalty of the ridge regression that has the same coefficients.
  [[nodiscard]] double ridge() const { return weights / noise; }
};

/// How a matrix M stands for the covariance of one target's weights.
enum class CovarianceForm : std::uint8_t {
  dense,      ///< M itself.
  root,       ///< MᵀM, with M lower triangular.
  reduction,  ///< (I - MᵀM) / the weights' precision: what wide data takes off the prior.
};

struct WeightCovariance {
  CovarianceForm form = CovarianceForm::dense;
  Rows matrix;  ///< C-ordered, with n_features columns.
  Precisions precisions;
};

/// The posterior covariance's M, with n_features columns: a root if square, or else a reduction.
std::vector<double> weight_covariance_factor(const RegressionSummary& summary, bool fit_intercept,
                                             Precisions precisions,
                                             const Execution& execution = {});

/// The (n_features, n_features) matrix that a float64 root or reduction stands for.
std::vector<double> dense_covariance(const WeightCovariance& covariance,
                                     const Execution& execution = {});

/// Writes (n_samples, n_targets) predictive means. No bit depends on how the rows are stored.
void predict_means(std::span<const double> coefficients, std::span<const double> intercepts,
                   const StoredRows& rows, double* destination, const Execution& execution = {});

/// Writes one target's (n_samples,) predictive standard deviations, noise included. `centre` is
/// the mean that was taken off the rows in the fit. A float32 matrix needs float32 rows.
void predict_deviations(const WeightCovariance& covariance, std::span<const double> centre,
                        const Rows& rows, double* destination, const Execution& execution = {});

/// R², averaged over the targets, with their weights. A constant target scores 1 or 0.
double explained_share(const Rows& targets, const Rows& predictions);

}  // namespace gmmfast
