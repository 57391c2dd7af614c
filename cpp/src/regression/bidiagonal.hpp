// A square matrix A as U B Vᵀ, with B upper bidiagonal and U and V orthogonal.
#pragma once

#include <span>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/reflections.hpp"
#include "team.hpp"

namespace gmmfast {

/// B, and Uᵀ times the targets. U itself is not kept.
struct Bidiagonal {
  std::vector<double> diagonal;     ///< (n,)
  std::vector<double> above;        ///< (n,) the entries right of the diagonal, then a zero.
  std::vector<double> projections;  ///< (n, n_targets)
};

class BidiagonalForm {
 public:
  BidiagonalForm() = default;
  /// `matrix` is (n, n), and `targets` (n, n_targets).
  BidiagonalForm(const Rows& matrix, const Rows& targets, const Team& team);

  [[nodiscard]] const Bidiagonal& bidiagonal() const { return bidiagonal_; }
  /// The summed magnitudes in each of A's columns.
  [[nodiscard]] const std::vector<double>& column_sizes() const { return sizes_; }

  /// The x that minimises |A x - target|² + ridge |x|².
  [[nodiscard]] std::vector<double> solve(Index target, double ridge) const;

 private:
  void copy_sorted(const Rows& matrix, const Rows& targets);
  void reduce(const Team& team);
  [[nodiscard]] Lanes* row(Index i) const { return rows_.data() + i * stride_; }

  Index n_ = 0;
  Index n_targets_ = 0;
  Index stride_ = 0;
  std::vector<double> sizes_;
  std::vector<Index> order_;  ///< Which of A's columns each of ours is.
  /// [A targets] at first. Row i ends up holding the direction of V's reflection i.
  Buffer<Lanes> rows_;
  std::vector<double> reflection_weights_;
  Bidiagonal bidiagonal_;
};

}  // namespace gmmfast
