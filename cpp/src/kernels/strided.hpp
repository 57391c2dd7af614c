#pragma once

#include "kernels/simd.hpp"

namespace gmmfast {

/// load_first for a row's features from `first` on, however far apart they are stored.
template <class T, class Stored>
GMMFAST_INLINE Vec<T> load_features(const Stored* row, Index stride, Index first, int count) {
  if (stride == 1) return load_first<T>(row + first, count);
  Vec<T> values{};
  GMMFAST_UNROLL
  for (int i = 0; i < kLanes<T>; ++i) {
    if (i < count) values[i] = row[(first + i) * stride];
  }
  return values;
}

/// How many of `size` values the vector that starts at `first` holds.
template <class T>
constexpr int lanes_from(Index first, Index size) {
  return static_cast<int>(std::min<Index>(kLanes<T>, size - first));
}

}  // namespace gmmfast
