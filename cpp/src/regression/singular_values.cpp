// The implicit QR iteration. Where values differ greatly in size, sweeps go without a shift, in
// Demmel and Kahan's form, which subtracts nothing and so keeps the small values' digits.
#include "regression/singular_values.hpp"

#include <limits>
#include <stdexcept>

namespace gmmfast {
namespace {

/// The rotation that takes (a, b) to (length, 0).
struct Givens {
  double cosine = 1;
  double sine = 0;
  double length;

  Givens(double a, double b) : length(a) {
    const double squares = mul_add(a, a, b * b);
    if (squares < std::numeric_limits<double>::min()) return;
    length = std::sqrt(squares);
    // A sweep is one long chain of these. This way the division need not wait for the root.
    cosine = a / squares * length;
    sine = b / squares * length;
  }

  void apply(double& a, double& b) const {
    const double first = mul_add(cosine, a, sine * b);
    b = mul_subtract_from(sine, a, cosine * b);
    a = first;
  }
};

class Sweeps {
 public:
  explicit Sweeps(Bidiagonal& matrix)
      : d_(matrix.diagonal.data()),
        e_(matrix.above.data()),
        projections_(matrix.projections.data()),
        n_targets_(std::ssize(matrix.projections) / std::ssize(matrix.diagonal)) {}

  /// Whether the matrix splits between rows i and i + 1. Its largest entry is about 1.
  [[nodiscard]] bool splits(Index i) const {
    constexpr double kNothing = 1e-60;
    constexpr double kTolerance = 2 * std::numeric_limits<double>::epsilon();
    return std::abs(e_[i]) <=
           kNothing + kTolerance * std::min(std::abs(d_[i]), std::abs(d_[i + 1]));
  }

  void sweep(Index first, Index last) {
    constexpr double kWidestShiftedRange = 1e6;
    double least = std::abs(d_[last]);
    double most = least;
    for (Index i = first; i < last; ++i) {
      least = std::min(least, std::abs(d_[i]));
      most = std::max({most, std::abs(d_[i]), std::abs(e_[i])});
    }
    if (least * kWidestShiftedRange < most) {
      sweep_without_shift(first, last);
    } else {
      sweep_with_shift(first, last);
    }
  }

 private:
  void rotate_projections(Index i, const Givens& rotation) {
    double* row = projections_ + i * n_targets_;
    for (Index t = 0; t < n_targets_; ++t) rotation.apply(row[t], row[n_targets_ + t]);
  }

  /// The smaller singular value of the 2 x 2 block that ends at `last`.
  [[nodiscard]] double shift(Index last) const {
    const double a = std::abs(d_[last - 1]);
    const double b = std::abs(d_[last]);
    const double corner = e_[last - 1] * e_[last - 1];
    return 2 * a * b /
           (std::sqrt((a + b) * (a + b) + corner) + std::sqrt((a - b) * (a - b) + corner));
  }

  void sweep_with_shift(Index first, Index last) {
    const double offset = shift(last);
    // The entries in motion stay out of memory, which would lengthen the chain.
    double d = d_[first];
    double e = e_[first];
    double kept = (d - offset) * (d + offset) / d;
    double bulge = e;
    for (Index i = first; i < last; ++i) {
      const Givens right(kept, bulge);
      if (i > first) e_[i - 1] = right.length;
      right.apply(d, e);
      const Givens left(d, right.sine * d_[i + 1]);
      d_[i] = left.length;
      d = right.cosine * d_[i + 1];
      kept = e;
      left.apply(kept, d);
      rotate_projections(i, left);
      bulge = left.sine * e_[i + 1];
      e = left.cosine * e_[i + 1];
    }
    e_[last - 1] = kept;
    d_[last] = d;
  }

  void sweep_without_shift(Index first, Index last) {
    Givens right(1, 0);
    Givens left(1, 0);
    for (Index i = first; i < last; ++i) {
      right = Givens(d_[i] * right.cosine, e_[i]);
      if (i > first) e_[i - 1] = left.sine * right.length;
      left = Givens(left.cosine * right.length, d_[i + 1] * right.sine);
      d_[i] = left.length;
      rotate_projections(i, left);
    }
    const double rest = d_[last] * right.cosine;
    d_[last] = rest * left.cosine;
    e_[last - 1] = rest * left.sine;
  }

  double* d_;
  double* e_;
  double* projections_;
  Index n_targets_;
};

}  // namespace

Bidiagonal diagonalised(Bidiagonal matrix, const Team& team) {
  const Index n = std::ssize(matrix.diagonal);
  double largest = 0;
  for (Index i = 0; i < n; ++i) {
    largest = std::max({largest, std::abs(matrix.diagonal[i]), std::abs(matrix.above[i])});
  }
  if (largest == 0) return matrix;
  const double unit = std::ldexp(1.0, std::ilogb(largest));
  for (double& value : matrix.diagonal) value /= unit;
  for (double& value : matrix.above) value /= unit;

  // Two or three sweeps for each value are usual.
  Index sweeps_left = 100 * n;
  Sweeps sweeps(matrix);
  for (Index last = n - 1; last > 0;) {
    Index first = last;
    while (first > 0 && !sweeps.splits(first - 1)) --first;
    if (first > 0) matrix.above[first - 1] = 0;
    if (first == last) {
      --last;
      team.checkpoint();
    } else if (sweeps_left-- > 0) {
      sweeps.sweep(first, last);
    } else {
      throw std::runtime_error("The singular values of X did not converge.");
    }
  }
  for (double& value : matrix.diagonal) value *= unit;
  return matrix;
}

}  // namespace gmmfast
