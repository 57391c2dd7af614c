#pragma once

#include "blocks.hpp"
#include "kmeans/nearest.hpp"
#include "kmeans/partition.hpp"

namespace gmmfast {

/// The general partition: a label for each row.
///
/// Where finding a nearest centre is dear, each row also keeps one number: how far the centres may
/// drift before another could overtake its own (Hamerly's bounds, folded into one). Rows that are
/// safe are not even read.
class LabelledRows final : public Partition {
 public:
  /// Works in `labels`, which holds the assignment after each `reassign`.
  LabelledRows(const Dataset& rows, Index n_clusters, Label* labels, const Team& team);

  bool reassign(std::span<const double> centres, ClusterSums& sums) override;
  void recount(const std::vector<char>& marked, ClusterSums& sums) const override;
  [[nodiscard]] std::vector<FarRow> farthest(std::span<const double> centres,
                                             Index count) const override;
  [[nodiscard]] const Dataset& rows() const override { return *rows_; }

 private:
  void record_drift(std::span<const double> centres);
  /// Writes the rows' nearest centres, and renews their bounds.
  void find_nearest(const NearestCentres& nearest, RowSelection selection, Label* found,
                    Hints hints = {});
  void assign_first(const NearestCentres& nearest, RowRange block, const ClusterSums& sums,
                    double* records);
  /// Returns how many rows of positive weight moved.
  Index reassign_rows(const NearestCentres& nearest, RowSelection selection,
                      const ClusterSums& sums, double* records);
  Index reassign_unsafe(const NearestCentres& nearest, RowRange block, const ClusterSums& sums,
                        double* records);
  /// The same, visiting rows of nearby clusters together, so that each sees only nearby centres.
  Index reassign_by_neighbourhood(const NearestCentres& nearest, RowRange block,
                                  const ClusterSums& sums, double* records);
  /// Writes the rows whose label may have changed, and returns how many.
  Index list_unsafe(RowRange range, Index* unsafe) const;
  Index move_rows(RowSelection selection, const Label* found, const ClusterSums& sums,
                  double* records);
  [[nodiscard]] double weight(Index row) const { return rows_->weight(row) * per_weight_unit_; }

  const Dataset* rows_;
  Index n_clusters_;
  Label* labels_;
  Team team_;
  Blocks blocks_;
  double per_weight_unit_;
  bool assigned_ = false;

  Neighbourhoods neighbourhoods_;
  bool bounded_;
  std::vector<double> last_centres_;
  double per_unit_ = 1;        ///< Scales lengths into float's range.
  std::vector<double> drift_;  ///< By how much a row's lead may have shrunk so far, by cluster.
  std::vector<float> drift_rounded_up_;
  Buffer<float> safe_until_;  ///< For each row: its label stands while its cluster's drift is less.
};

}  // namespace gmmfast
