// Mini-batch k-means. The centres and their weights are all that is remembered of earlier rows.
#include <algorithm>

#include "errors.hpp"
#include "gmmfast/online.hpp"
#include "kmeans/fit.hpp"
#include "kmeans/labelled_rows.hpp"
#include "kmeans/lloyd.hpp"

namespace gmmfast {

KMeansFit update_kmeans(const Rows& batch, std::span<const double> centres,
                        std::span<const double> weights, ComponentOrder order, Label* labels,
                        const Execution& execution) {
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const Dataset rows(batch);
  const Index n_clusters = std::ssize(weights);
  if (n_clusters == 0 || std::ssize(centres) != n_clusters * rows.n_features)
    reject("The centres do not match their weights and the ", rows.n_features, " features of X.");

  LabelledRows partition(rows, n_clusters, labels, team);
  Lloyd lloyd(partition, {centres.begin(), centres.end()}, rows.precision, 0);
  const double before = lloyd.step_remembering(weights);
  KMeansFit fit{lloyd.parameters(), lloyd.weights()};
  std::ranges::transform(fit.weights, weights, fit.weights.begin(), std::plus());
  fit = in_order(std::move(fit), order);
  fit.trace.objectives = {before};

  LabelledRows ordered(rows, n_clusters, labels, team);
  fit.inertia = Lloyd(ordered, fit.centres, rows.precision, 0).finish({}).inertia;
  return fit;
}

}  // namespace gmmfast
