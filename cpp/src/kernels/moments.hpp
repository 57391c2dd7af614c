// What the moment kernels (*_moments.hpp) read and write.
#pragma once

#include <cstdint>

#include "kernels/strip.hpp"
#include "kernels/whiten.hpp"

namespace gmmfast {

/// The highest moment that a pass collects.
enum class Moment : std::uint8_t { means, variances, covariances };

/// One component's sums of r, r d and r d dᵀ, where d is a row's deviation from the component's
/// anchor. Of the last, the diagonal or the lower triangle is kept.
struct MomentLayout {
  Moment moment;
  Index n_features;

  static constexpr Index kCount = 0;
  static constexpr Index first(Index i) { return 1 + i; }
  [[nodiscard]] Index square(Index i) const { return 1 + n_features + i; }
  [[nodiscard]] Index product(Index i, Index j) const { return square(triangle_size(i) + j); }

  [[nodiscard]] Index size() const {
    if (moment == Moment::means) return first(n_features);
    return moment == Moment::variances ? square(n_features) : product(n_features, 0);
  }
};

/// A tile's weighted responsibilities: row i's for component k is shares[k][i] * scales[i].
template <class T>
struct TileShares {
  Column<T>* shares;  ///< (n_strips, n_components)
  Column<T>* scales;  ///< (n_strips,)
  Index n_strips;
  Index n_components;

  [[nodiscard]] GMMFAST_INLINE Vec<T> at(Index strip, Index component, int v) const {
    return shares[strip * n_components + component][v] * scales[strip][v];
  }
};

}  // namespace gmmfast
