#pragma once

#include <span>
#include <vector>

#include "gaussian/measurement.hpp"

namespace gmmfast {

/// Gives statistics without scatter each component's share of what all have together: the rows'
/// mean squared deviation from `centre`, less that of the means. Returns false if the subtraction
/// cost too many digits.
[[nodiscard]] inline bool pool_scatter(Statistics& statistics, std::span<const double> centre,
                                       std::span<const double> overall_scatter,
                                       Precision precision) {
  const Index d = statistics.n_features;
  const double total = statistics.total_weight();
  if (!(total > 0)) return false;
  std::vector<double> within(d * d);
  for (Index i = 0; i < d * d; ++i) within[i] = overall_scatter[i] / total;
  subtract_spread_of_means(statistics, centre, total, within);
  for (Index j = 0; j < d; ++j) {
    const Index i = j * (d + 1);
    if (!survives_subtraction(within[i], overall_scatter[i] / total, centre[j], precision))
      return false;
  }
  statistics.scatter.resize(statistics.n_components * d * d);
  for (Index k = 0; k < statistics.n_components; ++k) {
    for (Index i = 0; i < d * d; ++i)
      statistics.scatter[k * d * d + i] = statistics.counts[k] * within[i];
  }
  return true;
}

}  // namespace gmmfast
