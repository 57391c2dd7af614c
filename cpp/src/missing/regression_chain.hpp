#pragma once

#include <span>
#include <vector>

#include "gmmfast/rows.hpp"

namespace gmmfast {

/// A pattern's columns, each list in ascending order.
struct ColumnSplit {
  std::vector<Index> observed;
  std::vector<Index> missing;
};

/// A Gaussian as the marginal of the observed columns, times a chain of regressions: of each
/// missing column on the observed ones and on the missing ones before it.
class RegressionChain {
 public:
  explicit RegressionChain(const ColumnSplit& columns);

  /// Takes the upper Cholesky factor of the precision, and writes that of the marginal's.
  void factorise(const double* upper, double* marginal_upper);

  /// Takes the mean deviation from the Gaussian's mean and the scatter of `count` rows, both zero
  /// in the missing columns, and gives those their expected values.
  void extend(double count, double* deviation, double* scatter) const;

 private:
  const ColumnSplit* columns_;
  Index n_features_;
  std::vector<double> slopes_;     ///< (n_missing, n_features)
  std::vector<double> variances_;  ///< (n_missing,) of the residuals.
};

}  // namespace gmmfast
