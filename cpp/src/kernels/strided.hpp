#pragma once

#include <utility>

#include "kernels/prefetch.hpp"
#include "kernels/simd.hpp"

namespace gmmfast {

/// Like load_first, for values that are `stride` apart.
template <class T, class Stored>
GMMFAST_INLINE Vec<T> load_strided(const Stored* values, Index stride, int count) {
  // Built in one expression, the vector stays out of memory.
  return [&]<int... I>(std::integer_sequence<int, I...>) __attribute__((always_inline)) {
    if (count == kLanes<T>) return Vec<T>{T{values[I * stride]}...};
    return Vec<T>{(I < count ? T{values[I * stride]} : T{0})...};
  }(std::make_integer_sequence<int, kLanes<T>>{});
}

/// Asks for what load_strided will read at start[offset]; with a stride above 2, for some of it.
template <class T, class Stored>
GMMFAST_INLINE void prefetch_strided(const Stored* start, Index offset, Index stride) {
  prefetch(start, offset, 1);
  prefetch(start, offset + kLanes<T> / 2 * stride, 1);
}

/// load_first for a row's features from `first` on, however far apart they are stored.
template <class T, class Stored>
GMMFAST_INLINE Vec<T> load_features(const Stored* row, Index stride, Index first, int count) {
  return stride == 1 ? load_first<T>(row + first, count)
                     : load_strided<T>(row + first * stride, stride, count);
}

/// How many of `size` values the vector that starts at `first` holds.
template <class T>
constexpr int lanes_from(Index first, Index size) {
  return static_cast<int>(std::min<Index>(kLanes<T>, size - first));
}

}  // namespace gmmfast
