#include "missing/frequent_pattern.hpp"

#include <algorithm>
#include <cmath>

#include "missing/pooled_scatter.hpp"

namespace gmmfast {
namespace {

ColumnSplit columns_of(const Rows& rows, Index row) {
  ColumnSplit columns;
  for (Index j = 0; j < rows.n_features; ++j)
    (std::isnan(rows.at(row, j)) ? columns.missing : columns.observed).push_back(j);
  return columns;
}

/// Passes over narrow rows put the rows along the lanes, and need not transpose such a copy.
RowCopy::Order fastest_order(const ColumnSplit& columns) {
  constexpr Index kNarrow = 16;
  return std::ssize(columns.observed) <= kNarrow ? RowCopy::Order::by_column
                                                 : RowCopy::Order::by_row;
}

}  // namespace

FrequentPattern::FrequentPattern(const Dataset& rows, std::span<const Index> listed, bool tied,
                                 const Team& team)
    : n_features_(rows.n_features),
      columns_(columns_of(rows, listed[0])),
      copy_(rows, listed, columns_.observed, fastest_order(columns_), team),
      rows_(copy_.view()) {
  if (!tied) return;
  const std::vector<double> zeros(rows_.n_features);
  const std::vector<double> mean =
      moment_pass(rows_, {AllRows{}, zeros, Moment::means}, team).means;
  overall_ = moment_pass(rows_, {AllRows{}, mean, Moment::covariances}, team);
}

void FrequentPattern::add_moments(const MomentRequest& request, const Team& team,
                                  double* sums) const {
  const auto& mixture = std::get<MixtureView>(request.assignment);
  const Index d = n_features_;
  const Index n_observed = rows_.n_features;
  const std::vector<Index>& observed = columns_.observed;

  std::vector<RegressionChain> chains(mixture.n_covariances(), RegressionChain(columns_));
  std::vector<double> factors(chains.size() * n_observed * n_observed);
  const auto cycles = static_cast<double>(d * d * (2 + d - n_observed));
  team.for_each(std::ssize(chains), cycles, [&](Index k) {
    chains[k].factorise(&mixture.precisions_cholesky[k * d * d],
                        &factors[k * n_observed * n_observed]);
  });
  const std::vector<double> means = observed_part(mixture.means);
  const std::vector<double> anchors = observed_part(request.anchors);
  MomentRequest marginal = request;
  marginal.assignment = MixtureView{
      {mixture.covariance_type, mixture.n_components, n_observed}, mixture.weights, means, factors};
  marginal.anchors = anchors;
  const Statistics seen = observed_pass(marginal, team);

  const MomentLayout layout{Moment::covariances, d};
  sums[mixture.n_components * layout.size()] += seen.log_likelihood;
  team.for_each(mixture.n_components, cycles, [&](Index k) {
    thread_local Buffer<double> buffer;
    double* shift = buffer.reserve(d + d * d);
    double* scatter = shift + d;
    std::fill_n(shift, d + d * d, 0.0);
    const double count = seen.counts[k];
    const double* seen_mean = &seen.means[k * n_observed];
    const double* seen_scatter = &seen.scatter[k * n_observed * n_observed];
    for (Index a = 0; a < n_observed; ++a) {
      shift[observed[a]] = seen_mean[a] - means[k * n_observed + a];
      for (const Index j : observed) scatter[observed[a] * d + j] = *seen_scatter++;
    }
    chains[chains.size() > 1 ? k : 0].extend(count, shift, scatter);
    // From the old mean to the anchor. Observed values start afresh: a far mean has rounded them.
    for (const Index j : columns_.missing)
      shift[j] += mixture.means[k * d + j] - request.anchors[k * d + j];
    for (Index a = 0; a < n_observed; ++a)
      shift[observed[a]] = seen_mean[a] - anchors[k * n_observed + a];

    double* own = sums + k * layout.size();
    own[MomentLayout::kCount] += count;
    for (Index i = 0; i < d; ++i) {
      const double first = count * shift[i];
      own[MomentLayout::first(i)] += first;
      double* products = own + layout.product(i, 0);
      for (Index j = 0; j <= i; ++j) products[j] += scatter[i * d + j] + first * shift[j];
    }
  });
}

Statistics FrequentPattern::observed_pass(MomentRequest request, const Team& team) const {
  if (request.moment == Moment::means && !overall_.scatter.empty()) {
    Statistics statistics = moment_pass(rows_, request, team);
    if (pool_scatter(statistics, overall_.means, overall_.scatter, request.precision))
      return statistics;
  }
  request.moment = Moment::covariances;
  return moment_pass(rows_, request, team);
}

std::vector<double> FrequentPattern::observed_part(std::span<const double> points) const {
  std::vector<double> part;
  part.reserve(points.size());
  for (Index first = 0; first < std::ssize(points); first += n_features_) {
    for (const Index j : columns_.observed) part.push_back(points[first + j]);
  }
  return part;
}

}  // namespace gmmfast
