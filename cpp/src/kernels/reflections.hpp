// Householder reflections that fold rows into a triangle.
//
// The rows come in panels: one vector's worth of columns, with a vector for each row. Each
// reflection involves one row of the triangle, its head, and all of the new rows, its tail.
#pragma once

#include <cmath>

#include "kernels/simd.hpp"

namespace gmmfast {

using Lanes = Vec<double>;
inline constexpr int kPanelColumns = kLanes<double>;
/// How many panels `reflect_panels` keeps in registers.
inline constexpr int kPanelsAtOnce = 3;

/// I - weight * u uᵀ with u = (head, tail), which takes (first, tail) to (image, 0).
struct Reflection {
  double image;
  double head = 0;
  double weight = 0;

  Reflection(double first, double tail_squares) : image(first) {
    // Squares this small have lost their digits to underflow. Such a tail counts as zero.
    constexpr double kLeastSquares = 1e-290;
    if (tail_squares < kLeastSquares) return;
    image = -std::copysign(std::sqrt(first * first + tail_squares), first);
    head = first - image;
    weight = -1 / (image * head);
  }
};

/// The reflections of one panel's columns. Their tails stay in the panel.
struct PanelReflections {
  Lanes overlaps[kPanelColumns];  ///< [i][j], for j < i, is tail i times tail j.
  double heads[kPanelColumns];
  double weights[kPanelColumns];
};

GMMFAST_INLINE const double* values_of(const Lanes* vectors) {
  return reinterpret_cast<const double*>(vectors);
}

GMMFAST_INLINE double* values_of(Lanes* vectors) { return reinterpret_cast<double*>(vectors); }

/// The sum of term(0) ... term(count - 1), where term(i, sum) adds its share to a partial sum.
template <class Term>
GMMFAST_INLINE Lanes sum_terms(Index count, const Term& term) {
  constexpr int kChains = 4;
  Lanes sums[kChains] = {};
  Index i = 0;
  for (; i + kChains <= count; i += kChains) {
    GMMFAST_UNROLL
    for (int chain = 0; chain < kChains; ++chain) sums[chain] = term(i + chain, sums[chain]);
  }
  for (; i < count; ++i) sums[0] = term(i, sums[0]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Folds a panel's first `n_columns` into the triangle's diagonal block, whose rows are `stride`
/// vectors apart.
inline PanelReflections eliminate_panel(Lanes* panel, Index n_rows, int n_columns, Lanes* block,
                                        Index stride) {
  PanelReflections result{};
  Lanes positions{};
  for (int j = 0; j < kPanelColumns; ++j) positions[j] = j;
  for (int j = 0; j < n_columns; ++j, block += stride) {
    const auto tail = [&](Index i) { return broadcast(values_of(panel + i)[j]); };
    const Lanes products =
        sum_terms(n_rows, [&](Index i, Lanes sum) { return mul_add(tail(i), panel[i], sum); });
    const Reflection reflection(values_of(block)[j], products[j]);
    result.overlaps[j] = products;
    result.heads[j] = reflection.head;
    result.weights[j] = reflection.weight;
    const Lanes here = broadcast<double>(j);
    const Lanes all = (*block * reflection.head + products) * reflection.weight;
    const Lanes amounts = positions > here ? all : Lanes{};
    *block = positions == here ? broadcast(reflection.image) : *block - amounts * reflection.head;
    if (j + 1 == n_columns) break;
    for (Index i = 0; i < n_rows; ++i) panel[i] = mul_subtract_from(tail(i), amounts, panel[i]);
  }
  return result;
}

/// Applies one panel's reflections, or with `Undo` their inverse, to `Width` consecutive panels and
/// to the rows of the triangle above them, which start at `heads`, `stride` vectors apart.
template <int Width, bool Undo = false>
[[gnu::noinline]] void reflect_panels(const PanelReflections& reflections, const Lanes* tails,
                                      Index n_rows, Lanes* heads, Index stride, Lanes* panels) {
  for (int j = 0; j < kPanelColumns; ++j) {
    for (int c = 0; c < Width; ++c) __builtin_prefetch(heads + j * stride + c);
  }
  Lanes amounts[kPanelColumns][Width] = {};
  for (Index i = 0; i < n_rows; ++i) {
    GMMFAST_UNROLL
    for (int j = 0; j < kPanelColumns; ++j) {
      const Lanes tail = broadcast(values_of(tails + i)[j]);
      GMMFAST_UNROLL
      for (int c = 0; c < Width; ++c) {
        amounts[j][c] = mul_add(tail, panels[c * n_rows + i], amounts[j][c]);
      }
    }
  }
  // Those products ignore that each reflection sees the rows as the ones before it left them.
  GMMFAST_UNROLL
  for (int turn = 0; turn < kPanelColumns; ++turn) {
    const int j = Undo ? kPanelColumns - 1 - turn : turn;
    const Lanes head = broadcast(reflections.heads[j]);
    GMMFAST_UNROLL
    for (int c = 0; c < Width; ++c) {
      Lanes& row = heads[j * stride + c];
      amounts[j][c] = mul_add(head, row, amounts[j][c]) * reflections.weights[j];
      row = mul_subtract_from(head, amounts[j][c], row);
    }
    GMMFAST_UNROLL
    for (int later_turn = turn + 1; later_turn < kPanelColumns; ++later_turn) {
      const int later = Undo ? kPanelColumns - 1 - later_turn : later_turn;
      const Lanes overlap =
          broadcast(values_of(reflections.overlaps + std::max(j, later))[std::min(j, later)]);
      GMMFAST_UNROLL
      for (int c = 0; c < Width; ++c) {
        amounts[later][c] = mul_subtract_from(overlap, amounts[j][c], amounts[later][c]);
      }
    }
  }
  for (Index i = 0; i < n_rows; ++i) {
    Lanes row[Width];
    GMMFAST_UNROLL
    for (int c = 0; c < Width; ++c) row[c] = panels[c * n_rows + i];
    GMMFAST_UNROLL
    for (int j = 0; j < kPanelColumns; ++j) {
      const Lanes tail = broadcast(values_of(tails + i)[j]);
      GMMFAST_UNROLL
      for (int c = 0; c < Width; ++c) row[c] = mul_subtract_from(tail, amounts[j][c], row[c]);
    }
    GMMFAST_UNROLL
    for (int c = 0; c < Width; ++c) panels[c * n_rows + i] = row[c];
  }
}

}  // namespace gmmfast
