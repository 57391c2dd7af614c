#include "kmeans/contenders.hpp"

#include <algorithm>
#include <limits>

#include "kernels/lane_lists.hpp"

namespace gmmfast {
namespace {

using Pair = Contenders::Pair;

constexpr int kWidth = kLanes<float>;
constexpr Index kRows = kStripRows<float>;

/// A pair is its centre's position times this, plus its row.
constexpr Pair kPairCentre = 64;
static_assert(kRows <= kPairCentre);

constexpr Index centre_in(Pair pair) { return static_cast<std::uint32_t>(pair) / kPairCentre; }
constexpr Index row_in(Pair pair) { return static_cast<std::uint32_t>(pair) % kPairCentre; }

/// Ranking::offer for one row. The leader is chosen as in a vector, so that nothing branches.
GMMFAST_INLINE void offer(Index row, Label k, float score, Screening<float>& result) {
  float& leader = result.leader.values()[row];
  float& best = result.best.values()[row];
  float& second = result.second.values()[row];
  leader = (broadcast(score) < best ? broadcast(static_cast<float>(k)) : broadcast(leader))[0];
  second = std::min(second, std::max(best, score));
  best = std::min(best, score);
}

}  // namespace

Contenders::Contenders(Index n_centres, Index n_features)
    : n_features_(n_features), n_vectors_(ceil_div(n_features, kWidth)) {
  centres_.reserve(n_centres * n_vectors_);
}

void Contenders::keep_centre(Index k, const Vec<float>* vectors) {
  std::copy_n(vectors, n_vectors_, centres_.data() + k * n_vectors_);
}

std::span<const Pair> Contenders::list(const GridRanking<float>& grid, const Column<float>* scores,
                                       const Screening<float>& result) {
  thread_local Buffer<Pair> buffer;
  Pair* pairs = buffer.reserve(std::ssize(result.listed) * kRows + kWidth);
  Index count = 0;
  for (int v = 0; v < kStripVectors; ++v) {
    const Vec<float> limit = result.best[v] + result.margin[v];
    grid.for_each_near(v, limit, [&](Index i) __attribute__((always_inline)) {
      count += list_lanes<float>(lanes_not_above(scores[i][v], limit),
                                 static_cast<Pair>(i) * kPairCentre + v * kWidth, pairs + count);
    });
  }
  std::fill_n(pairs + count, kWidth, 0);  // `rescore` multiplies whole groups.
  return std::span(pairs, count);
}

void Contenders::rescore(std::span<const Pair> pairs, const Column<float>* x,
                         const Column<float>& squared_norms, const ProductFrame& frame,
                         Column<float>* scores, Screening<float>& result) const {
  for (int v = 0; v < kStripVectors; ++v) {
    // For a start, this bounds only the centres that do not contend.
    result.second[v] = lane_max(result.second[v], result.best[v] + result.margin[v]);
    result.best[v] = broadcast(std::numeric_limits<float>::infinity());
  }
  const Index n_vectors = n_vectors_;
  thread_local Buffer<Vec<float>> buffer;
  Vec<float>* rows = buffer.reserve(kRows * n_vectors);
  strip_to_rows(x, n_features_, rows);

  const Label* listed = result.listed.data();
  const float* constants = frame.constants();
  for (Index done = 0; done < std::ssize(pairs); done += kWidth) {
    const Pair* group = pairs.data() + done;
    Vec<float> sums[kWidth];
    pair_products(
        n_vectors, [=](int i) { return rows + row_in(group[i]) * n_vectors; },
        [&](int i) { return centres_.data() + listed[centre_in(group[i])] * n_vectors; },
        [](Vec<float> sum, Vec<float> a, Vec<float> b) { return mul_add(a, b, sum); }, sums);
    const Vec<float> products = sum_lanes_of_each<float>(sums);
    for (int i = 0; i < std::min<Index>(kWidth, std::ssize(pairs) - done); ++i) {
      const Index row = row_in(group[i]);
      const Index position = centre_in(group[i]);
      const float score = constants[listed[position]] - 2 * products[i];
      scores[position].values()[row] = score;
      offer(row, listed[position], score, result);
    }
  }
  frame.set_bounds(squared_norms, frame.lengths_of(result.leader), {}, result);
}

}  // namespace gmmfast
