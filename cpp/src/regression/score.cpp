#include <algorithm>
#include <cmath>

#include "dataset.hpp"
#include "errors.hpp"
#include "gmmfast/bayesian_ridge.hpp"

namespace gmmfast {
namespace {

double explained_share(const Dataset& targets, const Rows& predictions, Index t, Index origin_row) {
  // About one of its own values, a constant target has exactly no variance.
  const double origin = targets.at(origin_row, t);
  double shift = 0;
  for (Index row = 0; row < targets.n_samples; ++row) {
    const double value = targets.at(row, t);
    if (!std::isfinite(value)) {
      reject("y contains ", std::isnan(value) ? "NaN" : "infinity", " at row ", row, ", column ", t,
             ".");
    }
    shift += targets.weight(row) * (value - origin);
  }
  shift /= targets.total_weight;
  double scatter = 0;
  double error = 0;
  for (Index row = 0; row < targets.n_samples; ++row) {
    const double deviation = (targets.at(row, t) - origin) - shift;
    const double miss = targets.at(row, t) - predictions.at(row, t);
    scatter += targets.weight(row) * deviation * deviation;
    error += targets.weight(row) * miss * miss;
  }
  if (!std::isfinite(scatter + error)) reject("The squares of y overflow float64. Rescale y.");
  if (scatter == 0) return error == 0 ? 1 : 0;
  return 1 - error / scatter;
}

}  // namespace

double explained_share(const Rows& targets, const Rows& predictions) {
  if (targets.n_samples != predictions.n_samples || targets.n_features != predictions.n_features) {
    reject("y has ", targets.n_samples, " rows and ", targets.n_features,
           " targets, but the predictions have ", predictions.n_samples, " and ",
           predictions.n_features, ".");
  }
  const Dataset dataset(targets);
  Index origin_row = 0;
  while (dataset.weight(origin_row) == 0) ++origin_row;
  double total = 0;
  for (Index t = 0; t < targets.n_features; ++t) {
    total += explained_share(dataset, predictions, t, origin_row);
  }
  return total / static_cast<double>(targets.n_features);
}

}  // namespace gmmfast
