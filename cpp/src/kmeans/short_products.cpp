#include "kmeans/short_products.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace gmmfast {
namespace {

/// Shorter vectors count as this long, which keeps the product of two scales normal.
constexpr float kShortest = 1e-10F;

}  // namespace

bool ShortProducts::pay(Index n_centres, Index n_features, float longest) {
  constexpr Index kLeastFeatures = 6;
  constexpr Index kMostFeatures = 4096;  // The error grows with their square root.
  constexpr float kLongest = 1e15F;
  return has_integer_products() && n_centres >= kLeastCentres && n_features >= kLeastFeatures &&
         n_features <= kMostFeatures && longest > kShortest && longest < kLongest;
}

ShortProducts::ShortProducts(std::span<const float> float_panels, Index n_features, float longest)
    : n_features_(n_features), n_words_(ceil_div(n_features, 2)), longest_(longest) {
  const Index n_places = std::ssize(float_panels) / n_features;
  panels_.resize(n_places * n_words_);
  const float scale = kShortLength / (2 * longest);
  for (Index first = 0; first < n_places; first += kPanelWidth) {
    for (Index word = 0; word < n_words_; ++word) {
      const float* low = &float_panels[panel_position(first, 2 * word, n_features)];
      float* out = &panels_[panel_position(first, word, n_words_)];
      const bool has_high = 2 * word + 1 < n_features;
      for (Index i = 0; i < kPanelWidth; ++i)
        out[i] = to_short_pairs<std::uint32_t>(low[i], has_high ? low[kPanelWidth + i] : 0, scale);
    }
  }
}

ShortProducts::Grid ShortProducts::rank(const Column<float>* x, const Column<float>& squared_norms,
                                        const float* constants, UpcomingRows next,
                                        Screening<float>& result) const {
  // At half the longest centre, the constants fill what the products leave of the 32 bits.
  const float farthest = std::sqrt(
      max_of_lanes(lane_max(lane_max(squared_norms[0], squared_norms[1]), squared_norms[2])));
  const float reach = std::max(longest_ / 2, farthest);
  const float unit = reach * (2 * longest_ / (kShortLength * kShortLength));
  thread_local Buffer<Column<float>> buffer;
  Column<float>* words = buffer.reserve(n_words_);
  const Vec<float> scale = broadcast(kShortLength / reach);
  for (Index word = 0; word < n_words_; ++word) {
    // Past the last feature the centres hold zeros, so any value will do.
    const Index high = std::min(2 * word + 1, n_features_ - 1);
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v)
      words[word][v] = to_short_pairs<Words>(x[2 * word][v], x[high][v], scale);
  }

  const Grid ranking(std::ssize(result.listed), unit);
  const Vec<float> per_unit = broadcast(1 / unit);
  panel_products(
      words, n_words_, panels_.data(), result.listed, next,
      [=](Label k, int) { return to_integer_sums(constants[k] * per_unit); },
      [](Vec<float> sum, Vec<float> a, Vec<float> b) { return add_short_products(sum, a, b); },
      [=](Index first, const auto& sums)
          __attribute__((always_inline)) { ranking.offer(first, sums); });
  ranking.write(result);

  // Rounding moves a vector by at most this share of the length that it was scaled by.
  const float share = std::sqrt(static_cast<float>(n_features_)) / (2 * kShortLength);
  for (int v = 0; v < kStripVectors; ++v) {
    // With primes for rounded vectors, |x·c - x'·c'| <= |x - x'| |c| + |x'| |c - c'|.
    constexpr float kSafety = 1.02F;
    const Vec<float> error =
        (reach + lane_sqrt(squared_norms[v])) * (2 * kSafety * share * longest_);
    result.base[v] -= error;
    result.margin[v] += 2 * error;
  }
  return ranking;
}

}  // namespace gmmfast
