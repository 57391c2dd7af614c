#pragma once

#include <algorithm>
#include <utility>

#include "gmmfast/rows.hpp"

namespace gmmfast {

/// The sum of term(0) ... term(n - 1), in an order that the compiler may vectorise.
template <class Term>
double sum_of(Index n, const Term& term) {
  constexpr Index kWidth = 16;
  double sum = 0;
  Index j = 0;
  if (n >= kWidth) {
    double sums[kWidth] = {};
    for (; j + kWidth <= n; j += kWidth) {
      for (Index i = 0; i < kWidth; ++i) sums[i] += term(j + i);
    }
    for (const double part : sums) sum += part;
  }
  for (; j < n; ++j) sum += term(j);
  return sum;
}

/// The least and the greatest of term(0) ... term(n - 1), likewise. n must be positive.
template <class Term>
std::pair<double, double> extremes_of(Index n, const Term& term) {
  constexpr Index kWidth = 8;
  double least[kWidth];
  double greatest[kWidth];
  for (Index i = 0; i < kWidth; ++i) least[i] = greatest[i] = term(std::max<Index>(n - 1 - i, 0));
  for (Index j = 0; j + kWidth <= n; j += kWidth) {
    for (Index i = 0; i < kWidth; ++i) {
      least[i] = std::min(least[i], term(j + i));
      greatest[i] = std::max(greatest[i], term(j + i));
    }
  }
  return {std::ranges::min(least), std::ranges::max(greatest)};
}

inline double dot(const double* a, const double* b, Index n) {
  return sum_of(n, [=](Index i) { return a[i] * b[i]; });
}

}  // namespace gmmfast
