// Stepwise EM. The current parameters are all that is remembered of earlier rows.
#include <algorithm>
#include <cmath>

#include "errors.hpp"
#include "gaussian/covariance.hpp"
#include "gaussian/fit.hpp"
#include "gmmfast/online.hpp"
#include "streams/online_batch.hpp"

namespace gmmfast {
namespace {

std::vector<double> copy_of(std::span<const double> values) {
  return {values.begin(), values.end()};
}

/// The batch's share of the new statistics: t^-0.7 for the t-th of equal batches. Small batches
/// forget no faster than those of kLeastWeight, or noise would collapse components.
double step_size(double batch_weight, double total_weight) {
  constexpr double kExponent = 0.7;
  constexpr double kLeastWeight = 1000;
  const double pace = std::min(std::max(batch_weight, kLeastWeight) / total_weight, 1.0);
  return batch_weight / total_weight * std::pow(pace, kExponent - 1);
}

/// The inverse of Variational::add_prior.
void remove_prior(const PriorOptions& prior, double total_weight, Mixture& mixture) {
  if (!prior.mean_precision || !prior.degrees_of_freedom ||
      std::ssize(prior.mean) != mixture.n_features ||
      std::ssize(prior.covariance) != mixture.covariance_size()) {
    reject("An online step needs the whole prior.");
  }
  // Of a component that is switched off, rounding leaves nothing but the prior.
  constexpr double kLeastCount = 1e-9;
  const Index d = mixture.n_features;
  const Index size = mixture.covariance_size();
  const auto sharers =
      static_cast<double>(mixture.n_components) / static_cast<double>(mixture.n_covariances());
  const auto covariance_count = [&](Index k) {
    return (sharers > 1 ? 1 / sharers : mixture.weights[k]) * total_weight;
  };
  const double strength = *prior.mean_precision;
  const double degrees = *prior.degrees_of_freedom;
  std::vector<double> gap(d);
  for (Index k = 0; k < mixture.n_components; ++k) {
    const double count = mixture.weights[k] * total_weight;
    if (count < kLeastCount * strength) {
      mixture.weights[k] = 0;
      continue;
    }
    for (Index j = 0; j < d; ++j) {
      gap[j] = mixture.means[k * d + j] - prior.mean[j];
      mixture.means[k * d + j] += strength / count * gap[j];
    }
    add_outer_product(
        mixture, -strength * (1 + strength / count) / (sharers * (degrees + covariance_count(k))),
        gap.data(), &mixture.covariances[covariance_offset(mixture, k)]);
  }
  for (Index k = 0; k < mixture.n_covariances(); ++k) {
    const double count = covariance_count(k);
    for (Index i = 0; i < size && count > 0; ++i) {
      double& entry = mixture.covariances[k * size + i];
      entry = ((degrees + count) * entry - prior.covariance[i]) / count;
    }
  }
}

/// A constant column's prior has no variance, and would wear the column's floor away where a
/// component has few rows. Returns the prior's covariance with that floor in its place.
std::vector<double> floored_prior(const GaussianMixtureOptions& options, const PriorOptions& prior,
                                  Index n_features) {
  const MixtureShape shape{options.covariance_type, options.n_components, n_features};
  std::vector<double> covariance = copy_of(prior.covariance);
  if (options.reg_covar || std::ssize(covariance) != shape.covariance_size()) return covariance;
  for (Index j = 0; j < shape.n_variances(); ++j) {
    const Index entry = variance_index(shape, 0, j);
    if (covariance[entry] == 0)
      covariance[entry] = prior.degrees_of_freedom.value_or(0) * options.covariances_init[entry];
  }
  return covariance;
}

/// The shares, means and covariances of the earlier rows themselves, without ridge or prior.
Mixture earlier_moments(const GaussianMixtureOptions& options, Index n_features, double weight) {
  Mixture moments{{options.covariance_type, options.n_components, n_features},
                  copy_of(options.weights_init),
                  copy_of(options.means_init),
                  copy_of(options.covariances_init),
                  {}};
  if (options.variational) remove_prior(*options.variational, weight, moments);
  for (Index k = 0; k < moments.n_covariances(); ++k) {
    for (Index j = 0; j < moments.n_variances(); ++j)
      moments.covariances[variance_index(moments, k, j)] -= options.reg_covar.value_or(0);
  }
  return moments;
}

/// Statistics of the components `first` to `first + count`, as rows of this total weight.
Statistics statistics_of(const Mixture& moments, double weight, Moment moment, Index first,
                         Index count) {
  const Index d = moments.n_features;
  Statistics result{.n_components = count, .n_features = d};
  for (Index k = first; k < first + count; ++k) {
    const double rows = moments.weights[k] * weight;
    result.counts.push_back(rows);
    for (Index i = 0; i < d; ++i) {
      result.means.push_back(moments.means[k * d + i]);
      const double* variance = &moments.covariances[variance_index(moments, k, i)];
      if (moment == Moment::variances) result.scatter.push_back(rows * *variance);
      for (Index j = 0; j < d && moment == Moment::covariances; ++j)
        result.scatter.push_back(moments.has_matrices() || i == j ? rows * variance[j - i] : 0);
    }
  }
  return result;
}

/// Where a batch sits exactly on a mean, as in a constant column, it leaves the variance as it is.
/// A floor would otherwise be forgotten bit by bit, until it underflowed.
void keep_floors(const Statistics& earlier, const OnlineBatch& rows, Statistics& batch) {
  constexpr double kNoSpread = 1e-12;
  constexpr double kReach = 10;  // In standard deviations.
  const Index d = batch.n_features;
  const Index size = batch.scatter_size();
  for (Index k = 0; k < batch.n_components && size > 0; ++k) {
    for (Index j = 0; j < d && earlier.counts[k] > 0; ++j) {
      const double usual = earlier.squared_deviation(k, j) / earlier.counts[k] * batch.counts[k];
      const double gap = batch.means[k * d + j] - earlier.means[k * d + j];
      double& scatter = batch.scatter[k * size + j * (size == d ? 1 : d + 1)];
      const double moved = batch.counts[k] * gap * gap;
      if (scatter + moved < kNoSpread * usual) scatter = usual;
      // Gaps bring their share of the old variance, so only the rows can tell.
      if (rows.is_complete() || !(scatter < usual && moved < kNoSpread * usual)) continue;
      const double deviation = std::sqrt(usual / batch.counts[k]);
      if (!rows.has_value_around(j, earlier.means[k * d + j], std::sqrt(kNoSpread) * deviation,
                                 kReach * deviation))
        scatter = usual;
    }
  }
}

/// A batch and the faded statistics of earlier rows, as one data set. An ordinary EM step on it is
/// the online step.
class OnlineSource final : public Source {
 public:
  OnlineSource(const OnlineBatch& batch, const GaussianMixtureOptions& options, double weight_seen)
      : batch_(&batch),
        earlier_(earlier_moments(options, batch.sample_rows().n_features, weight_seen)),
        total_weight_(weight_seen + batch.total_weight()),
        step_(step_size(batch.total_weight(), total_weight_)) {}

  [[nodiscard]] Statistics pass(const MomentRequest& request, const Team& team) const override {
    Statistics fresh = batch_->pass(request, team);
    const bool as_one = std::holds_alternative<AllRows>(request.assignment);
    if (!as_one) mean_log_density_ = fresh.log_likelihood / batch_->total_weight();
    const double scale = total_weight_ / batch_->total_weight();
    fresh.log_likelihood *= scale;
    for (double& count : fresh.counts) count *= step_ * scale;
    for (double& entry : fresh.scatter) entry *= step_ * scale;

    const double weight = (1 - step_) * total_weight_;
    // A batch with gaps gives scatter even when it is asked for the means.
    const bool unasked = request.moment == Moment::means && !fresh.scatter.empty();
    const Moment moment = unasked ? Moment::covariances : request.moment;
    Statistics all = statistics_of(earlier_, weight, moment, 0, fresh.n_components);
    for (Index k = 1; as_one && k < earlier_.n_components; ++k)
      all.merge(statistics_of(earlier_, weight, moment, k, 1));
    keep_floors(all, *batch_, fresh);
    all.merge(fresh);
    return all;
  }
  [[nodiscard]] const Dataset& sample_rows() const override { return batch_->sample_rows(); }
  [[nodiscard]] const Dataset& observed_rows() const override { return batch_->observed_rows(); }
  [[nodiscard]] bool is_complete() const override { return batch_->is_complete(); }
  [[nodiscard]] bool is_in_memory() const override { return false; }
  [[nodiscard]] double total_weight() const override { return total_weight_; }
  [[nodiscard]] double mean_log_density() const { return mean_log_density_; }

 private:
  const OnlineBatch* batch_;
  Mixture earlier_;
  double total_weight_;
  double step_;
  mutable double mean_log_density_ = 0;
};

}  // namespace

GaussianMixtureFit update_gaussian_mixture(const Rows& batch, const GaussianMixtureOptions& options,
                                           double weight_seen, const Execution& execution) {
  if (!(weight_seen >= 0)) reject("weight_seen must not be negative.");
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const OnlineBatch rows(batch, options, team);
  GaussianMixtureOptions one_step = options;
  one_step.tol = 0;
  one_step.max_iter = 1;
  one_step.resumes = true;
  // A first batch is all the data, so it gets a fit's floors. There are no earlier ones to keep.
  if (weight_seen == 0 && !options.variational)
    return fit_gaussian_mixture(Dataset(batch), one_step, team);
  std::vector<double> prior_covariance;
  if (auto& prior = one_step.variational)
    prior->covariance = prior_covariance = floored_prior(options, *prior, batch.n_features);
  const OnlineSource source(rows, one_step, weight_seen);
  GaussianMixtureFit fit = fit_gaussian_mixture(source, one_step, team);
  fit.trace.objectives = {source.mean_log_density()};
  return fit;
}

}  // namespace gmmfast
