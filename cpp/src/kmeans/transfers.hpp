// Bringing the cluster sums up to date with rows that change cluster.
#pragma once

#include <span>
#include <vector>

#include "blocks.hpp"
#include "kmeans/cluster_sums.hpp"

namespace gmmfast {

/// The changes in one block of rows. They go at once into partial sums of the block's own. Where
/// those would be too large to clear and merge in every pass, they are listed instead.
class Transfers {
 public:
  static bool listing_pays(const Rows& rows, Index n_clusters) {
    // Each listed row is read again, which only long rows do at the memory's full speed.
    return rows.n_features >= 128 && rows.n_samples < 128 * n_clusters && n_clusters >= 32;
  }

  /// Lists the changes if `records` is null.
  Transfers(const Dataset& rows, const ClusterSums& sums, Index first_row,
            double* records = nullptr)
      : rows_(&rows),
        sums_(&sums),
        per_weight_unit_(1 / rows.weight_unit),
        first_row_(first_row),
        records_(records) {}

  /// Rows must come in order. Those of weight zero are ignored.
  GMMFAST_INLINE void add(Index row, Label from, Label to) {
    const double weight = rows_->weight(row) * per_weight_unit_;
    if (!(weight > 0)) return;
    any_ = true;
    if (records_ == nullptr) {
      listed_.push_back({static_cast<std::int32_t>(row - first_row_), from});
      return;
    }
    sums_->transfer_row(*rows_, row, weight, from, -1, records_);
    sums_->transfer_row(*rows_, row, weight, to, 1, records_);
  }

  [[nodiscard]] bool any() const { return any_; }

  /// Applies the lists of consecutive blocks, whose rows now have these labels.
  static void apply(std::span<const Transfers> blocks, const Label* labels, ClusterSums& sums,
                    const Team& team);

 private:
  struct Departure {
    std::int32_t offset;
    Label from;
  };

  const Dataset* rows_;
  const ClusterSums* sums_;
  double per_weight_unit_;
  Index first_row_;
  double* records_;
  bool any_ = false;
  std::vector<Departure> listed_;
};

}  // namespace gmmfast
