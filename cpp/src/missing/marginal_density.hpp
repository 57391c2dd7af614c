#pragma once

#include <span>

#include "gmmfast/mixture.hpp"
#include "kernels/strip.hpp"
#include "team.hpp"

namespace gmmfast {

/// A mixture's parameters for CompletedStrip, with one vector for each group of components.
class MarginalDensity {
 public:
  /// A value for each component of a group.
  using Lanes = Vec<double>;

  MarginalDensity(const MixtureView& mixture, const Team& team);

  /// About how many cycles one row takes.
  [[nodiscard]] double cycles_per_row() const;
  [[nodiscard]] Index n_groups() const { return n_groups_; }
  /// Turns (n_components, n_features) values into (n_groups, n_features) vectors.
  void pack(std::span<const double> values, Buffer<Lanes>& packed) const;
  [[nodiscard]] const Lanes* means(Index group) const {
    return means_.data() + group * shape_.n_features;
  }

 private:
  friend class CompletedStrip;

  MixtureShape shape_;
  Index n_groups_;
  Index factor_size_;
  Buffer<Lanes> means_;
  Buffer<Lanes> log2_weights_;
  Buffer<Lanes> log2_peaks_;  ///< Of the weighted densities.
  Buffer<Lanes> factors_;     ///< U's columns down to the diagonal; or only the diagonal.
  Buffer<Lanes> precisions_;  ///< Whole matrices; unused for diagonal covariances.
};

}  // namespace gmmfast
