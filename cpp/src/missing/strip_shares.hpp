#pragma once

#include <numbers>

#include "dataset.hpp"
#include "kernels/log_sum_exp.hpp"

namespace gmmfast {

/// The weights of a strip's rows in the data set's unit, and zero after the last.
template <class T>
Column<T> weights_of(const Dataset& rows, RowSelection strip) {
  Column<T> weights{};
  const double scale = 1 / rows.weight_unit;
  if (rows.weights == nullptr) {
    std::fill_n(weights.values(), strip.count, T{1});
    return weights;
  }
  for (Index r = 0; r < strip.count; ++r)
    weights.values()[r] = static_cast<T>(rows.weights[strip[r]] * scale);
  return weights;
}

/// Turns log2 terms and row weights into two factors of the weighted responsibilities. Returns the
/// rows' log-likelihood.
template <class T>
double to_shares(Column<T>* terms, Index n_components, Column<T>& weights) {
  Column<T> peak;
  Column<T> total;
  exponentiate(terms, n_components, peak, total);
  Log2Sum<T> log2_likelihood(n_components);
  log2_likelihood.add(peak, total, weights);
  for (int v = 0; v < kStripVectors; ++v) weights[v] /= total[v];
  return log2_likelihood.result() * std::numbers::ln2;
}

}  // namespace gmmfast
