#pragma once

#include "blocks.hpp"
#include "kmeans/partition.hpp"
#include "kmeans/sorted_rows.hpp"

namespace gmmfast {

/// The partition of sorted one-column data, where each cluster is a run of rows.
///
/// An iteration finds the runs' ends by bisection and sums only the rows that an end passed over.
/// Those sums are about each cluster's anchor: differences of global prefix sums would be no
/// faster, and would lose a tight cluster that lies far from the others.
class Intervals final : public Partition {
 public:
  Intervals(const Dataset& unsorted, const SortedRows& sorted, Index n_clusters, const Team& team);

  bool reassign(std::span<const double> centres, ClusterSums& sums) override;
  void recount(const std::vector<char>& marked, ClusterSums& sums) const override;
  [[nodiscard]] std::vector<FarRow> farthest(std::span<const double> centres,
                                             Index count) const override;
  [[nodiscard]] const Dataset& rows() const override { return *unsorted_; }

 private:
  /// The first row, from `start` on, that prefers centre `upper` to the lower centre `lower`.
  [[nodiscard]] Index boundary(std::span<const double> centres, Index lower, Index upper,
                               Index start) const;
  /// Adds (sign 1) or removes (sign -1) the rows from `first` up to `end`. Returns whether any.
  bool transfer(Index k, Index first, Index end, double sign, ClusterSums& sums) const;

  const Dataset* unsorted_;
  Team team_;
  const Dataset* rows_;
  const double* values_;
  std::vector<Index> ascending_;  ///< The clusters, by their centres.
  std::vector<RowRange> runs_;
};

}  // namespace gmmfast
