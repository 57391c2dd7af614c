#include <numeric>

#include "errors.hpp"
#include "gmmfast/mixture.hpp"

namespace gmmfast {

double Statistics::total_weight() const {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

double Statistics::squared_deviation(Index component, Index feature) const {
  const Index size = scatter_size();
  return scatter[component * size + feature * (size == n_features ? 1 : n_features + 1)];
}

void Statistics::merge(const Statistics& other) {
  if (n_components != other.n_components || n_features != other.n_features ||
      scatter.size() != other.scatter.size()) {
    reject("Statistics can be added only if their counts, means and scatter have the same shapes.");
  }
  log_likelihood += other.log_likelihood;
  const Index size = scatter_size();
  std::vector<double> gap(n_features);
  for (Index k = 0; k < n_components; ++k) {
    if (other.counts[k] == 0) continue;
    // Scatter about the joint mean is the two scatters plus that of the two means.
    const double share = other.counts[k] / (counts[k] + other.counts[k]);
    const double between = counts[k] * share;
    for (Index j = 0; j < n_features; ++j) {
      const Index i = k * n_features + j;
      gap[j] = other.means[i] - means[i];
      means[i] = share < 0.5 ? means[i] + share * gap[j]
                             : other.means[i] - counts[k] / (counts[k] + other.counts[k]) * gap[j];
    }
    for (Index row = 0; row * n_features < size; ++row) {
      for (Index j = 0; j < n_features; ++j) {
        const Index entry = k * size + row * n_features + j;
        scatter[entry] +=
            other.scatter[entry] + between * (gap[size == n_features ? j : row] * gap[j]);
      }
    }
    counts[k] += other.counts[k];
  }
}

}  // namespace gmmfast
