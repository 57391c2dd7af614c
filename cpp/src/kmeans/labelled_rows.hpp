#pragma once

#include <functional>
#include <memory>

#include "blocks.hpp"
#include "kmeans/centre_bounds.hpp"
#include "kmeans/nearest.hpp"
#include "kmeans/partition.hpp"
#include "kmeans/transfers.hpp"

namespace gmmfast {

/// The general partition: a label for each row.
///
/// Where finding a nearest centre is dear, each row also keeps one number: how far the centres may
/// drift before another could overtake its own (Hamerly's bounds, folded into one). Rows that are
/// safe are not even read. Long rows that are not safe may have CentreBounds to fall back on.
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
  /// Does what NearestCentres::find does.
  using Finder = std::function<void(RowSelection, Label* labels, double* leads)>;

  void record_drift(std::span<const double> centres);
  void update_centre_bounds(std::span<const double> centres, const ClusterSums& sums);
  /// Calls visit(block, transfers) on blocks of all rows, and returns whether any row moved.
  template <class Visit>
  bool transfer_all(ClusterSums& sums, bool in_large_blocks, const Visit& visit);
  /// Writes the rows' nearest centres, and renews their bounds.
  void find_nearest(const Finder& find, RowSelection selection, Label* found);
  void assign_first(const Finder& find, RowRange block, const ClusterSums& sums, double* records);
  void reassign_rows(const Finder& find, RowSelection selection, Transfers& transfers);
  void reassign_unsafe(const Finder& find, RowRange block, Transfers& transfers);
  /// The same, visiting rows of nearby clusters together, so that each sees only nearby centres.
  void reassign_by_neighbourhood(const NearestCentres& nearest, RowRange block,
                                 Transfers& transfers);
  /// Writes the rows whose label may have changed, and returns how many.
  Index list_unsafe(RowRange range, Index* unsafe) const;
  void move_rows(RowSelection selection, const Label* found, Transfers& transfers);
  [[nodiscard]] double weight(Index row) const { return rows_->weight(row) * per_weight_unit_; }

  const Dataset* rows_;
  Index n_clusters_;
  Label* labels_;
  Team team_;
  Blocks blocks_;
  double per_weight_unit_;
  Index n_passes_ = 0;

  Neighbourhoods neighbourhoods_;
  std::unique_ptr<CentreBounds> centre_bounds_;
  bool bounded_;
  std::vector<double> last_centres_;
  double per_unit_ = 1;        ///< Scales lengths into float's range.
  std::vector<double> drift_;  ///< By how much a row's lead may have shrunk so far, by cluster.
  std::vector<float> drift_rounded_up_;
  Buffer<float> safe_until_;  ///< For each row: its label stands while its cluster's drift is less.
};

}  // namespace gmmfast
