// 16-bit dot products between a few rows and many centres, with the features along the lanes.
#pragma once

#include "kernels/dot_products.hpp"

namespace gmmfast {

/// How many rows share each load of a centre, and how many centres each load of a row.
inline constexpr int kRowGroup = 4;
inline constexpr int kCentreGroup = kManyRegisters ? 6 : 2;

/// Fetches a group of rows at an even pace, which keeps the memory busy all the time.
class UpcomingGroup {
 public:
  /// Spreads the rows that begin at these offsets from `data` over `n_steps`.
  template <class Stored>
  UpcomingGroup(const Stored* data, const Index* offsets, Index n_features, Index n_steps)
      : pace_(ceil_div(n_features * Index{sizeof(Stored)}, n_steps)) {
    for (int i = 0; i < kRowGroup; ++i)
      starts_[i] = reinterpret_cast<const char*>(data + offsets[i]);
  }

  GMMFAST_INLINE void step() {
    GMMFAST_UNROLL
    for (const char* start : starts_) prefetch<kSecondLevel>(start, done_, 1);
    done_ += pace_;
  }

 private:
  const char* starts_[kRowGroup];
  Index pace_;
  Index done_ = 0;
};

/// Calls sink(k, folded) for each centre k, where `folded` is the first stage of sum_lanes_of_each
/// for its products with the rows. No lane's sum may overflow. `x` is (n_vectors, kRowGroup), and
/// `centres` is interleaved in groups. `ahead` takes n_vectors steps for each group of centres.
template <class Sink>
GMMFAST_INLINE void row_products(const Vec<float>* x, const Vec<float>* centres, Index n_vectors,
                                 Index n_centres, UpcomingGroup ahead, const Sink& sink) {
  const auto sweep = [&](Index first, auto width) __attribute__((always_inline)) {
    constexpr int kWidth = decltype(width)::value;
    Vec<float> sums[kWidth][kRowGroup] = {};
    for (Index j = 0; j < n_vectors; ++j, centres += kCentreGroup) {
      ahead.step();
      Vec<float> words[kWidth];
      GMMFAST_UNROLL
      for (int k = 0; k < kWidth; ++k) words[k] = centres[k];
      GMMFAST_UNROLL
      for (int i = 0; i < kRowGroup; ++i) {
        const Vec<float> row = in_register(x[j * kRowGroup + i]);
        GMMFAST_UNROLL
        for (int k = 0; k < kWidth; ++k) sums[k][i] = add_short_products(sums[k][i], row, words[k]);
      }
    }
    GMMFAST_UNROLL
    for (int k = 0; k < kWidth; ++k) {
      Vec<float> values[kRowGroup];
      GMMFAST_UNROLL
      for (int i = 0; i < kRowGroup; ++i) values[i] = from_integer_sums(sums[k][i]);
      sink(first + k, sum_lanes_of_each<float, kRowGroup>(values));
    }
  };
  Index first = 0;
  for (; first + kCentreGroup <= n_centres; first += kCentreGroup)
    sweep(first, std::integral_constant<int, kCentreGroup>{});
  with_constant<kCentreGroup - 1>(
      n_centres - first, [&](auto width) __attribute__((always_inline)) { sweep(first, width); });
}

}  // namespace gmmfast
