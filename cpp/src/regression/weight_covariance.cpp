// The weights' posterior covariance. A fit does not need it, so it is built only when asked for.
#include <Eigen/Core>

#include "errors.hpp"
#include "machine.hpp"
#include "regression/summary.hpp"

namespace gmmfast {
namespace {

// Eigen works on aligned copies, so that no result depends on an array's address.
using Matrix = Eigen::MatrixXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Calls visit(columns) on slices of `n_columns`, narrow enough that an interrupt does not wait.
template <class Visit>
void for_each_slice(Index n_columns, double cycles_per_column, const Team& team,
                    const Visit& visit) {
  constexpr Index kGranule = 48;
  Blocks(n_columns, cycles_per_column + 1, kGranule).for_each(team, visit);
}

/// The lower triangular L with L Lᵀ = AᵀA + ridge I, for the A that `triangle` has absorbed.
Matrix with_ridge(Triangle triangle, Index n, double ridge, const Team& team) {
  // Each row of this view starts one value earlier than the last, which makes it diagonal.
  std::vector<double> band(2 * n + 1);
  band[n] = std::sqrt(ridge);
  triangle.absorb({&band[n], Precision::float64, n, n, -1, 1}, {}, team);
  return Matrix::Map(triangle.factor().data(), n, n);
}

std::vector<double> root(const RegressionSummary& summary, Precisions precisions,
                         const Team& team) {
  const Index d = summary.n_features;
  Triangle triangle(d, 0);
  triangle.assign(summary.factor.data(), nullptr);
  const Matrix lower = with_ridge(std::move(triangle), d, precisions.ridge(), team);
  std::vector<double> inverse(d * d);
  for_each_slice(d, double(d * d) / 32, team, [&](RowRange slice) {
    const Index n = d - slice.first;
    Matrix columns = Matrix::Identity(n, slice.count) / std::sqrt(precisions.noise);
    lower.bottomRightCorner(n, n).triangularView<Eigen::Lower>().solveInPlace(columns);
    RowMajor::Map(inverse.data(), d, d).block(slice.first, slice.first, n, slice.count) = columns;
  });
  return inverse;
}

/// By Woodbury's identity, L⁻¹X with L Lᵀ = X Xᵀ + ridge I.
std::vector<double> reduction(const RegressionSummary& summary, Precisions precisions,
                              const Team& team) {
  const Index n = summary.n_rows();
  const Index d = summary.n_features;
  std::vector<double> result = summary.factor;
  if (n == 0) return result;
  Triangle triangle(n, 0);
  triangle.absorb(transposed(summary.factor.data(), n, d), {}, team);
  const Matrix lower = with_ridge(std::move(triangle), n, precisions.ridge(), team);
  for_each_slice(d, double(n * n) / 16, team, [&](RowRange slice) {
    auto part = RowMajor::Map(result.data(), n, d).middleCols(slice.first, slice.count);
    Matrix columns = part;
    lower.triangularView<Eigen::Lower>().solveInPlace(columns);
    part = columns;
  });
  return result;
}

}  // namespace

std::vector<double> weight_covariance_factor(const RegressionSummary& summary, bool fit_intercept,
                                             Precisions precisions, const Execution& execution) {
  require_consistent(summary);
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const auto factor = [&](const RegressionSummary& rows) {
    return (rows.is_wide() ? reduction : root)(rows, precisions, team);
  };
  return fit_intercept ? factor(summary) : factor(uncentred(summary, team));
}

std::vector<double> dense_covariance(const WeightCovariance& covariance,
                                     const Execution& execution) {
  const Index n = covariance.matrix.n_samples;
  const Index d = covariance.matrix.n_features;
  const bool is_root = covariance.form == CovarianceForm::root;
  if (covariance.form == CovarianceForm::dense || (is_root && n != d) ||
      covariance.matrix.precision != Precision::float64) {
    reject("Expected a float64 root or reduction of a covariance.");
  }
  require_memory(2.0 * sizeof(double) * double(d) * double(d), "sigma_");
  Supervisor supervisor(execution);
  const Matrix factor = RowMajor::Map(static_cast<const double*>(covariance.matrix.data), n, d);
  std::vector<double> values(d * d);
  auto result = Matrix::Map(values.data(), d, d);
  for_each_slice(d, double(n * d) / 16, Team(supervisor), [&](RowRange slice) {
    // The columns down to the diagonal. A root has only zeros above the slice's first row.
    const auto rows = factor.bottomRows(is_root ? n - slice.first : n);
    Matrix part =
        rows.leftCols(slice.end()).transpose() * rows.middleCols(slice.first, slice.count);
    if (!is_root) {
      part.bottomRows(slice.count).diagonal().array() -= 1;
      part /= -covariance.precisions.weights;
    }
    for (Index j = 0; j < slice.count; ++j) {
      for (Index i = 0; i < j; ++i) part(slice.first + j, i) = part(slice.first + i, j);
    }
    result.block(0, slice.first, slice.end(), slice.count) = part;
    result.block(slice.first, 0, slice.count, slice.first) = part.topRows(slice.first).transpose();
  });
  return values;
}

}  // namespace gmmfast
