// The one decomposition of a summary, which all targets and all iterations share.
#pragma once

#include <optional>

#include "gmmfast/bayesian_ridge.hpp"
#include "regression/bidiagonal.hpp"
#include "regression/triangle.hpp"

namespace gmmfast {

/// One target's problem along X's singular vectors, where it falls apart into single numbers.
struct Spectrum {
  Index n_features = 0;
  Eigen::ArrayXd eigenvalues;  ///< Of XᵀX. Any beyond these are zero.
  Eigen::ArrayXd energies;     ///< The target's squared projection on each left singular vector.
  double residual = 0;         ///< Its summed squares in all other directions.
};

class Decomposition {
 public:
  Decomposition(const RegressionSummary& summary, const Team& team);

  [[nodiscard]] Spectrum spectrum(Index target) const;
  /// Ridge regression's (n_features,) coefficients.
  [[nodiscard]] std::vector<double> coefficients(Index target, double ridge) const;
  /// About the most that rounding adds to the summed squared errors of that fit.
  [[nodiscard]] double rounding_error(Index target, double ridge) const;

 private:
  Index n_features_;
  std::vector<double> residuals_;
  std::optional<Rotation> row_space_;  ///< For wide data, from the span of the rows to features.
  BidiagonalForm form_;
  Bidiagonal diagonal_;
};

}  // namespace gmmfast
