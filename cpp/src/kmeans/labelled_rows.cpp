#include "kmeans/labelled_rows.hpp"

#include <atomic>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "kernels/lane_lists.hpp"
#include "kmeans/cluster_tally.hpp"

namespace gmmfast {
namespace {

/// With fewer rows than this, bounds cost more to keep than they save.
constexpr Index kLeastRowsForBounds = 1000;
/// Relative allowance for the rounding of drifts and leads.
constexpr double kSlack = 0x1p-21;
constexpr double kLargestLead = 1e30;

}  // namespace

LabelledRows::LabelledRows(const Dataset& rows, Index n_clusters, Label* labels, const Team& team)
    : rows_(&rows),
      n_clusters_(n_clusters),
      labels_(labels),
      team_(team),
      blocks_(blocks_for_sums(rows, n_clusters)),
      per_weight_unit_(1 / rows.weight_unit),
      neighbourhoods_(rows, n_clusters),
      bounded_(rows.n_samples >= kLeastRowsForBounds) {
  if (!bounded_) return;
  drift_.resize(n_clusters);
  drift_rounded_up_.resize(n_clusters);
  safe_until_.reserve(rows.n_samples);
}

void LabelledRows::record_drift(std::span<const double> centres) {
  const Index n_features = rows_->n_features;
  const Rows view = Rows::contiguous(centres.data(), n_clusters_, n_features);
  if (n_passes_ > 0) {
    std::vector<double> shifts(n_clusters_);
    double largest = 0;
    double runner_up = 0;
    for (Index k = 0; k < n_clusters_; ++k) {
      shifts[k] = std::sqrt(row_distance(view, k, &last_centres_[k * n_features]));
      runner_up = std::max(runner_up, std::min(largest, shifts[k]));
      largest = std::max(largest, shifts[k]);
    }
    // A lead shrinks by at most the own centre's shift plus the largest of the others'.
    for (Index k = 0; k < n_clusters_; ++k) {
      drift_[k] += (shifts[k] + (shifts[k] == largest ? runner_up : largest)) * per_unit_;
      drift_rounded_up_[k] = static_cast<float>(drift_[k] * (1 + kSlack) + 1 / kLargestLead);
    }
  } else if (const double span = row_distance(view, n_clusters_ - 1, centres.data());
             std::isnormal(span)) {
    per_unit_ = 1 / std::sqrt(span);
  }
  last_centres_.assign(centres.begin(), centres.end());
}

void LabelledRows::update_centre_bounds(std::span<const double> centres, const ClusterSums& sums) {
  // The first pass gives the labels and the inertia that they need.
  if (n_passes_ == 1 && bounded_ && CentreBounds::may_pay(*rows_, n_clusters_)) {
    const double mean_square = sums.inertia(centres) / (rows_->total_weight * per_weight_unit_);
    centre_bounds_ = CentreBounds::make(*rows_, centres, std::sqrt(mean_square), team_);
  }
  if (centre_bounds_ && !centre_bounds_->move_to(centres)) centre_bounds_.reset();
}

bool LabelledRows::reassign(std::span<const double> centres, ClusterSums& sums) {
  if (bounded_) record_drift(centres);
  update_centre_bounds(centres, sums);
  const Index n_covered = centre_bounds_ ? centre_bounds_->n_rows() : 0;
  const Finder by_bounds = [&](RowSelection selection, Label* found, double* leads) {
    centre_bounds_->find(selection, labels_, found, leads);
  };
  std::optional<NearestCentres> nearest;
  if (n_covered < rows_->n_samples) nearest.emplace(centres, *rows_, team_);
  const Finder by_screen = [&](RowSelection selection, Label* found, double* leads) {
    nearest->find(selection, found, leads);
  };
  if (n_passes_++ == 0) {
    blocks_.sum(team_, sums.records(), [&](RowRange block, double* records) {
      assign_first(by_screen, block, sums, records);
    });
    return true;
  }

  const bool local = bounded_ && nearest && nearest->prepare(neighbourhoods_, team_);
  return transfer_all(sums, local, [&](RowRange block, Transfers& transfers) {
    const RowRange covered{block.first, std::clamp<Index>(n_covered - block.first, 0, block.count)};
    const RowRange rest{covered.end(), block.count - covered.count};
    reassign_unsafe(by_bounds, covered, transfers);
    if (local && neighbourhoods_.are_paying()) {
      reassign_by_neighbourhood(*nearest, rest, transfers);
    } else if (bounded_) {
      reassign_unsafe(by_screen, rest, transfers);
    } else {
      rest.in_pieces(NearestCentres::kBatch, [&](RowRange batch) {
        reassign_rows(by_screen, {batch.first, batch.count}, transfers);
      });
    }
  });
}

template <class Visit>
bool LabelledRows::transfer_all(ClusterSums& sums, bool in_large_blocks, const Visit& visit) {
  if (!Transfers::listing_pays(*rows_, n_clusters_)) {
    std::atomic<bool> any = false;
    blocks_.sum(team_, sums.records(), [&](RowRange block, double* records) {
      Transfers transfers(*rows_, sums, block.first, records);
      visit(block, transfers);
      if (transfers.any()) any.store(true, std::memory_order_relaxed);
    });
    return any;
  }
  const Blocks blocks = in_large_blocks
                            ? blocks_
                            : Blocks(rows_->n_samples, nearest_cycles(n_clusters_, *rows_),
                                     kStripRows<float>, 2 * NearestCentres::kBatch);
  std::vector<Transfers> lists;
  lists.reserve(blocks.size());
  for (Index i = 0; i < blocks.size(); ++i) lists.emplace_back(*rows_, sums, blocks.range(i).first);
  team_.for_each_by_stretch(blocks.size(), [&](Index i) { visit(blocks.range(i), lists[i]); });
  Transfers::apply(lists, labels_, sums, team_);
  return std::ranges::any_of(lists, &Transfers::any);
}

Index LabelledRows::list_unsafe(RowRange range, Index* unsafe) const {
  const float* safe_until = safe_until_.data();
  const float* drift = drift_rounded_up_.data();
  const Label* labels = labels_;
  return list_where(
      range.first, range.end(), [=](Index row) { return safe_until[row]; }, std::less_equal<>{},
      [=](Index row) { return drift[labels[row]]; }, unsafe);
}

void LabelledRows::reassign_by_neighbourhood(const NearestCentres& nearest, RowRange block,
                                             Transfers& transfers) {
  constexpr Index kBatch = NearestCentres::kBatch;
  thread_local Buffer<Index> row_buffer;
  thread_local Buffer<std::int32_t> position_buffer;
  thread_local Buffer<Label> label_buffer;
  Index* unsafe = row_buffer.reserve(block.count);
  std::int32_t* positions = position_buffer.reserve(block.count);
  Label* found = label_buffer.reserve(block.count);
  const RowRange all{0, list_unsafe(block, unsafe)};
  neighbourhoods_.group(std::span(unsafe, all.count), labels_, positions);
  Neighbourhoods::Work work;
  const Finder nearby = [&](RowSelection selection, Label* labels, double* leads) {
    nearest.find(selection, labels, leads, {&neighbourhoods_, labels_, &work});
  };
  all.in_pieces(kBatch, [&](RowRange batch) {
    Index rows[kBatch];
    Label labels[kBatch];
    for (Index i = 0; i < batch.count; ++i) rows[i] = unsafe[positions[batch.first + i]];
    find_nearest(nearby, {0, batch.count, rows}, labels);
    for (Index i = 0; i < batch.count; ++i) found[positions[batch.first + i]] = labels[i];
  });
  neighbourhoods_.record(work);
  // In the rows' own order, so that the sums' rounding does not depend on the route.
  all.in_pieces(kBatch, [&](RowRange batch) {
    move_rows({batch.first, batch.count, unsafe}, found + batch.first, transfers);
  });
}

void LabelledRows::reassign_unsafe(const Finder& find, RowRange block, Transfers& transfers) {
  constexpr Index kBatch = NearestCentres::kBatch;
  Index unsafe[2 * kBatch];
  Index count = 0;
  block.in_pieces(kBatch, [&](RowRange batch) {
    const Index end = count + list_unsafe(batch, unsafe + count);
    // Gathering rows costs enough more than reading them all that few exceptions are not worth it.
    if (8 * (end - count) > 7 * batch.count) {
      reassign_rows(find, {0, std::exchange(count, 0), unsafe}, transfers);
      reassign_rows(find, {batch.first, batch.count}, transfers);
      return;
    }
    count = end;
    if (count < kBatch) return;
    reassign_rows(find, {0, kBatch, unsafe}, transfers);
    count -= kBatch;
    std::copy_n(unsafe + kBatch, count, unsafe);
  });
  reassign_rows(find, {0, count, unsafe}, transfers);
}

void LabelledRows::find_nearest(const Finder& find, RowSelection selection, Label* found) {
  double leads[NearestCentres::kBatch];
  find(selection, found, bounded_ ? leads : nullptr);
  if (!bounded_) return;
  float* safe_until = safe_until_.data();
  const double* drift = drift_.data();
  const double per_unit = per_unit_;
  for (Index i = 0; i < selection.count; ++i) {
    const double lead = std::min(leads[i] * per_unit, kLargestLead);
    safe_until[selection[i]] = static_cast<float>((drift[found[i]] + lead) * (1 - kSlack));
  }
}

void LabelledRows::assign_first(const Finder& find, RowRange block, const ClusterSums& sums,
                                double* records) {
  ClusterTally tally(*rows_, sums);
  block.in_pieces(NearestCentres::kBatch, [&](RowRange batch) {
    Label found[NearestCentres::kBatch];
    find_nearest(find, {batch.first, batch.count}, found);
    std::copy_n(found, batch.count, labels_ + batch.first);
    tally.add(batch, found);
  });
  tally.write(records);
}

void LabelledRows::reassign_rows(const Finder& find, RowSelection selection, Transfers& transfers) {
  if (selection.count == 0) return;
  Label found[NearestCentres::kBatch];
  find_nearest(find, selection, found);
  move_rows(selection, found, transfers);
}

void LabelledRows::move_rows(RowSelection selection, const Label* found, Transfers& transfers) {
  // Listing the movers first keeps an unpredictable branch out of the loop over all rows.
  int movers[NearestCentres::kBatch];
  Label* labels = labels_;
  const Index n_movers = list_where(
      0, static_cast<int>(selection.count), [=](int i) { return found[i]; }, std::not_equal_to<>{},
      [=](int i) { return labels[selection[i]]; }, movers);
  for (const int i : std::span(movers, n_movers)) {
    const Index row = selection[i];
    transfers.add(row, std::exchange(labels[row], found[i]), found[i]);
  }
}

void LabelledRows::recount(const std::vector<char>& marked, ClusterSums& sums) const {
  blocks_.sum(team_, sums.records(), [&](RowRange block, double* records) {
    for (Index row = block.first; row < block.end(); ++row) {
      if (marked[labels_[row]] == 0 || weight(row) == 0) continue;
      sums.transfer_row(*rows_, row, weight(row), labels_[row], 1, records);
    }
  });
}

std::vector<FarRow> LabelledRows::farthest(std::span<const double> centres, Index count) const {
  return farthest_rows(*rows_, labels_, centres, count, team_);
}

}  // namespace gmmfast
