#pragma once

#include "dataset.hpp"
#include "gmmfast/kmeans.hpp"
#include "kmeans/partition.hpp"
#include "team.hpp"

namespace gmmfast {

/// k-means as a start for other models, which judge for themselves whether the rows' scale will do.
KMeansFit cluster(const Dataset& rows, const KMeansOptions& options, Label* labels,
                  const Team& team, const Observer<std::vector<double>>& observer = {});

/// The public fit_kmeans, for callers that already have a team.
KMeansFit fit_kmeans(const Dataset& rows, const KMeansOptions& options, Label* labels,
                     const Team& team, const Observer<std::vector<double>>& observer = {});

// The parts of a fit, for callers that bring their own partition.

void require_valid(const Dataset& rows, const KMeansOptions& options);

/// The centres that restart number `start` begins with.
std::vector<double> starting_centres(const Dataset& rows, bool sorted, const KMeansOptions& options,
                                     Index start, const Team& team);

/// One restart, to its end. Only the observer sees the clusters in `options.order`.
KMeansFit run_lloyd(Partition&& partition, std::vector<double> centres, Precision precision,
                    const KMeansOptions& options, const Team& team,
                    const Observer<std::vector<double>>& observer);

inline bool is_tighter(const KMeansFit& a, const KMeansFit& b) { return a.inertia < b.inertia; }

KMeansFit in_order(KMeansFit fit, ComponentOrder order);

}  // namespace gmmfast
