// Exact fits over rows that are never all at hand: chunks on a disk, or partitions on a cluster.
//
// The fit asks questions. The caller gets each one answered for every chunk, wherever that chunk
// is, and merges the answers. Both are plain arrays of numbers, so any transport will do; their
// layout may change between releases.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "gmmfast/gaussian_mixture.hpp"
#include "gmmfast/kmeans.hpp"

namespace gmmfast {

using Message = std::vector<double>;
using MessageView = std::span<const double>;

struct Stream {
  /// Weighted rows that stand for all, to start from. No chunk may have a wider precision.
  Rows sample;
  double total_weight = 0;  ///< Of all chunks.
  /// Returns the merged answers of all chunks that have any weight, always merged in the same
  /// order. It runs on the thread that called the fit.
  std::function<Message(const Message& question)> ask;
  /// Whether NaN marks a missing value in any chunk; only for a mixture that marginalizes. Rows
  /// with nothing observed are then no part of `total_weight`, and the sample must have an observed
  /// value in every column.
  bool has_missing_values = false;
};

GaussianMixtureFit fit_gaussian_mixture(const Stream& stream, const GaussianMixtureOptions& options,
                                        const Execution& execution = {},
                                        const Observer<Mixture>& observer = {});
Message answer_mixture(MessageView question, const Rows& chunk, const Execution& execution = {});
Message merge_mixture_answers(MessageView earlier, MessageView later);

KMeansFit fit_kmeans(const Stream& stream, const KMeansOptions& options,
                     const Execution& execution = {},
                     const Observer<std::vector<double>>& observer = {});
Message answer_kmeans(MessageView question, const Rows& chunk, const Execution& execution = {});
Message merge_kmeans_answers(MessageView earlier, MessageView later);

}  // namespace gmmfast
