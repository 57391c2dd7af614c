#include "gaussian/em_step.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "errors.hpp"
#include "gaussian/covariance.hpp"
#include "gaussian/floors.hpp"
#include "machine.hpp"

namespace gmmfast {
namespace {

void add_ridge(const MixtureShape& shape, double ridge, double* covariance) {
  for (Index j = 0; j < shape.n_variances(); ++j) covariance[variance_index(shape, 0, j)] += ridge;
}

bool is_marked(std::span<const double> marks, Index k) { return !marks.empty() && marks[k] != 0; }

}  // namespace

EmStep::EmStep(const Problem& problem, const Team& team)
    : problem_(problem),
      team_(team),
      measurer_(*problem.source, problem.shape, problem.reg_covar.value_or(0), team),
      total_weight_(problem.source->total_weight()) {
  if (problem.prior != nullptr) variational_.emplace(*problem.prior, total_weight_);
  require_memory_for(problem.shape);
}

void EmStep::require_memory_for(const MixtureShape& shape) {
  // The old and new covariances and factors, the sums, the scatter and the packed factors.
  constexpr double kCopies = 7;
  const auto d = static_cast<double>(shape.n_features);
  require_memory(kCopies * sizeof(double) * static_cast<double>(shape.n_components) * d *
                     (shape.has_matrices() ? d : 1),
                 "A mixture with this n_components, covariance_type and number of features");
}

std::optional<bool> EmStep::settle(Estimate& estimate, double give_up_below) const {
  const bool automatic = !problem_.reg_covar;
  bool widened = automatic && floor_spikes(problem_, estimate, team_);
  std::vector<double> unlifted =
      estimate.floors.empty() ? std::vector<double>() : estimate.mixture.covariances;
  std::vector<double> thinness = lift_and_factorise(estimate, team_);
  if (std::ranges::min(thinness) < give_up_below) return {};
  constexpr int kMostAttempts = 9;

  for (int attempt = 0; automatic && attempt < kMostAttempts &&
                        floor_thin(problem_, thinness, attempt, estimate, team_);
       ++attempt) {
    if (unlifted.empty()) unlifted = estimate.mixture.covariances;
    estimate.mixture.covariances = unlifted;
    thinness = lift_and_factorise(estimate, team_);
    widened = true;
  }
  const auto thinnest = std::ranges::min_element(thinness);
  if (*thinnest > 0) return widened;
  if (automatic) reject("The variances in X are beyond the range of float64. Rescale X.");
  throw SingularCovariance(
      sentence("Fitting failed: the covariance of component ", thinnest - thinness.begin(),
               " is not positive definite, because its rows are too few or lie in a plane. Use "
               "reg_covar='auto', a larger reg_covar, or fewer components."));
}

template <class Measure, class Complete>
Update EmStep::update(const Estimate& current, const Measure& measure, const Complete& complete) {
  // float32 sums leave about 1e-7 of noise in a correlation. At this much unexplained variance
  // that is a percent of the thinnest direction.
  constexpr double kThinnestInFloat32 = 1e-5;
  const MixtureShape& shape = problem_.shape;
  for (;;) {
    Measurement measurement = measure();
    Statistics& statistics = measurement.statistics;
    Update result{.next = {{shape,
                            std::move(statistics.counts),
                            std::move(statistics.means),
                            std::move(measurement.covariances),
                            {}},
                           current.floors,
                           current.excused,
                           {}}};
    Mixture& next = result.next.mixture;
    for (double& weight : next.weights) weight /= measurement.total_weight;
    result.objective = result.reported = statistics.log_likelihood / measurement.total_weight;
    complete(next, statistics.log_likelihood);
    const auto widened =
        settle(result.next, measurer_.precision() == Precision::float32 ? kThinnestInFloat32 : 0);
    if (widened) {
      result.widened = *widened;
      return result;
    }
    measurer_.raise_precision();
  }
}

Update EmStep::operator()(const Estimate& current, bool may_be_rough) {
  const Mixture& mixture = current.mixture;
  const Index d = mixture.n_features;
  const Index size = mixture.covariance_size();
  MixtureView view = mixture.view();
  std::vector<double> log_weights;
  if (variational_) {
    view.log_weights = log_weights = expected_log_weights(variational_->posterior(mixture), d);
    std::vector<double> slack = variational_->slack(mixture);
    for (Index i = 0; i < std::ssize(current.floors); ++i) slack[i] += current.floors[i];
    measurer_.set_slack(slack);
  } else {
    measurer_.set_slack(current.floors);
  }

  double entropy = 0;
  double total = 0;
  const auto complete = [&](Mixture& next, double log_likelihood) {
    total = log_likelihood;
    if (variational_) entropy = responsibility_entropy(view, next, log_likelihood, total_weight_);
    for (Index k = 0; k < next.n_covariances(); ++k)
      add_ridge(next, problem_.reg_covar.value_or(0), &next.covariances[k * size]);
    for (Index k = 0; k < next.n_components; ++k) {
      if (next.weights[k] >= kEmptyShare) continue;
      std::copy_n(&mixture.means[k * d], d, &next.means[k * d]);
      if (next.covariance_type != CovarianceType::tied && !variational_)
        std::copy_n(&mixture.covariances[k * size], size, &next.covariances[k * size]);
    }
    if (variational_) variational_->add_prior(next);
    if (problem_.fixed.any()) hold_fixed(mixture, next, true);
  };
  const bool rough = may_be_rough && measurer_.lower_precision(mixture);
  Update result =
      update(current, [&] { return measurer_.measure(view, mixture.covariances); }, complete);
  result.rough = rough && measurer_.precision() == Precision::float32;
  if (rough) measurer_.raise_precision();
  if (variational_) {
    result.objective = variational_->bound(mixture, total) / total_weight_;
    result.reported = variational_->bound_after_update(result.next.mixture, entropy);
  }
  return result;
}

Estimate EmStep::maximise(const Assignment& assignment, std::span<const double> anchors) {
  const auto complete = [&](Mixture& next, double /*log_likelihood*/) {
    const Index d = next.n_features;
    const Index size = next.covariance_size();
    std::vector<double> overall;
    for (Index k = 0; k < next.n_components; ++k) {
      if (next.weights[k] >= kEmptyShare) continue;
      std::copy_n(&anchors[k * d], d, &next.means[k * d]);
      if (next.covariance_type == CovarianceType::tied) continue;
      if (overall.empty())
        overall = measure_overall(*problem_.source, next.covariance_type, team_).covariances;
      std::ranges::copy(overall, &next.covariances[k * size]);
    }
    for (Index k = 0; k < next.n_covariances(); ++k)
      add_ridge(next, problem_.reg_covar.value_or(0), &next.covariances[k * size]);
  };
  measurer_.set_slack({});
  return update({}, [&] { return measurer_.measure(assignment, anchors); }, complete).next;
}

bool EmStep::admit(const Estimate& current, Estimate& proposal) const {
  Mixture& mixture = proposal.mixture;
  const double total = std::accumulate(mixture.weights.begin(), mixture.weights.end(), 0.0);
  for (double& weight : mixture.weights) weight /= total;
  if (problem_.fixed.any()) hold_fixed(current.mixture, mixture, false);
  const double least = least_thinness(problem_.source->sample_rows().precision);
  return std::isfinite(total + std::accumulate(mixture.means.begin(), mixture.means.end(), 0.0)) &&
         std::ranges::min(lift_and_factorise(proposal, team_)) >= least;
}

void EmStep::add_prior(Estimate& start) const {
  if (!variational_) return;
  variational_->add_prior(start.mixture);
  settle(start, 0);
}

void EmStep::hold_fixed(const Mixture& current, Mixture& next, bool about_held_means) const {
  const FixedParameters& fixed = problem_.fixed;
  const Index d = next.n_features;
  const Index size = next.covariance_size();
  const bool tied = next.covariance_type == CovarianceType::tied;
  std::vector<double> gap(d);
  double free_before = 0;
  double free_after = 0;
  for (Index k = 0; k < next.n_components; ++k) {
    if (!is_marked(fixed.weights, k)) {
      free_before += current.weights[k];
      free_after += next.weights[k];
    }
    if (!is_marked(fixed.means, k)) continue;
    for (Index j = 0; j < d; ++j) gap[j] = next.means[k * d + j] - current.means[k * d + j];
    if (about_held_means)
      add_outer_product(next, tied ? next.weights[k] : 1, gap.data(),
                        &next.covariances[covariance_offset(next, k)]);
    std::copy_n(&current.means[k * d], d, &next.means[k * d]);
  }
  for (Index k = 0; k < next.n_components && !fixed.weights.empty(); ++k) {
    const bool kept = is_marked(fixed.weights, k) || free_after == 0;
    next.weights[k] = kept ? current.weights[k] : next.weights[k] / free_after * free_before;
  }
  for (Index k = 0; k < next.n_covariances(); ++k) {
    if (is_marked(fixed.covariances, k))
      std::copy_n(&current.covariances[k * size], size, &next.covariances[k * size]);
  }
}

}  // namespace gmmfast
