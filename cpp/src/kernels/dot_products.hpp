// Dot products between rows and many centres, in float32 or in integers.
#pragma once

#include <bit>
#include <span>

#include "kernels/integer_products.hpp"
#include "kernels/strip.hpp"
#include "kernels/whiten.hpp"

namespace gmmfast {

/// Where word j of centre k goes: centres are interleaved in panels.
template <int Width = kPanelWidth>
constexpr Index panel_position(Index k, Index j, Index n_words) {
  const auto in_panel = static_cast<Index>(static_cast<std::size_t>(k) % Width);
  return (k - in_panel) * n_words + j * Width + in_panel;
}

/// Calls sink(first, sums) for each panel of listed centres. sums[i][v], for k = listed[first + i],
/// begins as start(k, v) and takes in each of the strip's and the centre's words by
/// sum = accumulate(sum, strip's, centre's). The rows in `next` are fetched meanwhile.
template <class Start, class Accumulate, class Sink>
GMMFAST_INLINE void panel_products(const Column<float>* x, Index n_words, const float* centres,
                                   std::span<const Label> listed, UpcomingRows next,
                                   const Start& start, const Accumulate& accumulate,
                                   const Sink& sink) {
  const Index n_centres = std::ssize(listed);
  next.catch_up(ceil_div(n_centres, kPanelWidth) * n_words);
  const auto panel = [&](Index first, auto width) __attribute__((always_inline)) {
    constexpr int kWidth = decltype(width)::value;
    Vec<float> sums[kWidth][kStripVectors];
    const float* words[kWidth];
    GMMFAST_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v) sums[i][v] = start(listed[first + i], v);
      words[i] = centres + panel_position(listed[first + i], 0, n_words);
    }
    for (Index j = 0; j < n_words; ++j) {
      if (next.any()) next.step();
      const Vec<float> values[] = {x[j][0], x[j][1], x[j][2]};
      GMMFAST_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        const Vec<float> word = broadcast(words[i][j * kPanelWidth]);
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v)
          sums[i][v] = accumulate(sums[i][v], values[v], word);
      }
    }
    sink(first, sums);
  };
  Index first = 0;
  for (; first + kPanelWidth <= n_centres; first += kPanelWidth) {
    panel(first, std::integral_constant<int, kPanelWidth>{});
  }
  with_constant<kPanelWidth - 1>(
      n_centres - first, [&](auto width) __attribute__((always_inline)) { panel(first, width); });
}

/// The same, from starts[k], with a call of sink(i, k, v, sum) for each centre k = listed[i].
template <class Accumulate, class Sink>
GMMFAST_INLINE void dot_products(const Column<float>* x, Index n_words, const float* centres,
                                 const float* starts, std::span<const Label> listed,
                                 UpcomingRows next, const Accumulate& accumulate,
                                 const Sink& sink) {
  panel_products(
      x, n_words, centres, listed, next, [=](Label k, int) { return broadcast(starts[k]); },
      accumulate,
      [&]<int Width>(Index first, const Vec<float>(&sums)[Width][kStripVectors])
          __attribute__((always_inline)) {
            GMMFAST_UNROLL
            for (int i = 0; i < Width; ++i) {
              const Label k = listed[first + i];
              GMMFAST_UNROLL
              for (int v = 0; v < kStripVectors; ++v) sink(first + i, k, v, sums[i][v]);
            }
          });
}

/// For each i up to a vector's worth, sums[i] takes in the vectors at first(i) and second(i) by
/// sum = accumulate(sum, first's, second's). Its lanes are still to be added up.
template <class First, class Second, class Accumulate, class Sum>
GMMFAST_INLINE void pair_products(Index n_vectors, const First& first, const Second& second,
                                  const Accumulate& accumulate, Sum* sums) {
  constexpr int kGroup = 4;
  GMMFAST_UNROLL
  for (int done = 0; done < kLanes<float>; done += kGroup) {
    const Vec<float>* a[kGroup];
    const Vec<float>* b[kGroup];
    GMMFAST_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      a[i] = first(done + i);
      b[i] = second(done + i);
    }
    Vec<float> group[kGroup] = {};
    for (Index j = 0; j < n_vectors; ++j) {
      GMMFAST_UNROLL
      for (int i = 0; i < kGroup; ++i) group[i] = accumulate(group[i], a[i][j], b[i][j]);
    }
    GMMFAST_UNROLL
    for (int i = 0; i < kGroup; ++i) sums[done + i] = std::bit_cast<Sum>(group[i]);
  }
}

}  // namespace gmmfast
