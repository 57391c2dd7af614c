// Many independent fits or predictions in one call. Each gives the same bits as it would alone.
//
// All functions here run on any of the call's threads, several at once, so they must be safe for
// that.
#pragma once

#include <functional>
#include <string>

#include "gmmfast/gaussian_mixture.hpp"
#include "gmmfast/kmeans.hpp"

namespace gmmfast {

struct Batch {
  Index size = 0;
  std::function<Rows(Index)> rows;
  /// Bad input sinks only its own job, which reports here.
  std::function<void(Index, const std::string& message)> on_error;
};

/// With `scored`, each fit comes with the totals of its rows, for model selection.
void fit_gaussian_mixtures(
    const Batch& batch, const std::function<GaussianMixtureOptions(Index)>& options, bool scored,
    const std::function<void(Index, GaussianMixtureFit, const Score&)>& on_fit,
    const Execution& execution = {});

/// The labels are valid only during the call.
void fit_kmeans_batch(const Batch& batch, const std::function<KMeansOptions(Index)>& options,
                      const std::function<void(Index, KMeansFit, const Label*)>& on_fit,
                      const Execution& execution = {});

/// score_rows for each job. Its output is valid only during the call.
void score_batch(const Batch& batch, const std::function<MixtureView(Index)>& mixture,
                 RowOutput output,
                 const std::function<void(Index, const void* output, const Score&)>& on_result,
                 const Execution& execution = {});

/// nearest_centres for each job. The labels are valid only during the call.
void nearest_centres_batch(const Batch& batch,
                           const std::function<std::span<const double>(Index)>& centres,
                           const std::function<void(Index, const Label*)>& on_result,
                           const Execution& execution = {});

}  // namespace gmmfast
