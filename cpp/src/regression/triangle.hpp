// The R of a QR factorisation, built a slab of rows at a time.
#pragma once

#include <functional>
#include <vector>

#include "blocks.hpp"
#include "kernels/reflections.hpp"

namespace gmmfast {

/// The panels that `reflect_panels` works on stay in the first-level cache at this height.
inline constexpr Index kSlabRows = 120;

constexpr Index panels_for(Index n_columns) { return ceil_div(n_columns, kPanelColumns); }

/// Copies rows, less `origin`, to (panels_for(n_features), range.count) vectors. `origin` is
/// zero-padded to whole vectors.
void pack_panels(const Rows& rows, RowRange range, const double* origin, Lanes* panels);

/// A view of the transpose of a C-ordered matrix.
inline Rows transposed(const double* matrix, Index n_rows, Index n_columns) {
  return {matrix, Precision::float64, n_columns, n_rows, 1, n_columns};
}

/// The Q that goes with a Triangle that has no targets.
class Rotation {
 public:
  /// Writes Q times `coordinates`: one value for each row that was absorbed.
  void apply(std::span<const double> coordinates, double* destination) const;

 private:
  friend class Triangle;

  Index n_rows_ = 0;
  Buffer<Lanes> tails_;                   ///< Each slab's panels in turn.
  Buffer<PanelReflections> reflections_;  ///< (n_slabs, n_panels)
};

/// Targets are further columns that are rotated along, but not made triangular.
class Triangle {
 public:
  Triangle(Index n_features, Index n_targets);

  /// How many threads one triangle of this width keeps busy. No bit depends on their number.
  static Index useful_threads(Index n_features) { return n_features / 96; }

  [[nodiscard]] Index feature_panels() const { return panels_for(n_features_); }

  /// Starts from an upper triangle and its targets, both C-ordered, in place of zeros.
  void assign(const double* factor, const double* projections);

  /// Writes some rows as a slab: the features' panels, then the targets'.
  using Pack = std::function<void(RowRange, Lanes*)>;

  /// Folds in rows, for which `pack` is called in order, by this thread.
  void absorb(RowRange rows, const Pack& pack, const Team& team);
  /// Folds in whole matrices. Leading zeros, as in another triangle, cost next to nothing.
  void absorb(const Rows& features, const Rows& targets, const Team& team);
  /// Folds in the only matrix that this triangle will see.
  Rotation absorb_and_keep(const Rows& features, const Team& team);

  [[nodiscard]] std::vector<double> factor() const { return columns(0, n_features_); }
  [[nodiscard]] std::vector<double> projections() const {
    return columns(feature_panels(), n_targets_);
  }
  /// The summed squares of what was left of a target in the absorbed rows.
  [[nodiscard]] double residual(Index target) const { return residuals_[target]; }

 private:
  struct Slab {
    Lanes* panels;
    PanelReflections* reflections;
    Index n_rows;
    Index start;  ///< The first panel that is not all zeros.
  };

  [[nodiscard]] Index slabs_at_once(const Team& team) const;
  /// Works in `space`, which has room for all the rows if `keep` is set.
  void absorb(RowRange rows, const Pack& pack, Rotation& space, bool keep, const Team& team);
  void absorb(std::span<const Slab> slabs, const Team& team);
  void absorb_group(const Slab& slab, RowRange group);
  [[nodiscard]] std::vector<double> columns(Index first_panel, Index count) const;
  [[nodiscard]] Lanes* at(Index row, Index panel) const {
    return rows_.data() + row * stride_ + panel;
  }

  Index n_features_;
  Index n_targets_;
  Index n_panels_;
  Index stride_;  ///< Odd, so that a column spreads over all the cache's sets.
  Buffer<Lanes> rows_;
  std::vector<double> residuals_;
};

}  // namespace gmmfast
