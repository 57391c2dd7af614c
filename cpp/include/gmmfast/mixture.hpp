// A Gaussian mixture as a distribution: its parameters, and the E- and M-steps one at a time.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "gmmfast/execution.hpp"
#include "gmmfast/rows.hpp"

namespace gmmfast {

enum class CovarianceType : std::uint8_t { full, tied, diag, spherical };

struct MixtureShape {
  CovarianceType covariance_type = CovarianceType::full;
  Index n_components = 1;
  Index n_features = 1;

  [[nodiscard]] bool has_matrices() const {
    return covariance_type == CovarianceType::full || covariance_type == CovarianceType::tied;
  }
  [[nodiscard]] Index n_covariances() const {
    return covariance_type == CovarianceType::tied ? 1 : n_components;
  }
  /// The variances in one covariance.
  [[nodiscard]] Index n_variances() const {
    return covariance_type == CovarianceType::spherical ? 1 : n_features;
  }
  /// The numbers in one covariance.
  [[nodiscard]] Index covariance_size() const {
    if (has_matrices()) return n_features * n_features;
    return covariance_type == CovarianceType::diag ? n_features : 1;
  }
};

/// What a density needs, without owning it. Arrays are C-ordered and shaped as in scikit-learn.
struct MixtureView : MixtureShape {
  std::span<const double> weights;
  std::span<const double> means;
  std::span<const double> precisions_cholesky;  ///< Upper triangular U, with precision U Uᵀ.
  /// If given, these replace the logarithms of the weights, and need not be normalised.
  std::span<const double> log_weights;
  Missing missing = Missing::unsupported;  ///< For score_rows. Not with `log_weights`.
};

struct Mixture : MixtureShape {
  std::vector<double> weights;
  std::vector<double> means;
  std::vector<double> covariances;
  std::vector<double> precisions_cholesky;

  [[nodiscard]] MixtureView view() const { return {*this, weights, means, precisions_cholesky}; }
};

/// Conversions between the forms of a covariance. The first three throw if a matrix is not
/// symmetric and positive definite. A root is an upper triangular R with RᵀR = covariance.
std::vector<double> roots_from_covariances(const MixtureShape& shape,
                                           std::span<const double> covariances,
                                           const Execution& execution = {});
std::vector<double> cholesky_from_covariances(const MixtureShape& shape,
                                              std::span<const double> covariances,
                                              const Execution& execution = {});
std::vector<double> cholesky_from_precisions(const MixtureShape& shape,
                                             std::span<const double> precisions,
                                             const Execution& execution = {});
std::vector<double> precisions_from_cholesky(const MixtureShape& shape,
                                             std::span<const double> precisions_cholesky,
                                             const Execution& execution = {});

/// Upper triangular factors of the same precisions, from any square roots of them: people who
/// assemble a model often supply the lower ones. Empty if the factors are upper already.
std::vector<double> refactor_as_upper(const MixtureShape& shape, std::span<const double> factors,
                                      const Execution& execution = {});

enum class RowOutput : std::uint8_t {
  none,
  log_density,          ///< (n_samples,) in the rows' precision.
  responsibilities,     ///< (n_samples, n_components) in the rows' precision.
  squared_mahalanobis,  ///< (n_samples, n_components) in the rows' precision.
  log_joint,            ///< (n_samples, n_components) log of weight times density, likewise.
  label,                ///< (n_samples,) of std::int64_t.
};

/// Weighted totals over rows. The likelihoods are computed for the outputs `none` and
/// `log_density`.
struct Score {
  double log_likelihood = 0;
  double completed_log_likelihood = 0;  ///< Of the rows together with their likeliest labels.
  double total_weight = 0;
};

enum class Criterion : std::uint8_t { bic, aic, icl };

/// Lower is better.
double information_criterion(Criterion criterion, const Score& score, double n_parameters);

/// The E-step. Writes one `output` for each row to the C-ordered `destination`.
Score score_rows(const MixtureView& mixture, const Rows& rows, RowOutput output, void* destination,
                 const Execution& execution = {});

/// Responsibility-weighted moments of some rows. Statistics of disjoint rows merge exactly.
struct Statistics {
  Index n_components = 0;
  Index n_features = 0;
  std::vector<double> counts;  ///< (n_components,)
  std::vector<double> means;   ///< (n_components, n_features)
  /// Summed squared deviations from `means`: a matrix for each component, its diagonal, or empty.
  std::vector<double> scatter;
  double log_likelihood = 0;

  [[nodiscard]] Index scatter_size() const { return std::ssize(scatter) / n_components; }
  [[nodiscard]] double total_weight() const;
  /// Entry (feature, feature) of a component's scatter.
  [[nodiscard]] double squared_deviation(Index component, Index feature) const;
  void merge(const Statistics& other);
};

/// The E-step and the sums of the M-step, in one pass.
Statistics statistics(const Mixture& mixture, const Rows& rows, const Execution& execution = {});

/// Throws, naming the argument, unless each row is a distribution up to rounding.
void require_probabilities(const Rows& responsibilities, std::string_view name);

/// The M-step from (n_samples, n_components) responsibilities, or from one label a row.
Mixture maximise(const MixtureShape& shape, const Rows& rows, const Rows& responsibilities,
                 double reg_covar, const Execution& execution = {});
Mixture maximise(const MixtureShape& shape, const Rows& rows, const Label* labels, double reg_covar,
                 const Execution& execution = {});

}  // namespace gmmfast
