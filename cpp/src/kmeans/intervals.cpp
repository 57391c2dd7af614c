#include "kmeans/intervals.hpp"

#include <numeric>
#include <utility>

#include "kmeans/predict.hpp"

namespace gmmfast {

Intervals::Intervals(const Dataset& unsorted, const SortedRows& sorted, Index n_clusters,
                     const Team& team)
    : unsorted_(&unsorted),
      team_(team),
      rows_(&sorted.rows()),
      values_(static_cast<const double*>(rows_->data)),
      ascending_(n_clusters),
      runs_(n_clusters) {
  std::iota(ascending_.begin(), ascending_.end(), 0);
}

Index Intervals::boundary(std::span<const double> centres, Index lower, Index upper,
                          Index start) const {
  const auto stays_low = [&](double value) {
    const double below = (value - centres[lower]) * (value - centres[lower]);
    const double above = (value - centres[upper]) * (value - centres[upper]);
    if (value <= centres[lower] || value >= centres[upper]) return value <= centres[lower];
    return below < above || (below == above && lower < upper);
  };
  // Bisect on the midpoint without branches, then let the exact rule decide the rows next to it.
  const double midpoint = std::midpoint(centres[lower], centres[upper]);
  Index row = 0;
  for (Index span = rows_->n_samples; span > 1; span -= span / 2) {
    row += values_[row + span / 2 - 1] < midpoint ? span / 2 : 0;
  }
  const double* end = values_ + rows_->n_samples;
  if (row > 0 && !stays_low(values_[row - 1])) {
    row = std::partition_point(values_, values_ + row, stays_low) - values_;
  } else if (stays_low(values_[row])) {
    row = std::partition_point(values_ + row, end, stays_low) - values_;
  }
  return std::max(row, start);
}

bool Intervals::reassign(std::span<const double> centres, ClusterSums& sums) {
  const auto before = [&](Index a, Index b) {
    return std::pair(centres[a], a) < std::pair(centres[b], b);
  };
  if (!std::ranges::is_sorted(ascending_, before)) std::ranges::sort(ascending_, before);
  bool any_moved = false;
  const auto move_to = [&](Index k, Index first, Index end) {
    const RowRange old = std::exchange(runs_[k], RowRange{first, end - first});
    transfer(k, old.first, std::min(old.end(), first), -1, sums);
    transfer(k, std::max(old.first, end), old.end(), -1, sums);
    any_moved |= transfer(k, first, std::min(end, old.first), 1, sums);
    any_moved |= transfer(k, std::max(first, old.end()), end, 1, sums);
  };
  Index lower = ascending_[0];
  Index first = 0;
  for (const Index upper : std::span(ascending_).subspan(1)) {
    if (centres[upper] == centres[lower]) {
      move_to(upper, 0, 0);  // The lowest index among equal centres gets all their rows.
      continue;
    }
    const Index end = boundary(centres, lower, upper, first);
    move_to(lower, first, end);
    lower = upper;
    first = end;
  }
  move_to(lower, first, rows_->n_samples);
  return any_moved;
}

bool Intervals::transfer(Index k, Index first, Index end, double sign, ClusterSums& sums) const {
  if (first >= end) return false;
  const double anchor = *sums.anchor(k);
  const double per_weight_unit = 1 / rows_->weight_unit;
  Vec<double> weights{};
  Vec<double> deviations{};
  Vec<double> squares{};
  const Vec<double> ones = broadcast(1.0);
  for (Index row = first; row < end; row += kLanes<double>) {
    const int count = static_cast<int>(std::min<Index>(kLanes<double>, end - row));
    const double* source =
        rows_->weights != nullptr ? rows_->weights + row : reinterpret_cast<const double*>(&ones);
    const Vec<double> weight = load_first<double>(source, count) * per_weight_unit;
    const Vec<double> deviation = load_first<double>(values_ + row, count) - anchor;
    weights += weight;
    deviations += weight * deviation;
    squares += weight * deviation * deviation;
  }
  double* record = &sums.records()[k * sums.record_size()];
  ClusterSums::transfer(record, sign, static_cast<double>(end - first), sum_lanes(weights),
                        sum_lanes(squares));
  record[ClusterSums::kDeviations] += sign * sum_lanes(deviations);
  return true;
}

void Intervals::recount(const std::vector<char>& marked, ClusterSums& sums) const {
  for (Index k = 0; k < std::ssize(runs_); ++k) {
    if (marked[k] != 0) transfer(k, runs_[k].first, runs_[k].end(), 1, sums);
  }
}

std::vector<FarRow> Intervals::farthest(std::span<const double> centres, Index count) const {
  // Rare enough to do the long way, which settles ties by the rows' original order.
  Buffer<Label> labels;
  nearest_centres(centres, *unsorted_, labels.reserve(unsorted_->n_samples), team_);
  return farthest_rows(*unsorted_, labels.data(), centres, count, team_);
}

}  // namespace gmmfast
