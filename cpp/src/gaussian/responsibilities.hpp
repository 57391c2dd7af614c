// The first half of the fused pass: a tile's weighted responsibilities, from any Assignment.
#pragma once

#include <numbers>
#include <optional>

#include "blocks.hpp"
#include "gaussian/density.hpp"
#include "gaussian/moment_pass.hpp"
#include "kernels/log_sum_exp.hpp"

namespace gmmfast {

template <class T>
class Responsibilities {
 public:
  /// `in_columns` says that the moments will need Tile::columns() in any case.
  Responsibilities(const Dataset& rows, const MomentRequest& request, bool in_columns,
                   const Team& team)
      : rows_(&rows), assignment_(&request.assignment) {
    if (const auto* mixture = std::get_if<MixtureView>(assignment_)) {
      density_.emplace(
          *mixture,
          typename Density<T>::Options{.subtract_first = request.careful, .in_columns = in_columns},
          team);
      origin_ = density_->origin();
    } else {
      const Index padded = round_up(rows.n_features, kLanes<T>);
      T* zeros = zeros_.reserve(padded);
      std::fill_n(zeros, padded, T{0});
      origin_ = {zeros};
    }
  }

  [[nodiscard]] Origin<T> origin() const { return origin_; }

  /// Fills `tile` for the rows in `range`, packed in `x`. Returns their log-likelihood, if there
  /// is one. Both are in the data set's weight unit.
  double fill(RowRange range, Tile<T>& x, const TileShares<T>& tile) const {
    if (density_) return expect(*density_, range, x, tile);
    std::fill_n(tile.shares, tile.n_strips * tile.n_components, Column<T>{});
    for (Index strip = 0; strip < tile.n_strips; ++strip) {
      const Index first = range.first + strip * kStripRows<T>;
      pack_weights(*rows_, first, range.end(), 1 / rows_->weight_unit, tile.scales[strip]);
      copy_given({first, std::min(kStripRows<T>, range.end() - first)}, tile.n_components,
                 tile.shares + strip * tile.n_components);
    }
    return 0;
  }

 private:
  double expect(const Density<T>& density, RowRange range, Tile<T>& x,
                const TileShares<T>& tile) const {
    const Index n_components = tile.n_components;
    density.log2_terms(x, tile.shares);
    Log2Sum<T> log2_likelihood(n_components);
    for (Index strip = 0; strip < tile.n_strips; ++strip) {
      const Index first = range.first + strip * kStripRows<T>;
      Column<T>& scales = tile.scales[strip];
      Column<T> peak;
      Column<T> total;
      exponentiate(tile.shares + strip * n_components, n_components, peak, total);
      if (rows_->weights == nullptr && first + kStripRows<T> <= range.end()) {
        log2_likelihood.add(peak, total);
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v) scales[v] = T{1} / total[v];
      } else {
        pack_weights(*rows_, first, range.end(), 1 / rows_->weight_unit, scales);
        log2_likelihood.add(peak, total, scales);
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v) scales[v] /= total[v];
      }
    }
    return log2_likelihood.result() * std::numbers::ln2;
  }

  void copy_given(RowRange strip, Index n_components, Column<T>* shares) const {
    if (const auto* labels = std::get_if<const Label*>(assignment_)) {
      for (Index i = 0; i < strip.count; ++i) shares[(*labels)[strip.first + i]].values()[i] = 1;
    } else if (const auto* matrix = std::get_if<Rows>(assignment_)) {
      for (Index i = 0; i < strip.count; ++i) {
        for (Index k = 0; k < n_components; ++k) {
          shares[k].values()[i] = static_cast<T>(matrix->at(strip.first + i, k));
        }
      }
    } else if (const auto* random = std::get_if<Random>(assignment_)) {
      for (Index i = 0; i < strip.count; ++i) {
        Random draws = random->fork(strip.first + i);
        T total = 0;
        for (Index k = 0; k < n_components; ++k) {
          total += shares[k].values()[i] = static_cast<T>(1 - draws.uniform());
        }
        for (Index k = 0; k < n_components; ++k) shares[k].values()[i] /= total;
      }
    } else {
      std::fill_n(shares[0].values(), kStripRows<T>, T{1});
    }
  }

  const Dataset* rows_;
  const Assignment* assignment_;
  std::optional<Density<T>> density_;
  Buffer<T> zeros_;
  Origin<T> origin_;
};

}  // namespace gmmfast
