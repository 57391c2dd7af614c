#include "missing/incomplete_source.hpp"

#include <algorithm>
#include <cmath>

#include "blocks.hpp"
#include "errors.hpp"
#include "gaussian/em_step.hpp"
#include "gaussian/starts.hpp"
#include "kernels/log_sum_exp.hpp"
#include "missing/expected_pass.hpp"
#include "missing/marginal_density.hpp"

namespace gmmfast {

IncompleteSource::IncompleteSource(const Dataset& rows, const GaussianMixtureOptions& options,
                                   const Team& team)
    : observed_(rows), patterns_(group_by_pattern(rows, team)), filled_(rows) {
  const Index n_rows = std::ssize(patterns_.rows);
  const Index d = rows.n_features;
  Rows copy{values_.reserve(n_rows * d * rows.value_bytes()), rows.precision, n_rows, d, d};
  team.for_each(n_rows, 2.0 * static_cast<double>(d), [&](Index i) {
    for (Index j = 0; j < d; ++j) set(i, j, rows.at(patterns_.rows[i], j));
  });
  const Random random = Random(options.seed).fork(-2);
  fill_from_columns(random, team);

  if (rows.weights != nullptr) {
    for (const Index row : patterns_.rows) weights_.push_back(rows.weights[row]);
    copy.weights = weights_.data();
  }
  filled_ = Dataset(copy);
  copy.n_samples = patterns_.n_complete;
  for (Index i = 0; i < copy.n_samples && !complete_; ++i) {
    if (std::isnormal(copy.weight(i))) complete_.emplace(copy);
  }
  filled_.require_rows_for(options.n_components, "n_components");
  if (!options.has_whole_start() && n_incomplete() > 0)
    fill_from_pilot(options.n_components, random.fork(-1), team);
}

Statistics IncompleteSource::pass(const MomentRequest& request, const Team& team) const {
  if (is_complete()) return moment_pass(filled_, request, team);
  if (!std::holds_alternative<MixtureView>(request.assignment)) {
    // The overall covariance is there to show dependent columns, and draws would hide them.
    const bool from_complete = std::holds_alternative<AllRows>(request.assignment) &&
                               request.moment == Moment::covariances && complete_ &&
                               complete_->n_samples > 2 * filled_.n_features;
    return moment_pass(from_complete ? *complete_ : filled_, request, team);
  }
  Statistics statistics = expected_pass(
      observed_, std::span(patterns_.rows).subspan(patterns_.n_complete), request, team);
  if (complete_) statistics.merge(moment_pass(*complete_, request, team));
  return statistics;
}

void IncompleteSource::set(Index position, Index j, double value) {
  with_precision(observed_.precision, [&]<class T>(T) {
    reinterpret_cast<T*>(values_.data())[position * observed_.n_features + j] =
        static_cast<T>(value);
  });
}

void IncompleteSource::fill_from_columns(Random random, const Team& team) {
  std::vector<double> donors;
  for (Index j = 0; j < observed_.n_features; ++j) {
    team.checkpoint();
    donors.clear();
    for (Index row = 0; row < observed_.n_samples; ++row) {
      const double value = observed_.at(row, j);
      if (!std::isnan(value) && observed_.weight(row) > 0) donors.push_back(value);
    }
    if (donors.empty()) {
      reject("Column ", j, " of X has no observed value",
             observed_.weights != nullptr ? " in a row of positive weight" : "",
             ", so nothing can be learnt about it. Drop the column.");
    }
    const auto [lowest, highest] = std::ranges::minmax(donors);
    ranges_.push_back({lowest, highest});
    for (Index i = patterns_.n_complete; i < std::ssize(patterns_.rows); ++i) {
      if (std::isnan(observed_.at(patterns_.rows[i], j)))
        set(i, j, donors[random.bits() % donors.size()]);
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
  const Blocks blocks(n_incomplete(), density.cycles_per_row(), CompletedStrip::kRows);
  blocks.for_each(team, [&](RowRange block) {
    CompletedStrip strip(density);
    block.in_pieces(CompletedStrip::kRows, [&](RowRange range) {
      const Index first = patterns_.n_complete + range.first;
      strip.load(observed_, {first, range.count, patterns_.rows.data()});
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
          set(first + r, j, std::clamp(value, ranges_[j].lowest, ranges_[j].highest));
        }
      }
    });
  });
}

}  // namespace gmmfast
