// The E-step for rows with missing values.
//
// With precision P and deviation d from a mean, the missing part m of a row has the conditional
// mean -P_mm⁻¹ P_mo d_o and the conditional covariance P_mm⁻¹. The observed part's density is the
// completed row's, divided by the conditional density at its peak. So only the small block P_mm is
// ever factorised, once for each run of rows that miss the same columns.
//
// Components lie along the lanes, in groups, so that no lane is idle where every row has its own
// pattern. The arithmetic is float64 whatever the rows are.
#pragma once

#include <span>
#include <vector>

#include "missing/marginal_density.hpp"

namespace gmmfast {

/// A strip of rows, completed by each component in turn. One of these serves a thread's block.
class CompletedStrip {
 public:
  using Lanes = MarginalDensity::Lanes;
  static constexpr int kRows = kStripRows<double>;

  /// Consecutive rows of the strip that miss the same columns.
  struct Run {
    int first;
    int end;
    std::span<const Index> missing;
    Index factor_offset;
  };

  explicit CompletedStrip(const MarginalDensity& density);

  /// Takes at most kRows rows. A short strip repeats its last row.
  void load(const Rows& rows, RowSelection selection);

  /// (n_components,) log2 of the weight times the density of what was observed. Free to change.
  [[nodiscard]] Column<double>* log2_terms() const { return terms_.data(); }
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] double value(int row, Index j) const { return values_[j * kRows + row]; }
  /// (n_features, kRows) deviations of the completed rows from the group's means.
  [[nodiscard]] Lanes* deviations(Index group) const {
    return deviations_.data() + group * shape_.n_features * kRows;
  }

  /// Column `a` of the covariance of the run's missing values given the others, from its diagonal
  /// down; or only the diagonal entry if the covariances are diagonal. Valid until the next call.
  std::span<const Lanes> conditional_covariance(const Run& run, Index group, Index a);

  /// The reverse of how log2_terms() was laid out: kRows vectors, with zeros in the spare lanes.
  void by_row(const Column<double>* columns, Index group, Lanes* rows) const;

 private:
  void find_runs();
  [[nodiscard]] Lanes* factor_of(const Run& run, Index group) const;
  /// Returns log2 of the weighted density of the observed columns at the mean.
  Lanes factorise(const Run& run, Index group);
  void complete(const Run& run, Index group);
  void subtract_exponents(Index group, Lanes* terms) const;

  const MarginalDensity* density_;
  MixtureShape shape_;
  std::vector<double> values_;  ///< (n_features, kRows)
  std::vector<Index> missing_;  ///< The runs' columns, one list after another.
  std::vector<Run> runs_;
  Buffer<Lanes> deviations_;
  Buffer<Lanes> block_factors_;  ///< For each run and group, P_mm's lower Cholesky factor.
  Buffer<Lanes> solution_;
  Buffer<Column<double>> terms_;
};

}  // namespace gmmfast
