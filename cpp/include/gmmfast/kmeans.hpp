// k-means by Lloyd's algorithm.
//
// A row's nearest centre is always the one that a float64 sum of squared differences gives, with
// ties going to the lowest index, whatever faster arithmetic was used to find it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gmmfast/execution.hpp"
#include "gmmfast/iteration.hpp"
#include "gmmfast/stored_rows.hpp"

namespace gmmfast {

enum class KMeansStart : std::uint8_t { kmeans_plus_plus, random_rows };

struct KMeansOptions {
  Index n_clusters = 8;
  /// Stop once the centres' summed squared shift is within this share of the mean column variance.
  double tol = 1e-4;
  Index max_iter = 300;
  Index n_init = 1;  ///< Restarts; the lowest inertia wins.
  KMeansStart start = KMeansStart::kmeans_plus_plus;
  ComponentOrder order = ComponentOrder::as_fitted;
  std::uint64_t seed = 0;
  /// (n_init, n_clusters, n_features) centres to use in place of `start`.
  std::span<const double> centres_init;
};

struct KMeansFit {
  std::vector<double> centres;  ///< (n_clusters, n_features), exact in the rows' precision.
  std::vector<double> weights;  ///< (n_clusters,) total weight of each cluster's rows.
  double inertia = 0;
  Trace trace;  ///< The objective is the inertia.
};

/// Writes each row's cluster to the (n_samples,) `labels`.
KMeansFit fit_kmeans(const Rows& rows, const KMeansOptions& options, Label* labels,
                     const Execution& execution = {},
                     const Observer<std::vector<double>>& observer = {});

/// Writes each row's nearest centre to the (n_samples,) `labels`.
void nearest_centres(std::span<const double> centres, const StoredRows& rows, Label* labels,
                     const Execution& execution = {});

/// The weighted sum of squared distances from rows to their nearest centres.
double inertia(std::span<const double> centres, const StoredRows& rows,
               const Execution& execution = {});

/// Writes (n_samples, n_clusters) Euclidean distances, in the rows' precision.
void centre_distances(std::span<const double> centres, const StoredRows& rows, void* destination,
                      const Execution& execution = {});

}  // namespace gmmfast
