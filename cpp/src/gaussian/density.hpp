// A mixture's parameters, prepared for the E-step kernels in one precision.
#pragma once

#include "gmmfast/mixture.hpp"
#include "kernels/tile.hpp"
#include "team.hpp"

namespace gmmfast {

/// About how many cycles one row's E-step takes. Only the cutting of work depends on it.
double e_step_cycles(const MixtureShape& shape, Precision precision);

/// Computes log2(weight_k * N(x | k)) for every row and component.
///
/// While all means lie within a few standard deviations of their centroid, tiles are packed about
/// that centroid and each mean folds into a constant. Farther out, that would cancel digits, so
/// tiles hold the rows as they are and each mean is subtracted first. So it is too for wide rows
/// and few diagonal components, where packing would cost more than folding saves.
template <class T>
class Density {
 public:
  struct Options {
    bool subtract_first = false;  ///< Whatever the distances.

    bool in_columns = false;     ///< Use Tile::columns(), whatever the shape.
    bool exponent_only = false;  ///< Leave out the weights and normalising constants.
  };

  Density(const MixtureView& mixture, Options options, const Team& team);

  [[nodiscard]] Origin<T> origin() const { return {origin_, in_place_}; }

  /// Writes (n_strips, n_components) terms.
  void log2_terms(Tile<T>& tile, Column<T>* terms) const;

 private:
  void choose_origin(const MixtureView& mixture, bool subtract_first, const Team& team);
  void whiten_each(const Column<T>* x, Index n_strips, Column<T>* terms) const;
  void whiten_once(Tile<T>& tile, Column<T>* terms) const;
  void scale_features(Tile<T>& tile, Column<T>* terms) const;

  MixtureShape shape_;
  bool along_features_;
  bool in_place_;  ///< Whether tiles need not be copied, which takes a zero origin.
  Index stride_;   ///< Between components in the tables below.
  bool folded_ = true;
  Buffer<T> storage_;
  T* origin_;     ///< (n_features,)
  T* constants_;  ///< (n_components,) the term at the mean.
  T* centres_;    ///< (n_components, n_features) means less the origin, rounded to T.
  T* offsets_;    ///< (n_components, n_features) b in y = Uᵀx + b.
  T* factors_;    ///< Packed triangles, or (n_components, n_features) scales.
};

}  // namespace gmmfast
