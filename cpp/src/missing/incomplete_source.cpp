#include "missing/incomplete_source.hpp"

#include <algorithm>

#include "gaussian/em_step.hpp"
#include "gaussian/starts.hpp"

namespace gmmfast {

IncompleteSource::IncompleteSource(const Dataset& rows, const GaussianMixtureOptions& options,
                                   const Team& team)
    : rows_(rows, options.covariance_type, team),
      draws_(rows_.rows(), rows_.patterns(), Random(options.seed).fork(-2), team),
      filled_(draws_.view()) {
  filled_.require_rows_for(options.n_components, "n_components");
  if (options.has_whole_start() || is_complete()) return;
  Random random = Random(options.seed).fork(-2).fork(-1);
  const Mixture pilot = rough_fit(options.n_components, random.bits(), team);
  draws_.redraw(pilot, random, team);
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

Mixture IncompleteSource::rough_fit(Index n_components, std::uint64_t seed,
                                    const Team& team) const {
  constexpr Index kSteps = 8;
  constexpr Index kLeastRowsEach = 5;
  const Index d = filled_.n_features;
  // Spare components take the false clusters that the first draws made, and follow correlations.
  const Index n_pilot = std::clamp<Index>(filled_.n_samples / kLeastRowsEach, 1, 2 * n_components);
  const Columns columns(*this);
  EmStep step({this, &columns, {CovarianceType::diag, n_pilot, d}}, team);
  Estimate estimate = kmeans_start(step, Scaling::standardised, seed, kSteps);
  for (Index i = 0; i < kSteps; ++i) {
    team.checkpoint();
    estimate = step(estimate).next;
  }
  return std::move(estimate.mixture);
}

}  // namespace gmmfast
