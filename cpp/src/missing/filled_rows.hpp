#pragma once

#include <limits>
#include <vector>

#include "gmmfast/mixture.hpp"
#include "missing/patterns.hpp"
#include "random.hpp"
#include "row_copy.hpp"

namespace gmmfast {

/// A copy of rows, in the order of their patterns, in which the gaps hold random draws. A single
/// value for each column would be a spike for a component to collapse onto.
class FilledRows {
 public:
  /// Gives each gap an observed value of its column. Keeps references to `rows` and `patterns`.
  FilledRows(const Dataset& rows, const Patterns& patterns, Random random, const Team& team);

  /// Draws the gaps again from a diagonal mixture, so that rows stay in their clusters.
  void redraw(const Mixture& pilot, Random random, const Team& team);

  [[nodiscard]] const Rows& view() const { return copy_.view(); }

 private:
  /// A column's observed values, in the rows of positive weight.
  struct Observed {
    double lowest = std::numeric_limits<double>::infinity();
    double highest = -std::numeric_limits<double>::infinity();
    std::vector<double> donors;  ///< Some thousands of them, from all through the rows.
  };

  static std::vector<Observed> survey(const Dataset& rows, const Team& team);

  const Dataset* observed_;
  const Patterns* patterns_;
  RowCopy copy_;
  std::vector<Observed> columns_;
};

}  // namespace gmmfast
