#include "streams/online_batch.hpp"

#include <algorithm>
#include <cmath>

#include "errors.hpp"
#include "missing/incomplete_rows.hpp"

namespace gmmfast {
namespace {

/// The gaps between fewer values would pass for a column's rounding, and healthy components for
/// collapsed. Copies of one row claim no spacing at all.
constexpr Index kLeastValues = 256;

Dataset copies_of_first(Rows rows, Index count) {
  rows.n_samples = count;
  rows.row_stride = 0;
  rows.weights = nullptr;
  return Dataset(rows);
}

}  // namespace

OnlineBatch::OnlineBatch(const Rows& rows, const GaussianMixtureOptions& options, const Team& team)
    : rows_(rows),
      start_{{options.covariance_type, options.n_components, rows.n_features},
             options.weights_init,
             options.means_init,
             options.precisions_cholesky_init},
      complete_(options.missing != Missing::marginalize || !has_missing_values(rows_, team)),
      total_weight_(rows_.total_weight),
      sample_(rows_),
      observed_(rows_) {
  const Index d = rows.n_features;
  if (!options.has_whole_start() || std::ssize(start_.weights) != start_.n_components ||
      std::ssize(start_.means) != start_.n_components * d ||
      options.covariances_init.size() != start_.precisions_cholesky.size() ||
      std::ssize(start_.precisions_cholesky) != start_.n_covariances() * start_.covariance_size()) {
    reject("An online step needs all current parameters, for the ", d, " features of X.");
  }
  if (complete_) {
    if (rows.n_samples < std::max(kLeastValues, start_.n_components))
      sample_ = observed_ = copies_of_first(rows, start_.n_components);
    return;
  }
  rows_.missing = observed_.missing = Missing::marginalize;
  with_precision(rows.precision, [&]<class T>(T) {
    T* row = reinterpret_cast<T*>(start_row_.reserve(d * rows.value_bytes()));
    std::ranges::copy(start_.means.first(d), row);
    sample_ = copies_of_first(Rows::contiguous(row, 1, d), start_.n_components);
  });
  if (count_observed() < kLeastValues) observed_ = sample_;
}

Index OnlineBatch::count_observed() {
  std::vector<Index> counts(rows_.n_features);
  total_weight_ = 0;
  for (Index row = 0; row < rows_.n_samples; ++row) {
    if (rows_.weight(row) == 0) continue;
    bool any = false;
    for (Index j = 0; j < rows_.n_features; ++j) {
      const bool seen = !std::isnan(rows_.at(row, j));
      counts[j] += static_cast<Index>(seen);
      any |= seen;
    }
    if (any) total_weight_ += rows_.weight(row);
  }
  if (total_weight_ == 0) reject("X has no observed value in a row of positive weight.");
  return std::ranges::min(counts);
}

bool OnlineBatch::has_value_around(Index j, double centre, double least, double most) const {
  for (Index row = 0; row < rows_.n_samples; ++row) {
    const double distance = std::abs(rows_.at(row, j) - centre);
    if (distance > least && distance < most && rows_.weight(row) > 0) return true;
  }
  return false;
}

Statistics OnlineBatch::pass(const MomentRequest& request, const Team& team) const {
  Statistics statistics;
  if (complete_) {
    statistics = moment_pass(rows_, request, team);
  } else if (std::holds_alternative<AllRows>(request.assignment)) {
    statistics = expected_overall(request, team);
  } else {
    statistics = expected_pass(rows_, request, team);
  }
  if (!std::isfinite(statistics.means[0]) && request.careful) rows_.reject_non_finite();
  return statistics;
}

Statistics OnlineBatch::expected_overall(const MomentRequest& request, const Team& team) const {
  const Index d = rows_.n_features;
  MomentRequest each = request;
  each.assignment = start_;
  each.anchors = start_.means;
  if (start_.has_matrices()) each.moment = Moment::covariances;
  const Statistics all = expected_pass(rows_, each, team);

  const Index size = request.moment == Moment::covariances ? d * d : d;
  Statistics overall{1, d, {0}, std::vector<double>(d), std::vector<double>(size)};
  Statistics one = overall;
  for (Index k = 0; k < all.n_components; ++k) {
    one.counts[0] = all.counts[k];
    std::copy_n(&all.means[k * d], d, one.means.begin());
    for (Index i = 0; i < size; ++i)
      one.scatter[i] = size == d ? all.squared_deviation(k, i) : all.scatter[k * size + i];
    overall.merge(one);
  }
  return overall;
}

}  // namespace gmmfast
