#include "kmeans/labelled_rows.hpp"

#include <atomic>
#include <cmath>
#include <functional>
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
  if (assigned_) {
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

bool LabelledRows::reassign(std::span<const double> centres, ClusterSums& sums) {
  if (bounded_) record_drift(centres);
  const NearestCentres nearest(centres, *rows_, team_);
  const bool local = assigned_ && bounded_ && nearest.prepare(neighbourhoods_, team_);
  std::atomic<bool> any_moved = !assigned_;
  blocks_.sum(team_, sums.records(), [&](RowRange block, double* records) {
    Index n_moved = 0;
    if (!assigned_) {
      assign_first(nearest, block, sums, records);
    } else if (local && neighbourhoods_.are_paying()) {
      n_moved = reassign_by_neighbourhood(nearest, block, sums, records);
    } else if (bounded_) {
      n_moved = reassign_unsafe(nearest, block, sums, records);
    } else {
      block.in_pieces(NearestCentres::kBatch, [&](RowRange batch) {
        n_moved += reassign_rows(nearest, {batch.first, batch.count}, sums, records);
      });
    }
    if (n_moved > 0) any_moved.store(true, std::memory_order_relaxed);
  });
  assigned_ = true;
  return any_moved;
}

Index LabelledRows::list_unsafe(RowRange range, Index* unsafe) const {
  const float* safe_until = safe_until_.data();
  const float* drift = drift_rounded_up_.data();
  const Label* labels = labels_;
  return list_where(
      range.first, range.end(), [=](Index row) { return safe_until[row]; }, std::less_equal<>{},
      [=](Index row) { return drift[labels[row]]; }, unsafe);
}

Index LabelledRows::reassign_by_neighbourhood(const NearestCentres& nearest, RowRange block,
                                              const ClusterSums& sums, double* records) {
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
  all.in_pieces(kBatch, [&](RowRange batch) {
    Index rows[kBatch];
    Label labels[kBatch];
    for (Index i = 0; i < batch.count; ++i) rows[i] = unsafe[positions[batch.first + i]];
    find_nearest(nearest, {0, batch.count, rows}, labels, {&neighbourhoods_, labels_, &work});
    for (Index i = 0; i < batch.count; ++i) found[positions[batch.first + i]] = labels[i];
  });
  neighbourhoods_.record(work);
  // In the rows' own order, so that the sums' rounding does not depend on the route.
  Index n_moved = 0;
  all.in_pieces(kBatch, [&](RowRange batch) {
    n_moved += move_rows({batch.first, batch.count, unsafe}, found + batch.first, sums, records);
  });
  return n_moved;
}

Index LabelledRows::reassign_unsafe(const NearestCentres& nearest, RowRange block,
                                    const ClusterSums& sums, double* records) {
  constexpr Index kBatch = NearestCentres::kBatch;
  Index unsafe[2 * kBatch];
  Index count = 0;
  Index n_moved = 0;
  block.in_pieces(kBatch, [&](RowRange batch) {
    const Index end = count + list_unsafe(batch, unsafe + count);
    // Gathering rows costs enough more than reading them all that few exceptions are not worth it.
    if (8 * (end - count) > 7 * batch.count) {
      n_moved += reassign_rows(nearest, {0, std::exchange(count, 0), unsafe}, sums, records);
      n_moved += reassign_rows(nearest, {batch.first, batch.count}, sums, records);
      return;
    }
    count = end;
    if (count < kBatch) return;
    n_moved += reassign_rows(nearest, {0, kBatch, unsafe}, sums, records);
    count -= kBatch;
    std::copy_n(unsafe + kBatch, count, unsafe);
  });
  return n_moved + reassign_rows(nearest, {0, count, unsafe}, sums, records);
}

void LabelledRows::find_nearest(const NearestCentres& nearest, RowSelection selection, Label* found,
                                Hints hints) {
  double leads[NearestCentres::kBatch];
  nearest.find(selection, found, bounded_ ? leads : nullptr, hints);
  if (!bounded_) return;
  float* safe_until = safe_until_.data();
  const double* drift = drift_.data();
  const double per_unit = per_unit_;
  for (Index i = 0; i < selection.count; ++i) {
    const double lead = std::min(leads[i] * per_unit, kLargestLead);
    safe_until[selection[i]] = static_cast<float>((drift[found[i]] + lead) * (1 - kSlack));
  }
}

void LabelledRows::assign_first(const NearestCentres& nearest, RowRange block,
                                const ClusterSums& sums, double* records) {
  ClusterTally tally(*rows_, sums);
  block.in_pieces(NearestCentres::kBatch, [&](RowRange batch) {
    Label found[NearestCentres::kBatch];
    find_nearest(nearest, {batch.first, batch.count}, found);
    std::copy_n(found, batch.count, labels_ + batch.first);
    tally.add(batch, found);
  });
  tally.write(records);
}

Index LabelledRows::reassign_rows(const NearestCentres& nearest, RowSelection selection,
                                  const ClusterSums& sums, double* records) {
  Label found[NearestCentres::kBatch];
  find_nearest(nearest, selection, found);
  return move_rows(selection, found, sums, records);
}

Index LabelledRows::move_rows(RowSelection selection, const Label* found, const ClusterSums& sums,
                              double* records) {
  // Listing the movers first keeps an unpredictable branch out of the loop over all rows.
  int movers[NearestCentres::kBatch];
  Label* labels = labels_;
  const Index n_movers = list_where(
      0, static_cast<int>(selection.count), [=](int i) { return found[i]; }, std::not_equal_to<>{},
      [=](int i) { return labels[selection[i]]; }, movers);
  const Rows rows = *rows_;
  Index n_moved = 0;
  for (const int i : std::span(movers, n_movers)) {
    const Index row = selection[i];
    if (const double row_weight = weight(row); row_weight > 0) {
      sums.transfer_row(rows, row, row_weight, labels[row], -1, records);
      sums.transfer_row(rows, row, row_weight, found[i], 1, records);
      ++n_moved;
    }
    labels[row] = found[i];
  }
  return n_moved;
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
