#include "missing/regression_chain.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/buffer.hpp"
#include "kernels/sum_of.hpp"

namespace gmmfast {

RegressionChain::RegressionChain(const ColumnSplit& columns)
    : columns_(&columns),
      n_features_(std::ssize(columns.observed) + std::ssize(columns.missing)),
      slopes_(columns.missing.size() * n_features_),
      variances_(columns.missing.size()) {}

// Each row of Uᵀ is a standardised residual. Rotating them leaves the density as it is, and can
// gather all that depends on a missing column in one row, which is then that column's regression.
// A Schur complement of the precision would instead cancel where columns are nearly dependent.
void RegressionChain::factorise(const double* upper, double* marginal_upper) {
  const Index d = n_features_;
  const std::vector<Index>& observed = columns_->observed;
  thread_local Buffer<double> buffer;
  double* lower = buffer.reserve(d * d);
  for (Index i = 0; i < d; ++i) {
    for (Index j = 0; j < d; ++j) lower[i * d + j] = j <= i ? upper[j * d + i] : 0;
  }
  for (Index a = std::ssize(variances_) - 1; a >= 0; --a) {
    const Index gap = columns_->missing[a];
    double* pivot = lower + gap * d;
    double square = pivot[gap] * pivot[gap];
    double length = pivot[gap];
    for (auto i = std::ranges::upper_bound(observed, gap); i != observed.end(); ++i) {
      double* row = lower + *i * d;
      square += row[gap] * row[gap];
      const double longer = std::sqrt(square);
      const double cosine = length / longer;
      const double sine = row[gap] / longer;
      for (Index j = 0; j <= *i; ++j) {
        const double old = pivot[j];
        pivot[j] = cosine * old + sine * row[j];
        row[j] = cosine * row[j] - sine * old;
      }
      row[gap] = 0;
      length = longer;
    }
    pivot[gap] = 0;
    for (Index j = 0; j < d; ++j) slopes_[a * d + j] = pivot[j] * (-1 / length);
    variances_[a] = 1 / square;
  }
  for (const Index i : observed) {
    for (const Index j : observed) *marginal_upper++ = lower[j * d + i];
  }
}

void RegressionChain::extend(double count, double* deviation, double* scatter) const {
  const Index d = n_features_;
  for (Index a = 0; a < std::ssize(variances_); ++a) {
    const Index gap = columns_->missing[a];
    const double* slopes = &slopes_[a * d];
    double* row = scatter + gap * d;
    deviation[gap] = dot(slopes, deviation, d);
    for (Index i = 0; i < d; ++i) row[i] = i == gap ? 0 : dot(slopes, scatter + i * d, d);
    row[gap] = dot(slopes, row, d) + count * variances_[a];
    for (Index i = 0; i < d; ++i) scatter[i * d + gap] = row[i];
  }
}

}  // namespace gmmfast
