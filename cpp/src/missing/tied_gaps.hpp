// The algebra of gaps under a tied covariance, in float64, about the means' centroid.
//
// With precision P, a row is completed once, as if the centroid were its mean. A component whose
// mean is v away would move the gaps m by the shift s = P_mm⁻¹ (P v)_m, whatever was observed. Its
// log density of the observed values is that of the completed row, plus s·(P v)_m / 2, less that of
// the gaps at their peak.
#pragma once

#include <span>
#include <vector>

#include "gmmfast/mixture.hpp"
#include "kernels/tile.hpp"
#include "team.hpp"

namespace gmmfast {

/// A tied mixture, moved so that its centroid is at zero.
class CentredMixture {
 public:
  CentredMixture(const MixtureView& mixture, const Team& team);

  [[nodiscard]] const MixtureView& view() const { return view_; }
  [[nodiscard]] double centroid(Index j) const { return centroid_[j]; }
  /// About how many times the rounding error a log density may be off by.
  [[nodiscard]] double amplification() const { return amplification_; }

 private:
  friend class TiedGaps;

  MixtureView view_;
  Index n_groups_;                ///< Vectors for one value of each component.
  Index stride_;                  ///< The features, rounded up to whole vectors.
  std::vector<double> centroid_;  ///< Padded to `stride_`.
  std::vector<double> means_;
  std::vector<double> precision_;  ///< (n_features, stride_)
  std::vector<double> pulls_;      ///< (n_features, n_groups_ vectors) P v for each component.
  double amplification_ = 0;
};

/// One pattern's share of the algebra. It is worked out again only when the pattern changes.
class TiedGaps {
 public:
  using Lanes = Vec<double>;

  explicit TiedGaps(const CentredMixture& mixture);

  /// Reads a row and completes it. Returns whether it has another pattern than the last.
  bool complete(const Rows& rows, Index row);

  /// Less the centroid, and padded with zeros to whole vectors.
  [[nodiscard]] const double* completed() const { return completed_.data(); }
  [[nodiscard]] std::span<const Index> columns() const {
    return std::span(columns_).first(n_gaps_);
  }
  /// (n_gaps, n_groups) with the components along the lanes.
  [[nodiscard]] std::span<const Lanes> shifts() const {
    return {shifts_.data(), static_cast<std::size_t>(n_gaps_ * mixture_->n_groups_)};
  }
  /// For each component, what to add to the completed row's log2 density.
  [[nodiscard]] const double* log2_corrections() const { return corrections_.data(); }
  /// Of gaps a and b, given the observed values.
  [[nodiscard]] double covariance(Index a, Index b) const {
    return inverse_[a * inverse_stride_ + b];
  }

 private:
  bool read(const Rows& rows, Index row);
  /// Inverts P_mm, and returns log2 of its determinant.
  double invert();
  void shift_components(double log2_determinant);

  const CentredMixture* mixture_;
  Index n_gaps_ = -1;
  Index inverse_stride_ = 0;
  std::vector<Index> columns_;
  std::vector<double> completed_;
  std::vector<double> inverse_;
  std::vector<double> corrections_;
  std::vector<double> row_pulls_;
  Buffer<Lanes> shifts_;
};

}  // namespace gmmfast
