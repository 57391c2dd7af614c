// The conditional distributions of a mixture's components, from the precisions' factors alone.
#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "errors.hpp"
#include "gaussian/covariance.hpp"
#include "gmmfast/distribution.hpp"
#include "regression/triangle.hpp"

namespace gmmfast {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The upper triangular factor of the same precision, for another order of the features.
Matrix reordered(const double* factor, std::span<const Index> order, const Team& team) {
  const Index d = std::ssize(order);
  // U Uᵀ needs an RQ decomposition, which is a QR with both axes reversed.
  Matrix rows(d, d);
  for (Index i = 0; i < d; ++i) std::copy_n(factor + order[d - 1 - i] * d, d, &rows(i, 0));
  Triangle triangle(d, 0);
  triangle.absorb(transposed(rows.data(), d, d), {}, team);
  Matrix upper = Matrix::Map(triangle.factor().data(), d, d).reverse().transpose();
  for (Index j = 0; j < d; ++j) {
    if (upper(j, j) < 0) upper.col(j).head(j + 1) *= -1;
  }
  return upper;
}

}  // namespace

Conditionals conditionals(const MixtureShape& shape, std::span<const double> precisions_cholesky,
                          std::span<const Index> order, Index n_given, const Execution& execution) {
  const Index d = shape.n_features;
  const Index count = shape.n_covariances();
  std::vector<Index> all(d);
  std::iota(all.begin(), all.end(), 0);
  if (!shape.has_matrices() || std::ssize(precisions_cholesky) != count * d * d || n_given < 1 ||
      n_given > d || !std::ranges::is_permutation(order, all)) {
    reject("Conditionals need covariance matrices, and an order of all their features.");
  }
  const Index n_rest = d - n_given;
  Conditionals result{.given_factors = std::vector<double>(count * n_given * n_given),
                      .rest_factors = std::vector<double>(count * n_rest * n_rest),
                      .covariances = {},
                      .slopes = std::vector<double>(count * n_rest * n_given)};
  Supervisor supervisor(execution);
  const Team team(supervisor);
  team.for_each(count, 2 * factorisation_cycles(shape), [&](Index k) {
    const auto own = [k](std::vector<double>& values, Index n_rows, Index n_columns) {
      return Matrix::Map(values.data() + k * n_rows * n_columns, n_rows, n_columns);
    };
    const Matrix upper = reordered(&precisions_cholesky[k * d * d], order, team.alone());
    const Matrix rest = upper.bottomRightCorner(n_rest, n_rest);
    Matrix slopes = -upper.topRightCorner(n_given, n_rest).transpose();
    rest.transpose().triangularView<Eigen::Lower>().solveInPlace(slopes);
    own(result.given_factors, n_given, n_given) = upper.topLeftCorner(n_given, n_given);
    own(result.rest_factors, n_rest, n_rest) = rest;
    own(result.slopes, n_rest, n_given) = slopes;
  });
  if (n_rest > 0) {
    result.covariances = covariances_from_cholesky(
        {shape.covariance_type, shape.n_components, n_rest}, result.rest_factors, team);
  }
  return result;
}

}  // namespace gmmfast
