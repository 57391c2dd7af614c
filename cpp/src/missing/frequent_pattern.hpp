// Rows that all miss the same columns are complete rows of the other columns. So they take the
// usual pass, under the marginal mixture. The expected values of the gaps are linear in what was
// observed, so their moments then follow from that pass's, without another look at the rows.
#pragma once

#include <span>

#include "gaussian/moment_pass.hpp"
#include "missing/regression_chain.hpp"
#include "row_copy.hpp"

namespace gmmfast {

class FrequentPattern {
 public:
  /// The listed rows must share a pattern and have some weight. `tied` prepares for requests of
  /// Moment::means.
  FrequentPattern(const Dataset& rows, std::span<const Index> listed, bool tied, const Team& team);

  /// Only the observed columns.
  [[nodiscard]] const Dataset& rows() const { return rows_; }

  /// For an E-step with full or tied covariances. Adds to each component's sums about its anchor,
  /// laid out for Moment::covariances, and then to the log-likelihood.
  void add_moments(const MomentRequest& request, const Team& team, double* sums) const;

 private:
  [[nodiscard]] Statistics observed_pass(MomentRequest request, const Team& team) const;
  [[nodiscard]] std::vector<double> observed_part(std::span<const double> points) const;

  Index n_features_;
  ColumnSplit columns_;
  RowCopy copy_;
  Dataset rows_;
  Statistics overall_;  ///< Of the rows as one component, if `tied`.
};

}  // namespace gmmfast
