// moment_pass for an E-step over rows with missing values: the moments are expectations given what
// was observed. Rows with nothing observed count for nothing.
//
// The overall scatter changes with the mixture, so the means alone do not settle a tied covariance.
// A request for Moment::means therefore gets scatter too, but only its sum over the components is
// right.
#pragma once

#include <optional>
#include <vector>

#include "missing/frequent_pattern.hpp"
#include "missing/patterns.hpp"

namespace gmmfast {

/// Rows divided among the kinds of pass that are fastest for them.
class IncompleteRows {
 public:
  /// Passes may have any covariance type, but are fastest with `usual_type`.
  IncompleteRows(const Dataset& rows, CovarianceType usual_type, const Team& team);

  [[nodiscard]] Statistics pass(const MomentRequest& request, const Team& team) const;

  [[nodiscard]] const Dataset& rows() const { return rows_; }
  [[nodiscard]] const Patterns& patterns() const { return patterns_; }
  /// The rows without gaps; null if none has weight.
  [[nodiscard]] const Dataset* complete() const { return complete_ ? &complete_->rows() : nullptr; }

 private:
  [[nodiscard]] Statistics pass_frequent(const MomentRequest& request, const Team& team) const;

  Dataset rows_;
  Patterns patterns_;
  std::optional<FrequentPattern> complete_;
  std::vector<FrequentPattern> large_;  ///< These take turns with the whole team.
  std::vector<FrequentPattern> small_;  ///< These get a thread each.
  std::optional<RowCopy> rare_copy_;
  std::optional<Dataset> rare_;  ///< The rows of all other patterns that have weight.
};

/// For rows that get only one pass.
Statistics expected_pass(const Dataset& rows, const MomentRequest& request, const Team& team);

}  // namespace gmmfast
