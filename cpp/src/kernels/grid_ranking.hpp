// Ranking scores at two minima each, where Ranking takes five operations and a store.
//
// The scores form a grid, with a line for each panel and one for each position in a panel. The
// lowest score lies where the two lowest lines cross, and every other lies on some other line.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "kernels/dot_products.hpp"
#include "kernels/screening.hpp"

namespace gmmfast {

/// `Score` is float or std::int32_t.
template <class Score>
class GridRanking {
 public:
  /// For `count` multiples of `unit`. It uses memory that this thread's next GridRanking reuses.
  GridRanking(Index count, float unit) : count_(count), unit_(unit) {
    thread_local Buffer<Line> buffer;
    positions_ = buffer.reserve(kPanelWidth + ceil_div(count, kPanelWidth));
    panels_ = positions_ + kPanelWidth;
    std::fill_n(positions_, kPanelWidth, Line{{highest(), highest(), highest()}});
  }

  /// The bit patterns of the scores from `first` on.
  template <int Width>
  GMMFAST_INLINE void offer(Index first, const Vec<float> (&scores)[Width][kStripVectors]) const {
    Line* panel = panels_ + static_cast<std::size_t>(first) / kPanelWidth;
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      Scores lowest = highest();
      GMMFAST_UNROLL
      for (int i = 0; i < Width; ++i) {
        const auto score = std::bit_cast<Scores>(scores[i][v]);
        lowest = i == 0 ? score : lower(lowest, score);
        positions_[i].lowest[v] = lower(positions_[i].lowest[v], score);
      }
      panel->lowest[v] = lowest;
    }
  }

  /// Writes the two lowest scores. If they are equal, the leader may be any centre.
  void write(Screening<float>& result) const {
    const Podium by_panel = rank(panels_, ceil_div(count_, kPanelWidth));
    const Podium by_position = rank(positions_, kPanelWidth);
    for (int v = 0; v < kStripVectors; ++v) {
      result.best[v] = scaled(by_panel.best[v], unit_);
      result.second[v] = scaled(lower(by_panel.second[v], by_position.second[v]), unit_);
      const Places leader = lower(by_panel.leader[v] * kPanelWidth + by_position.leader[v],
                                  Places{} + static_cast<std::int32_t>(count_ - 1));
      Places centres;
      for (int i = 0; i < kLanes<float>; ++i) centres[i] = result.listed[leader[i]];
      result.leader[v] = scaled(centres, 1);
    }
  }

  /// Writes a lower bound on each score of the vectors that have unsettled rows.
  void write_bounds(const Screening<float>& result, Column<float>* bounds) const {
    for (int v = 0; v < kStripVectors; ++v) {
      if (result.unsettled(v) == 0) continue;
      for (Index i = 0; i < count_; ++i) {
        const Scores panel = panels_[i / kPanelWidth].lowest[v];
        const Scores position = positions_[i % kPanelWidth].lowest[v];
        bounds[i][v] = scaled(higher(panel, position), unit_);
      }
    }
  }

  /// Calls visit(position) for every score of vector v that is not above the limit in some lane,
  /// and for the others in its panel. The scores must be floats, with a unit of 1.
  template <class Visit>
  GMMFAST_INLINE void for_each_near(int v, Vec<float> limit, const Visit& visit) const {
    const Index count = count_;
    const Line* panel = panels_;
    thread_local Buffer<Index> buffer;
    Index* firsts = buffer.reserve(ceil_div(count, kPanelWidth));
    Index n_near = 0;
    for (Index first = 0; first < count; first += kPanelWidth, ++panel) {
      firsts[n_near] = first;
      n_near += static_cast<Index>(lanes_not_above(panel->lowest[v], limit) != 0);
    }
    for (const Index first : std::span(firsts, n_near)) {
      for (Index i = first; i < std::min(first + kPanelWidth, count); ++i) visit(i);
    }
  }

 private:
  using Places = IntVec<float>;
  using Scores = std::conditional_t<std::is_same_v<Score, float>, Vec<float>, IntVec<float>>;

  struct Line {
    Scores lowest[kStripVectors];
  };

  struct Podium {
    Places leader[kStripVectors];
    Scores best[kStripVectors];
    Scores second[kStripVectors];
  };

  GMMFAST_INLINE static Scores highest() { return Scores{} + std::numeric_limits<Score>::max(); }
  template <class V>
  GMMFAST_INLINE static V lower(V a, V b) {
    return a < b ? a : b;
  }
  GMMFAST_INLINE static Scores higher(Scores a, Scores b) { return a < b ? b : a; }
  template <class V>
  GMMFAST_INLINE static Vec<float> scaled(V scores, float unit) {
    return __builtin_convertvector(scores, Vec<float>) * unit;
  }

  GMMFAST_INLINE static Podium rank(const Line* lines, Index count) {
    Podium podium;
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      podium.leader[v] = Places{};
      podium.best[v] = lines->lowest[v];
      podium.second[v] = highest();
    }
    Places index = Places{} + 1;
    for (Index i = 1; i < count; ++i, index += 1) {
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v) {
        const Scores score = lines[i].lowest[v];
        podium.leader[v] = score < podium.best[v] ? index : podium.leader[v];
        podium.second[v] = lower(podium.second[v], higher(podium.best[v], score));
        podium.best[v] = lower(podium.best[v], score);
      }
    }
    return podium;
  }

  Index count_;
  float unit_;
  Line* positions_;
  Line* panels_;
};

}  // namespace gmmfast
