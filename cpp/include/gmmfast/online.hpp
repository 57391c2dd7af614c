// Learning from one batch of rows at a time, each seen once.
#pragma once

#include <span>

#include "gmmfast/gaussian_mixture.hpp"
#include "gmmfast/kmeans.hpp"

namespace gmmfast {

/// One step of stepwise online EM (Cappé and Moulines, 2009).
///
/// `options` hold the current parameters as a whole start, covariances included, and any prior in
/// full. They stand for earlier rows of total weight `weight_seen`; if that is zero, this is a
/// plain EM step. The one objective in the trace is the batch's mean log density before the step.
GaussianMixtureFit update_gaussian_mixture(const Rows& batch, const GaussianMixtureOptions& options,
                                           double weight_seen, const Execution& execution = {});

/// One step of mini-batch k-means: each centre stays the mean of all rows that it was ever given.
///
/// `weights` are the clusters' totals so far, and the result's include the batch. The trace holds
/// the batch's inertia before the step; `inertia` and the (n_samples,) `labels` are after it.
KMeansFit update_kmeans(const Rows& batch, std::span<const double> centres,
                        std::span<const double> weights, ComponentOrder order, Label* labels,
                        const Execution& execution = {});

}  // namespace gmmfast
