// How Lloyd's algorithm sees its data: as rows divided among the clusters. Only the partition
// knows where the rows are, and what is remembered about each.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kmeans/cluster_sums.hpp"

namespace gmmfast {

struct FarRow {
  double squared_distance;
  Index row;
  Index cluster;
};

/// Keeps the `count` farthest of `rows`, farthest first; the earliest row wins a tie.
inline void keep_farthest(std::vector<FarRow>& rows, Index count) {
  const auto end = rows.begin() + std::min(count, std::ssize(rows));
  std::ranges::partial_sort(rows, end, [](const FarRow& a, const FarRow& b) {
    return a.squared_distance != b.squared_distance ? a.squared_distance > b.squared_distance
                                                    : a.row < b.row;
  });
  rows.erase(end, rows.end());
}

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

  /// Adds all rows of the marked clusters to `sums`.
  virtual void recount(const std::vector<char>& marked, ClusterSums& sums) const = 0;

  /// Up to `count` rows that are farthest from their own centres, and not on them.
  [[nodiscard]] virtual std::vector<FarRow> farthest(std::span<const double> centres,
                                                     Index count) const = 0;

  /// The rows that a FarRow's index refers to.
  [[nodiscard]] virtual const Dataset& rows() const = 0;
};

}  // namespace gmmfast
