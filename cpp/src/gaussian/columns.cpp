#include "gaussian/columns.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "bucket_sort.hpp"
#include "gaussian/measurement.hpp"

namespace gmmfast {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Infinite where the values differ by no more than rounding does, as 0.1 + 0.2 and 0.3.
double gap_between(double a, double b) {
  const double gap = std::abs(a - b);
  return gap > 4 * std::numeric_limits<double>::epsilon() * std::abs(a) ? gap : kInfinity;
}

double smallest_gap(const Dataset& rows, Index j, const Team& team) {
  // Most columns that get here hold few distinct values, which this table keeps out of the sort.
  constexpr unsigned kTableBits = 11;
  std::vector<double> seen(
      std::min<std::size_t>(1U << kTableBits, std::bit_ceil(std::size_t(rows.n_samples))),
      kInfinity);
  std::vector<double> values;
  // Among this many distinct values, spread evenly over the rows, the smallest gap is as good as
  // none.
  constexpr Index kMostValues = Index{1} << 18;
  const Index stride = ceil_div(rows.n_samples, kMostValues);
  for (Index first = 0; first < stride && std::ssize(values) < kMostValues / 2; ++first) {
    for (Index row = first; row < rows.n_samples; row += stride) {
      const double value = rows.at(row, j);
      const std::uint64_t hash = std::bit_cast<std::uint64_t>(value) * 0x9e3779b97f4a7c15;
      double& slot = seen[(hash >> (64 - kTableBits)) & (seen.size() - 1)];
      if (slot != value && rows.weight(row) > 0 && std::isfinite(value))
        values.push_back(slot = value);
    }
    team.checkpoint();
  }
  bucket_sort(std::span(values), [](double value) { return value; }, team);
  double gap = kInfinity;
  for (Index i = 1; i < std::ssize(values); ++i)
    gap = std::min(gap, gap_between(values[i - 1], values[i]));
  return gap;
}

}  // namespace

Columns::Columns(const Source& source) : source_(&source) {
  const Dataset& rows = source.observed_rows();
  spacing_bounds_.assign(rows.n_features, kInfinity);
  const Index n_probes = std::min(std::clamp<Index>(rows.n_samples / 64, 24, 1024), rows.n_samples);
  for (Index row = 1; row < n_probes; ++row) {
    if (rows.weight(row) == 0 || rows.weight(row - 1) == 0) continue;
    for (Index j = 0; j < rows.n_features; ++j) {
      spacing_bounds_[j] =
          std::min(spacing_bounds_[j], gap_between(rows.at(row - 1, j), rows.at(row, j)));
    }
  }
}

double Columns::squared_spacing(Index j, const Team& team) const {
  const std::scoped_lock lock(mutex_);
  squared_spacings_.resize(spacing_bounds_.size(), -1);
  if (squared_spacings_[j] < 0) {
    const double gap = smallest_gap(source_->observed_rows(), j, team);
    squared_spacings_[j] = gap == kInfinity && variances(team)[j] > 0 ? 0 : gap * gap;
  }
  return squared_spacings_[j];
}

const std::vector<double>& Columns::variances(const Team& team) const {
  const std::scoped_lock lock(mutex_);
  if (variances_.empty())
    variances_ = measure_overall(*source_, CovarianceType::diag, team).covariances;
  return variances_;
}

bool Columns::is_dependent(Index j, const Team& team) const {
  const std::scoped_lock lock(mutex_);
  if (dependent_.empty()) {
    const Dataset& rows = source_->sample_rows();
    dependent_ = thin_columns(
        measure_overall(*source_, CovarianceType::full, team, Precision::float64).covariances,
        rows.n_features, least_thinness(rows.precision));
  }
  return dependent_[j] != 0;
}

double Columns::token_variance(Index j, const Team& team) const {
  const Dataset& rows = source_->sample_rows();
  const std::vector<double>& all = variances(team);
  if (all[j] > 0) return all[j] * (rows.precision == Precision::float32 ? 5e-6 : 1e-8);
  // A constant column has no scale of its own, so it borrows one.
  constexpr double kShare = 1e-6;
  const double mean_variance =
      std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(all.size());
  const double square = rows.at(0, j) * rows.at(0, j);
  if (std::isnormal(kShare * mean_variance)) return kShare * mean_variance;
  return std::isnormal(static_cast<float>(kShare * square)) ? kShare * square : kShare;
}

std::vector<char> thin_columns(std::vector<double> covariance, Index size, double thinness,
                               std::vector<char> skipped) {
  skipped.resize(size);
  std::vector<double> whole(size);
  for (Index j = 0; j < size; ++j) whole[j] = covariance[j * (size + 1)];
  for (Index j = 0; j < size; ++j) {
    const double* row = &covariance[j * size];
    if (!(row[j] > thinness * whole[j] && row[j] > 0)) skipped[j] = 1;
    if (skipped[j] != 0) continue;
    for (Index i = j + 1; i < size; ++i) {
      const double multiplier = row[i] / row[j];
      for (Index m = i; m < size; ++m) covariance[i * size + m] -= multiplier * row[m];
    }
  }
  return skipped;
}

}  // namespace gmmfast
