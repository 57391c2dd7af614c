#pragma once

#include <span>

#include "kernels/grid_ranking.hpp"
#include "kmeans/product_frame.hpp"

namespace gmmfast {

/// A second look, in float32, at each row's few centres that a coarse screen could not rule out.
class Contenders {
 public:
  /// A listed centre and a row of the strip, by their positions.
  using Pair = std::int32_t;

  Contenders(Index n_centres, Index n_features);

  /// Takes a centre in the frame, padded with zeros.
  void keep_centre(Index k, const Vec<float>* vectors);

  /// The pairs whose score is within the margin: at least one for each row. They last until this
  /// thread's next call.
  static std::span<const Pair> list(const GridRanking<float>& grid, const Column<float>* scores,
                                    const Screening<float>& result);

  /// Replaces their scores, and narrows the margin to float32's.
  void rescore(std::span<const Pair> pairs, const Column<float>* x,
               const Column<float>& squared_norms, const ProductFrame& frame, Column<float>* scores,
               Screening<float>& result) const;

 private:
  Index n_features_;
  Index n_vectors_;
  Buffer<Vec<float>> centres_;  ///< (n_centres, n_vectors)
};

}  // namespace gmmfast
