#include "kmeans/lloyd.hpp"

#include <cmath>

namespace gmmfast {
namespace {

std::vector<double> rounded_to(Precision precision, std::vector<double> values) {
  if (precision == Precision::float32) {
    for (double& value : values) value = static_cast<float>(value);
  }
  return values;
}

}  // namespace

Lloyd::Lloyd(Partition& partition, std::vector<double> centres, Precision precision, double tol)
    : partition_(&partition),
      rows_(&partition.rows()),
      precision_(precision),
      tol_(tol),
      centres_(rounded_to(precision, std::move(centres))),
      sums_(centres_, rows_->n_features) {}

double Lloyd::step() { return step_remembering({}); }

double Lloyd::step_remembering(std::span<const double> earlier_weights) {
  const bool rows_moved = assign();
  const double objective = inertia();
  if (shift_limit_ < 0) shift_limit_ = tol_ * sums_.mean_variance();
  if (!std::isfinite(shift_limit_)) rows_->reject_non_finite();

  std::vector<double> next = rounded_to(precision_, next_centres(earlier_weights));
  const double shift =
      row_distance(Rows::contiguous(next.data(), 1, std::ssize(next)), 0, centres_.data());
  centres_moved_ = next != centres_;
  centres_ = std::move(next);
  converged_ = !rows_moved || shift <= shift_limit_;
  return objective;
}

KMeansFit Lloyd::finish(Trace trace) {
  if (centres_moved_) assign();
  return {centres_, weights(), inertia(), std::move(trace)};
}

std::vector<double> Lloyd::weights() const {
  std::vector<double> totals(sums_.n_clusters());
  for (Index k = 0; k < sums_.n_clusters(); ++k) {
    if (!sums_.is_empty(k)) totals[k] = sums_.get(k, ClusterSums::kWeight) * rows_->weight_unit;
  }
  return totals;
}

bool Lloyd::assign() {
  for (Index k = 0; k < sums_.n_clusters(); ++k) {
    if (sums_.is_empty(k)) sums_.reset(k, &centres_[k * rows_->n_features]);
  }
  const bool rows_moved = partition_->reassign(centres_, sums_);
  recount_worn();
  return rows_moved;
}

void Lloyd::recount_worn() {
  // The mean of worn sums is itself inexact, so the first new anchor may not be near enough.
  constexpr int kMostRounds = 3;
  std::vector<char> worn;
  std::vector<double> anchor;
  for (int round = 0; round < kMostRounds; ++round, worn.clear()) {
    for (Index k = 0; k < sums_.n_clusters(); ++k) {
      if (!sums_.is_worn(k)) continue;
      worn.resize(sums_.n_clusters());
      worn[k] = 1;
      anchor.assign(sums_.anchor(k), sums_.anchor(k) + rows_->n_features);
      if (sums_.get(k, ClusterSums::kWeight) > 0) sums_.write_mean(k, anchor.data());
      sums_.reset(k, anchor.data());
    }
    if (worn.empty()) return;
    partition_->recount(worn, sums_);
  }
}

double Lloyd::inertia() const {
  const double total = sums_.inertia(centres_) * rows_->weight_unit;
  if (!std::isfinite(total)) rows_->reject_non_finite();
  return total;
}

void Lloyd::write_means(const ClusterSums& sums, std::span<const double> earlier_weights,
                        std::vector<double>& centres) const {
  const Index d = rows_->n_features;
  for (Index k = 0; k < sums.n_clusters(); ++k) {
    if (sums.is_empty(k) || !(sums.get(k, ClusterSums::kWeight) > 0)) continue;
    sums.write_mean(k, &centres[k * d]);
    if (earlier_weights.empty()) continue;
    const double weight = sums.get(k, ClusterSums::kWeight) * rows_->weight_unit;
    const double share = weight / (weight + earlier_weights[k]);
    for (Index i = k * d; i < (k + 1) * d; ++i)
      centres[i] = std::lerp(centres_[i], centres[i], share);
  }
}

std::vector<double> Lloyd::next_centres(std::span<const double> earlier_weights) const {
  std::vector<double> next = centres_;
  std::vector<Index> empty;
  for (Index k = 0; k < sums_.n_clusters(); ++k) {
    if (sums_.is_empty(k)) empty.push_back(k);
  }
  if (empty.empty() || !earlier_weights.empty()) {
    write_means(sums_, earlier_weights, next);
    return next;
  }
  // Each empty cluster takes one of the worst-served rows from its cluster, for this update.
  const std::vector<FarRow> taken = partition_->farthest(centres_, std::ssize(empty));
  const Rows far = partition_->far_rows();
  ClusterSums remaining = sums_;
  for (Index i = 0; i < std::ssize(taken); ++i) {
    const Index row = taken[i].row;
    remaining.transfer_row(far, row, far.weight(row) / rows_->weight_unit, taken[i].cluster, -1,
                           remaining.records().data());
    for (Index j = 0; j < far.n_features; ++j) next[empty[i] * far.n_features + j] = far.at(row, j);
  }
  write_means(remaining, {}, next);
  return next;
}

}  // namespace gmmfast
