#pragma once

#include "blocks.hpp"
#include "kmeans/cluster_sums.hpp"

namespace gmmfast {

/// The blocks in which rows are assigned and summed.
Blocks blocks_for_sums(const Rows& rows, Index n_clusters);

/// Sums a block's rows by cluster. Where all rows enter, this is faster than
/// ClusterSums::transfer_row: its sums are whole vectors, added across their lanes only at the end.
/// A thread can have one at a time.
class ClusterTally {
 public:
  ClusterTally(const Dataset& rows, const ClusterSums& sums);

  /// Enters consecutive rows, given their labels.
  void add(RowRange range, const Label* labels);
  /// Adds the totals to `records`, which are laid out like ClusterSums'.
  void write(double* records) const;

 private:
  /// A cluster's vectors: these, then for each vector of features the anchor and the deviations.
  enum Slot : std::uint8_t { kRowsAndWeight, kSquares, kFeatures };

  template <bool Weighted, class Stored>
  void add_rows(const Stored* data, RowRange range, const Label* labels);

  const Dataset* rows_;
  const ClusterSums* sums_;
  Index n_vectors_;
  Index stride_;
  Vec<double>* slots_;
};

}  // namespace gmmfast
