#pragma once

#include "dataset.hpp"
#include "gmmfast/kmeans.hpp"
#include "team.hpp"

namespace gmmfast {

/// k-means as a start for other models, which judge for themselves whether the rows' scale will do.
KMeansFit cluster(const Dataset& rows, const KMeansOptions& options, Label* labels,
                  const Team& team, const Observer<std::vector<double>>& observer = {});

/// The public fit_kmeans, for callers that already have a team.
KMeansFit fit_kmeans(const Dataset& rows, const KMeansOptions& options, Label* labels,
                     const Team& team, const Observer<std::vector<double>>& observer = {});

}  // namespace gmmfast
