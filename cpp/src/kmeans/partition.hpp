// How Lloyd's algorithm sees its data: as rows divided among the clusters. Only the partition
// knows where the rows are, and what is remembered about each.
#pragma once

#include <span>
#include <vector>

#include "kmeans/cluster_sums.hpp"
#include "team.hpp"

namespace gmmfast {

struct FarRow {
  double squared_distance;
  Index row;
  Index cluster;
};

/// Partition::farthest for labelled rows: farthest first, and the earliest row wins a tie.
std::vector<FarRow> farthest_rows(const Dataset& rows, const Label* labels,
                                  std::span<const double> centres, Index count, const Team& team);

/// Rows of weight zero take no part in anything but the labels. Weights reach the sums divided by
/// the data set's weight unit.
class Partition {
 public:
  Partition() = default;
  Partition(const Partition&) = delete;
  Partition& operator=(const Partition&) = delete;
  virtual ~Partition() = default;

  /// Moves every row to its nearest centre, keeping `sums` in step. Returns whether any moved.
  virtual bool reassign(std::span<const double> centres, ClusterSums& sums) = 0;

  /// Fills the sums of the marked clusters, which were reset, from all their rows.
  virtual void recount(const std::vector<char>& marked, ClusterSums& sums) const = 0;

  /// Up to `count` rows that are farthest from their own centres, and not on them.
  [[nodiscard]] virtual std::vector<FarRow> farthest(std::span<const double> centres,
                                                     Index count) const = 0;

  /// The rows, or a sample that has their columns and weight unit.
  [[nodiscard]] virtual const Dataset& rows() const = 0;

  /// The rows that the indices of the latest `farthest` refer to.
  [[nodiscard]] virtual Rows far_rows() const { return rows(); }
};

}  // namespace gmmfast
