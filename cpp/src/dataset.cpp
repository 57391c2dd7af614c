#include "dataset.hpp"

#include <algorithm>
#include <cmath>

#include "errors.hpp"
#include "kernels/sum_of.hpp"

namespace gmmfast {

Dataset::Dataset(const Rows& rows) : Rows(rows) {
  if (n_samples < 1) reject("X has no rows: at least 1 sample is required.");
  if (n_features < 1) reject("X has no columns: at least 1 feature is required.");
  if (weights == nullptr) {
    total_weight = static_cast<double>(n_samples);
    return;
  }
  const auto weight_of = [this](Index row) { return weights[row]; };
  const auto [least, largest] = extremes_of(n_samples, weight_of);
  const double total = sum_of(n_samples, weight_of);
  for (Index row = 0; (least < 0 || !std::isfinite(total)) && row < n_samples; ++row) {
    const double value = weights[row];
    if (!std::isfinite(value) || value < 0) {
      reject("sample_weight must be finite and not negative, but row ", row, " has ", value, ".");
    }
  }
  if (total == 0) reject("sample_weight is zero for every row: at least one must be positive.");
  if (!std::isfinite(total)) reject("The sum of sample_weight overflows. Scale the weights down.");
  if (!std::isnormal(largest)) reject("sample_weight underflows. Scale the weights up.");
  total_weight = total;
  weight_unit = std::ldexp(1.0, std::ilogb(largest));
}

std::vector<double> Dataset::gather(const std::vector<Index>& rows) const {
  std::vector<double> values;
  values.reserve(rows.size() * n_features);
  for (const Index row : rows) {
    for (Index j = 0; j < n_features; ++j) values.push_back(at(row, j));
  }
  return values;
}

void Dataset::require_features(Index expected) const {
  if (n_features != expected) {
    reject("X has ", n_features, " features, but the model is expecting ", expected, ".");
  }
}

void Dataset::require_rows_for(Index n_groups, std::string_view argument) const {
  if (n_groups < 1) reject(argument, " must be at least 1, but is ", n_groups, ".");
  if (n_groups > n_samples) {
    reject("X has too few rows: n_samples=", n_samples, " should be >= ", argument, "=", n_groups,
           ".");
  }
}

void Dataset::require_no_underflow() const {
  constexpr double kSmallest = 1e-140;
  double widest = 0;
  for (Index row = 1; row < n_samples; ++row) {
    for (Index j = 0; j < n_features; ++j) {
      const double gap = std::abs(at(row, j) - at(0, j));
      if (!(gap < kSmallest)) return;
      widest = std::max(widest, gap);
    }
  }
  if (widest > 0)
    reject("Squared distances underflow float64: the rows of X differ by only about ", widest,
           ". Rescale X.");
}

void Dataset::reject_non_finite() const {
  if (whole != nullptr) whole->reject_non_finite();
  if (from_integers) reject("The result overflows float64. Check the scale of the parameters.");
  double largest = 0;
  Index largest_row = 0;
  for (Index row = 0; row < n_samples; ++row) {
    for (Index column = 0; column < n_features; ++column) {
      const double value = std::abs(at(row, column));
      if (std::isinf(value)) reject("X contains infinity at row ", row, ", column ", column, ".");
      if (std::isnan(value) && missing != Missing::marginalize) {
        reject("X contains NaN at row ", row, ", column ", column, ".",
               missing == Missing::raise
                   ? " If NaN marks a missing value, pass missing='marginalize'."
                   : "");
      }
      if (value > largest) {
        largest = value;
        largest_row = row;
      }
    }
  }
  reject("Squared distances overflow float64. The largest magnitude in X is ", largest, ", in row ",
         largest_row, ". Rescale X, or check the scale of any given parameters.");
}

}  // namespace gmmfast
