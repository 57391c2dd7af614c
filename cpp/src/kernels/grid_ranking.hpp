// Ranking integer scores at two minima each, where Ranking takes five operations and a store.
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
      const Scores leader = lower(by_panel.leader[v] * kPanelWidth + by_position.leader[v],
                                  Scores{} + static_cast<std::int32_t>(count_ - 1));
      Scores centres;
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

 private:
  using Scores = IntVec<float>;

  struct Line {
    Scores lowest[kStripVectors];
  };

  struct Podium {
    Scores leader[kStripVectors];
    Scores best[kStripVectors];
    Scores second[kStripVectors];
  };

  GMMFAST_INLINE static Scores highest() {
    return Scores{} + std::numeric_limits<std::int32_t>::max();
  }
  GMMFAST_INLINE static Scores lower(Scores a, Scores b) { return a < b ? a : b; }
  GMMFAST_INLINE static Scores higher(Scores a, Scores b) { return a < b ? b : a; }
  GMMFAST_INLINE static Vec<float> scaled(Scores scores, float unit) {
    return __builtin_convertvector(scores, Vec<float>) * unit;
  }

  GMMFAST_INLINE static Podium rank(const Line* lines, Index count) {
    Podium podium;
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      podium.leader[v] = Scores{};
      podium.best[v] = lines->lowest[v];
      podium.second[v] = highest();
    }
    Scores index = Scores{} + 1;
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
