// Passes whose results can be trusted.
//
// A fast pass assumes that each component stays near its old mean and about as wide. Here the
// result is checked against those assumptions, and where they failed the pass is repeated in
// float64 about the new means.
#pragma once

#include <vector>

#include "gaussian/source.hpp"
#include "gmmfast/mixture.hpp"

namespace gmmfast {

/// A component with less than this share of the total weight keeps its mean and covariance.
inline constexpr double kEmptyShare = 1e-20;

/// A pass's statistics, and the maximum-likelihood covariances that follow from them.
struct Measurement {
  Statistics statistics;
  double total_weight = 0;
  std::vector<double> covariances;  ///< Unregularised; zero for empty components.

  [[nodiscard]] bool is_empty(Index k) const {
    return statistics.counts[k] < kEmptyShare * total_weight;
  }
};

class Measurer {
 public:
  /// Errors in a variance do not count while they are small beside `ridge`.
  Measurer(const Source& source, const MixtureShape& shape, double ridge, const Team& team);

  /// With responsibilities from an E-step. A tied covariance may come without the scatter.
  Measurement measure(const MixtureView& mixture, std::span<const double> covariances);
  /// With any responsibilities. `anchors` are guesses at the means; `old_covariances`, if the
  /// assignment is an E-step, are that mixture's.
  Measurement measure(const Assignment& assignment, std::span<const double> anchors,
                      std::span<const double> old_covariances = {});

  /// More that will be added to the variances, (n_covariances, n_variances); or empty for nothing.
  void set_slack(std::span<const double> slack) { slack_.assign(slack.begin(), slack.end()); }

  [[nodiscard]] Precision precision() const { return precision_; }
  /// Moves E-steps on float64 rows to float32, if that is faster and can resolve this mixture.
  /// Returns whether it did.
  bool lower_precision(const Mixture& mixture);
  /// Moves all later passes to float64.
  void raise_precision() { precision_ = Precision::float64; }

 private:
  [[nodiscard]] Moment highest_moment() const {
    return shape_.has_matrices() ? Moment::covariances : Moment::variances;
  }
  /// The old means; but those near the centroid are replaced by it, if that makes the pass faster.
  std::span<const double> anchors_for(const MixtureView& mixture, Moment moment);
  Measurement run(const MomentRequest& request) const;
  [[nodiscard]] bool is_precise(const Measurement& measurement, const MomentRequest& request,
                                std::span<const double> old_covariances) const;
  /// A variance, with all that will be added to it.
  [[nodiscard]] double padded(std::span<const double> covariances, Index k, Index j) const;
  [[nodiscard]] bool can_subtract_from_total(std::span<const double> covariance) const;

  const Source* source_;
  MixtureShape shape_;
  double ridge_;
  std::vector<double> slack_;
  std::vector<double> anchors_;
  Team team_;
  Precision precision_;
  Measurement overall_;  ///< Of all rows as one component; for tied covariances, when first needed.
};

/// Turns the covariance of all rows into that within the components.
void subtract_spread_of_means(const Statistics& statistics, std::span<const double> overall_mean,
                              double total_weight, std::span<double> covariance);
/// Whether a variance that was found in that way has enough digits left.
bool survives_subtraction(double variance, double overall_variance, double overall_mean,
                          Precision precision);

/// The mean and covariance of all rows, as a measurement with one component of the given type.
Measurement measure_overall(const Source& source, CovarianceType type, const Team& team,
                            Precision least_precision = Precision::float32);

/// Anchors for responsibilities that give no better hint of the means.
std::vector<double> overall_mean_for_each(const Source& source, Index n_components,
                                          const Team& team);

}  // namespace gmmfast
