#include "gaussian/lift.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <vector>

namespace gmmfast {

// The likelihood splits into that of the free columns and that of the floored ones given them. The
// floors bind only the latter's covariance, whose eigenvalues, in units of the floors, are clipped.
Index lift_matrix(double* covariance, const double* floors, Index size) {
  using Matrix = Eigen::MatrixXd;
  auto whole = Matrix::Map(covariance, size, size);
  Index n_lifted = 0;
  std::vector<Index> free;
  std::vector<Index> floored;
  for (Index j = 0; j < size; ++j) {
    // Most floors are on columns that are all but constant, and so on their own.
    constexpr double kNegligible = 1e-24;
    if (floors[j] > 0 && whole(j, j) <= kNegligible * floors[j]) {
      whole.row(j).setZero();
      whole.col(j).setZero();
      whole(j, j) = floors[j];
      ++n_lifted;
    } else {
      (floors[j] > 0 ? floored : free).push_back(j);
    }
  }
  if (floored.empty()) return n_lifted;

  Matrix conditional = whole(floored, floored);
  if (!free.empty()) {
    const Eigen::LLT<Matrix> cholesky(whole(free, free));
    if (cholesky.info() != Eigen::Success) return n_lifted;  // The caller will floor more columns.
    const Matrix explained = cholesky.matrixL().solve(Matrix(whole(free, floored)));
    conditional.noalias() -= explained.transpose() * explained;
  }
  const Eigen::VectorXd units =
      Eigen::VectorXd(Eigen::VectorXd::Map(floors, size)(floored)).cwiseSqrt();
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(
      conditional.cwiseQuotient(units * units.transpose()));
  const Index n_low = (solver.eigenvalues().array() < 1).count();
  const Eigen::VectorXd lacking = (1 - solver.eigenvalues().head(n_low).array()).sqrt();
  const Matrix root =
      units.asDiagonal() * solver.eigenvectors().leftCols(n_low) * lacking.asDiagonal();
  const Matrix growth = root * root.transpose();
  whole(floored, floored) += (growth + growth.transpose()) / 2;
  return n_lifted + n_low;
}

}  // namespace gmmfast
