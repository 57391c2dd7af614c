#include "missing/incomplete_source.hpp"

#include <algorithm>
#include <cmath>

#include "blocks.hpp"
#include "errors.hpp"
#include "gaussian/em_step.hpp"
#include "gaussian/starts.hpp"
#include "kernels/log_sum_exp.hpp"
#include "missing/marginal_density.hpp"

namespace gmmfast {

IncompleteSource::IncompleteSource(const Dataset& rows, const GaussianMixtureOptions& options,
                                   const Team& team)
    : rows_(rows, options.covariance_type, team),
      copy_(rows, rows_.patterns().all(), team),
      filled_(rows) {
  if (options.variational) reject("A variational fit cannot marginalize missing values.");
  const Random random = Random(options.seed).fork(-2);
  fill_from_columns(random, team);
  filled_ = Dataset(copy_.view());
  filled_.require_rows_for(options.n_components, "n_components");
  if (!options.has_whole_start() && !is_complete())
    fill_from_pilot(options.n_components, random.fork(-1), team);
}

Statistics IncompleteSource::pass(const MomentRequest& request, const Team& team) const {
  if (is_complete()) return moment_pass(filled_, request, team);
  if (std::holds_alternative<MixtureView>(request.assignment)) return rows_.pass(request, team);
  // The overall covariance is there to show dependent columns, and draws would hide them.
  const Dataset* complete = rows_.complete();
  const bool from_complete = std::holds_alternative<AllRows>(request.assignment) &&
                             request.moment == Moment::covariances && complete != nullptr &&
                             complete->n_samples > 2 * filled_.n_features;
  return moment_pass(from_complete ? *complete : filled_, request, team);
}

void IncompleteSource::fill_from_columns(Random random, const Team& team) {
  const Dataset& observed = rows_.rows();
  std::vector<double> donors;
  for (Index j = 0; j < observed.n_features; ++j) {
    team.checkpoint();
    donors.clear();
    for (Index row = 0; row < observed.n_samples; ++row) {
      const double value = observed.at(row, j);
      if (!std::isnan(value) && observed.weight(row) > 0) donors.push_back(value);
    }
    if (donors.empty()) {
      reject("Column ", j, " of X has no observed value",
             observed.weights != nullptr ? " in a row of positive weight" : "",
             ", so nothing can be learnt about it. Drop the column.");
    }
    const auto [lowest, highest] = std::ranges::minmax(donors);
    ranges_.push_back({lowest, highest});
    for (Index i = std::ssize(rows_.patterns().complete()); i < copy_.view().n_samples; ++i) {
      if (std::isnan(copy_.view().at(i, j))) copy_.set(i, j, donors[random.bits() % donors.size()]);
    }
  }
}

void IncompleteSource::fill_from_pilot(Index n_components, Random random, const Team& team) {
  constexpr Index kSteps = 8;
  constexpr Index kLeastRowsEach = 5;
  const Index d = filled_.n_features;
  // Spare components take the false clusters that the first draws made, and follow correlations.
  const Index n_pilot = std::clamp<Index>(filled_.n_samples / kLeastRowsEach, 1, 2 * n_components);
  const Columns columns(*this);
  EmStep step({this, &columns, {CovarianceType::diag, n_pilot, d}}, team);
  Estimate estimate = kmeans_start(step, Scaling::standardised, random.bits(), kSteps);
  for (Index i = 0; i < kSteps; ++i) {
    team.checkpoint();
    estimate = step(estimate).next;
  }

  const Mixture& pilot = estimate.mixture;
  const MarginalDensity density(pilot.view(), team);
  const Patterns& patterns = rows_.patterns();
  const Blocks blocks(std::ssize(patterns.incomplete()), density.cycles_per_row(),
                      CompletedStrip::kRows);
  blocks.for_each(team, [&](RowRange block) {
    CompletedStrip strip(density);
    block.in_pieces(CompletedStrip::kRows, [&](RowRange range) {
      const Index first = std::ssize(patterns.complete()) + range.first;
      strip.load(rows_.rows(), {first, range.count, patterns.all().data()});
      Column<double>* shares = strip.log2_terms();
      Column<double> peak;
      Column<double> total;
      exponentiate(shares, n_pilot, peak, total);
      for (int r = 0; r < range.count; ++r) {
        Random draws = random.fork(first + r);
        double target = draws.uniform() * total.values()[r];
        Index k = 0;
        while (k + 1 < n_pilot && (target -= shares[k].values()[r]) >= 0) ++k;
        for (Index j = 0; j < d; ++j) {
          if (!std::isnan(strip.value(r, j))) continue;
          const double value =
              pilot.means[k * d + j] + std::sqrt(pilot.covariances[k * d + j]) * draws.normal();
          // Clamping also keeps a constant column constant.
          copy_.set(first + r, j, std::clamp(value, ranges_[j].lowest, ranges_[j].highest));
        }
      }
    });
  });
}

}  // namespace gmmfast
