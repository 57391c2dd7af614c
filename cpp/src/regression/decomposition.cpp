#include "regression/decomposition.hpp"

#include <limits>

#include "regression/singular_values.hpp"

namespace gmmfast {

Decomposition::Decomposition(const RegressionSummary& summary, const Team& team)
    : n_features_(summary.n_features), residuals_(summary.residuals) {
  const Index n = summary.n_rows();
  const Rows targets = Rows::contiguous(summary.projections.data(), n, summary.n_targets);
  if (summary.is_wide()) {
    // Xᵀ = Q R, so in the coordinates of Q's columns the rows are those of the square Rᵀ.
    Triangle triangle(n, 0);
    row_space_ = triangle.absorb_and_keep(transposed(summary.factor.data(), n, n_features_), team);
    const std::vector<double> square = triangle.factor();
    form_ = BidiagonalForm(transposed(square.data(), n, n), targets, team);
  } else {
    form_ = BidiagonalForm(Rows::contiguous(summary.factor.data(), n, n), targets, team);
  }
  diagonal_ = diagonalised(form_.bidiagonal(), team);
}

Spectrum Decomposition::spectrum(Index target) const {
  const Index n = std::ssize(diagonal_.diagonal);
  const auto projections =
      Eigen::ArrayXXd::Map(diagonal_.projections.data(), std::ssize(residuals_), n);
  return {n_features_, Eigen::ArrayXd::Map(diagonal_.diagonal.data(), n).square(),
          projections.row(target).transpose().square(), residuals_[target]};
}

std::vector<double> Decomposition::coefficients(Index target, double ridge) const {
  std::vector<double> solution = form_.solve(target, ridge);
  if (!row_space_) return solution;
  std::vector<double> coefficients(n_features_);
  row_space_->apply(solution, coefficients.data());
  return coefficients;
}

double Decomposition::rounding_error(Index target, double ridge) const {
  constexpr double kRelativeError = 16 * std::numeric_limits<double>::epsilon();
  const std::vector<double> solution = form_.solve(target, ridge);
  const std::vector<double>& sizes = form_.column_sizes();
  const double largest = sizes.empty() ? 0 : std::ranges::max(sizes);
  double squares = 0;
  for (Index j = 0; j < std::ssize(sizes); ++j) {
    // A column's errors go with its size, unless the rotation of wide data has mixed the columns.
    const double error = kRelativeError * (row_space_ ? largest : sizes[j]) * solution[j];
    squares += error * error;
  }
  return squares;
}

}  // namespace gmmfast
