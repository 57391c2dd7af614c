#pragma once

#include <vector>

#include "gaussian/source.hpp"
#include "gmmfast/gaussian_mixture.hpp"
#include "missing/incomplete_rows.hpp"
#include "missing/row_copy.hpp"

namespace gmmfast {

/// Rows in memory, in which NaN marks a missing value.
///
/// A pass with an E-step gives the exact expected statistics. Everything else, which serves only
/// to find a start and a scale for floors, sees a copy in which the gaps hold random draws: a
/// single value for each column would be a spike for a component to collapse onto.
class IncompleteSource final : public Source {
 public:
  IncompleteSource(const Dataset& rows, const GaussianMixtureOptions& options, const Team& team);

  [[nodiscard]] Statistics pass(const MomentRequest& request, const Team& team) const override;
  [[nodiscard]] const Dataset& sample_rows() const override { return filled_; }
  [[nodiscard]] const Dataset& observed_rows() const override { return rows_.rows(); }
  [[nodiscard]] bool is_complete() const override { return rows_.patterns().incomplete().empty(); }

 private:
  struct Range {
    double lowest;
    double highest;
  };

  /// Gives each gap an observed value of its column.
  void fill_from_columns(Random random, const Team& team);
  /// Draws the gaps again from a rough fit, so that rows stay in their clusters.
  void fill_from_pilot(Index n_components, Random random, const Team& team);

  IncompleteRows rows_;
  std::vector<Range> ranges_;  ///< Of each column's observed values.
  RowCopy copy_;               ///< In the order of the patterns.
  Dataset filled_;
};

}  // namespace gmmfast
