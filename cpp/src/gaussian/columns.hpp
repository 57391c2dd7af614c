#pragma once

#include <mutex>
#include <vector>

#include "gaussian/source.hpp"

namespace gmmfast {

/// What the data as a whole say about each column: the yardstick for calling a component collapsed.
///
/// Healthy fits need almost none of it, so each fact is worked out when first asked for. Any thread
/// may ask.
class Columns {
 public:
  explicit Columns(const Source& source);

  /// Whether `variance` is at most `share` of the squared spacing of column j's distinct values.
  /// It is, for a constant column.
  [[nodiscard]] bool is_within_spacing(Index j, double variance, double share,
                                       const Team& team) const {
    return variance <= share * spacing_bounds_[j] * spacing_bounds_[j] &&
           variance <= share * squared_spacing(j, team);
  }
  /// Infinite for a constant column.
  [[nodiscard]] double squared_spacing(Index j, const Team& team) const;

  /// Each column's variance over all rows; exactly zero if it is constant.
  [[nodiscard]] const std::vector<double>& variances(const Team& team) const;

  /// Whether column j is, to within rounding, a linear function of the columns before it.
  [[nodiscard]] bool is_dependent(Index j, const Team& team) const;

  /// The variance that every component gets along a constant or dependent column.
  [[nodiscard]] double token_variance(Index j, const Team& team) const;

 private:
  const Source* source_;
  std::vector<double> spacing_bounds_;  ///< From a few rows; at least the true spacings.
  mutable std::recursive_mutex mutex_;
  mutable std::vector<double> squared_spacings_;  ///< Negative until known.
  mutable std::vector<double> variances_;
  mutable std::vector<char> dependent_;
};

/// Below this thinness (see `factorise`) a covariance does not survive rounding to the precision.
inline double least_thinness(Precision precision) {
  return precision == Precision::float32 ? 1e-6 : 1e-11;
}

/// Marks the columns of a (size, size) covariance whose variance, given the unmarked columns
/// before them, is at most `thinness` of the whole. Those marked in `skipped` stay marked.
std::vector<char> thin_columns(std::vector<double> covariance, Index size, double thinness,
                               std::vector<char> skipped = {});

}  // namespace gmmfast
