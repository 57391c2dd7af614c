// Squared distances between points with 16-bit integer coordinates. They are exact, and so the same
// on every processor: sums may wrap around, but no result reaches 2^32.
#pragma once

#include <span>

#include "kernels/dot_products.hpp"

namespace gmmfast {

/// Points no longer than kShortLength, with pairs of features along the lanes.
class LatticePoints {
 public:
  static Index bytes_each(Index n_features) {
    return short_vectors_for(n_features) * Index{sizeof(Words)} + Index{sizeof(std::uint32_t)};
  }

  /// Makes room for whole strips. What was held before is lost.
  void reserve(Index count, Index n_features) {
    n_vectors_ = short_vectors_for(n_features);
    const Index n_places = round_up(count, kStripRows<float>);
    coordinates_.reserve(n_places * n_vectors_);
    squared_norms_.reserve(n_places);
    errors_.reserve(n_places);
  }

  [[nodiscard]] Index n_vectors() const { return n_vectors_; }
  Vec<float>* operator[](Index i) const { return coordinates_.data() + i * n_vectors_; }
  [[nodiscard]] std::uint32_t* squared_norms() const { return squared_norms_.data(); }
  /// How far rounding moved each point, where that was asked for.
  [[nodiscard]] float* errors() const { return errors_.data(); }

  /// The coordinates' memory, for prefetching.
  [[nodiscard]] Rows as_rows() const {
    return Rows::contiguous(reinterpret_cast<const float*>(coordinates_.data()), 0,
                            n_vectors_ * kLanes<float>);
  }

 private:
  Index n_vectors_ = 0;
  Buffer<Vec<float>> coordinates_;  ///< Bit patterns.
  Buffer<std::uint32_t> squared_norms_;
  Buffer<float> errors_;
};

/// The same points, with a vector's worth of them along the lanes of each panel.
class LatticePanels {
 public:
  void assign(const LatticePoints& points, Index n_panels) {
    n_words_ = points.n_vectors() * kLanes<float>;
    Vec<float>* out = words_.reserve(n_panels * n_words_);
    std::memcpy(squared_norms_.reserve(n_panels), points.squared_norms(), n_panels * sizeof(Words));
    for (Index first = 0; first < n_panels * kLanes<float>; first += kLanes<float>) {
      for (Index j = 0; j < points.n_vectors(); ++j) {
        Square<float> square;
        GMMFAST_UNROLL
        for (int i = 0; i < kLanes<float>; ++i) square.packet[i] = points[first + i][j];
        transpose(square);
        GMMFAST_UNROLL
        for (const Vec<float> word : square.packet) *out++ = word;
      }
    }
  }

  const Vec<float>* operator[](Index panel) const { return words_.data() + panel * n_words_; }
  [[nodiscard]] Words squared_norms(Index panel) const { return squared_norms_.data()[panel]; }

 private:
  Index n_words_ = 0;
  Buffer<Vec<float>> words_;
  Buffer<Words> squared_norms_;
};

/// How many rows share each load of a panel. It divides a strip.
inline constexpr int kLatticeRows = 6;

/// Calls sink(row, squared distances to `Count` panels from `first` on) for kLatticeRows listed
/// rows. meanwhile() is called for each of the rows' vectors.
template <int Count, class Meanwhile, class Sink>
GMMFAST_INLINE void distances_to_panels(const LatticePoints& rows, const Index* listed,
                                        const LatticePanels& panels, Index first,
                                        const Meanwhile& meanwhile, const Sink& sink) {
  Vec<float> sums[kLatticeRows][Count] = {};
  const float* x[kLatticeRows];
  for (int i = 0; i < kLatticeRows; ++i) x[i] = reinterpret_cast<const float*>(rows[listed[i]]);
  const Index n_words = rows.n_vectors() * kLanes<float>;
  const Vec<float>* words = panels[first];
  for (Index j = 0; j < n_words;) {
    meanwhile();
    GMMFAST_UNROLL
    for (int lane = 0; lane < kLanes<float>; ++lane, ++j) {
      Vec<float> points[Count];
      GMMFAST_UNROLL
      for (int p = 0; p < Count; ++p) points[p] = in_register(words[p * n_words + j]);
      GMMFAST_UNROLL
      for (int i = 0; i < kLatticeRows; ++i) {
        const Vec<float> word = broadcast(x[i][j]);
        GMMFAST_UNROLL
        for (int p = 0; p < Count; ++p) sums[i][p] = add_short_pairs(sums[i][p], points[p], word);
      }
    }
  }
  GMMFAST_UNROLL
  for (int i = 0; i < kLatticeRows; ++i) {
    Words distances[Count];
    GMMFAST_UNROLL
    for (int p = 0; p < Count; ++p) {
      distances[p] = panels.squared_norms(first + p) + rows.squared_norms()[listed[i]] -
                     2 * std::bit_cast<Words>(sums[i][p]);
    }
    sink(listed[i], distances);
  }
}

/// A row and a point, by their positions: row * kPairRow + point.
using LatticePair = std::int32_t;
inline constexpr LatticePair kPairRow = 1 << 16;

constexpr Index row_of(LatticePair pair) { return static_cast<std::uint32_t>(pair) / kPairRow; }
constexpr Index point_of(LatticePair pair) { return static_cast<std::uint32_t>(pair) % kPairRow; }

/// The squared distances within a vector's worth of pairs.
GMMFAST_INLINE Words distances_of_pairs(const LatticePoints& rows, const LatticePoints& points,
                                        const LatticePair* pairs) {
  Words squared_norms;
  GMMFAST_UNROLL
  for (int i = 0; i < kLanes<float>; ++i) {
    squared_norms[i] =
        rows.squared_norms()[row_of(pairs[i])] + points.squared_norms()[point_of(pairs[i])];
  }
  Words products[kLanes<float>];
  pair_products(
      rows.n_vectors(), [&](int i) { return rows[row_of(pairs[i])]; },
      [&](int i) { return points[point_of(pairs[i])]; },
      [](Vec<float> sum, Vec<float> a, Vec<float> b) { return add_short_pairs(sum, a, b); },
      products);
  return squared_norms - 2 * fold_lanes_of_each<kLanes<float>>(products, std::plus<>{});
}

/// A quarter of each squared distance, rounded down. Unlike the whole, it fits a signed integer.
GMMFAST_INLINE Vec<float> quarters_of(Words squared_distances) {
  return from_integer_sums(std::bit_cast<Vec<float>>(squared_distances >> 2U));
}

}  // namespace gmmfast
