#include "gaussian/variational.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "gaussian/covariance.hpp"
#include "gaussian/floors.hpp"
#include "gaussian/measurement.hpp"
#include "kernels/sum_of.hpp"

namespace gmmfast {
namespace {

using std::numbers::ln2;
constexpr double kLogTwoPi = 1.8378770664093453;

double log_gamma(double x) {
  return std::lgamma(x);  // NOLINT(concurrency-mt-unsafe): it sets a global sign that nobody reads.
}

/// For x > 0, to about 1e-15.
double digamma(double x) {
  if (!(x > 0)) return std::numeric_limits<double>::quiet_NaN();
  double shift = 0;
  while (x < 12) {
    shift -= 1 / x;
    x += 1;
  }
  const double u = 1 / (x * x);
  const double series =
      u * (1.0 / 12 -
           u * (1.0 / 120 - u * (1.0 / 252 - u * (1.0 / 240 - u * (1.0 / 132 - u * 691 / 32760)))));
  return shift + std::log(x) - 0.5 / x - series;
}

double total(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// E log|precision| - log|E precision|, under a Wishart distribution.
double log_determinant_gap(double degrees, Index n_features) {
  return sum_of(n_features, [&](Index j) {
    return digamma((degrees - static_cast<double>(j)) / 2) - std::log(degrees / 2);
  });
}

/// The components in the order in which their sticks were broken, even if they were sorted since.
std::vector<Index> stick_order(const Posterior& posterior) {
  const std::vector<double>& rest = posterior.rest_concentration;
  std::vector<Index> order(rest.size());
  std::iota(order.begin(), order.end(), 0);
  // What is left for later sticks never grows, and stays the same only across an empty component.
  constexpr double kEmpty = 1 + 1e-9;
  std::ranges::stable_sort(order, std::greater(), [&](Index k) {
    return std::pair(rest[k], posterior.concentration[k] > kEmpty);
  });
  return order;
}

/// E log weight, if `log_of` is the digamma function; log E weight, up to a constant, if it is log.
template <class Log>
std::vector<double> weight_logs(const Posterior& posterior, const Log& log_of) {
  std::vector<double> logs(posterior.concentration.size());
  if (posterior.rest_concentration.empty()) {
    const double whole = log_of(total(posterior.concentration));
    std::ranges::transform(posterior.concentration, logs.begin(),
                           [&](double a) { return log_of(a) - whole; });
    return logs;
  }
  double left_over = 0;
  for (const Index k : stick_order(posterior)) {
    const double whole = log_of(posterior.concentration[k] + posterior.rest_concentration[k]);
    logs[k] = left_over + log_of(posterior.concentration[k]) - whole;
    left_over += log_of(posterior.rest_concentration[k]) - whole;
  }
  return logs;
}

/// The logarithms of the posterior's normalising constants, as far as they vary.
double log_normalisers(const Mixture& mixture, const Posterior& posterior) {
  const auto d = static_cast<double>(mixture.n_features);
  const bool sticks = !posterior.rest_concentration.empty();
  double sum = sticks ? 0 : log_gamma(total(posterior.concentration));
  for (Index k = 0; k < mixture.n_components; ++k) {
    const double degrees = posterior.degrees_of_freedom[k];
    const double log_root =
        log_root_determinant(mixture, &mixture.precisions_cholesky[covariance_offset(mixture, k)]);
    sum += d / 2 * std::log(posterior.mean_precision[k]) -
           degrees * (log_root + d / 2 * (ln2 - std::log(degrees)));
    sum -= sum_of(mixture.n_features,
                  [&](Index j) { return log_gamma((degrees - static_cast<double>(j)) / 2); });
    sum -= log_gamma(posterior.concentration[k]);
    if (!sticks) continue;
    const double rest = posterior.rest_concentration[k];
    sum += log_gamma(posterior.concentration[k] + rest) - log_gamma(rest);
  }
  return sum;
}

/// Calls visit(k, precision, mean less `points`' row k * stride) for each component.
template <class Visit>
void for_each_precision(const MixtureView& mixture, const double* points, Index stride,
                        const Visit& visit) {
  const Index d = mixture.n_features;
  std::vector<double> precision(mixture.covariance_size());
  std::vector<double> gap(d);
  for (Index k = 0; k < mixture.n_components; ++k) {
    if (k < mixture.n_covariances())
      write_precision(mixture, &mixture.precisions_cholesky[covariance_offset(mixture, k)],
                      precision.data());
    for (Index j = 0; j < d; ++j) gap[j] = mixture.means[k * d + j] - points[k * stride + j];
    visit(k, precision.data(), gap.data());
  }
}

}  // namespace

std::vector<double> expected_log_weights(const Posterior& posterior, Index n_features) {
  std::vector<double> logs = weight_logs(posterior, digamma);
  for (Index k = 0; k < std::ssize(logs); ++k) {
    logs[k] += (log_determinant_gap(posterior.degrees_of_freedom[k], n_features) -
                static_cast<double>(n_features) / posterior.mean_precision[k]) /
               2;
  }
  return logs;
}

std::vector<double> expected_weights(const Posterior& posterior) {
  std::vector<double> weights = weight_logs(posterior, [](double x) { return std::log(x); });
  for (double& weight : weights) weight = std::exp(weight);
  const double sum = total(weights);
  for (double& weight : weights) weight /= sum;
  return weights;
}

Prior choose_prior(const Problem& problem, const PriorOptions& options, const Estimate& pilot,
                   const Team& team) {
  const MixtureShape& shape = problem.shape;
  const auto d = static_cast<double>(shape.n_features);
  Measurement overall = measure_overall(
      *problem.source, shape.has_matrices() ? CovarianceType::full : shape.covariance_type, team,
      Precision::float64);
  Prior prior{options.weights,
              options.concentration.value_or(1 / static_cast<double>(shape.n_components)),
              options.mean_precision.value_or(1),
              options.degrees_of_freedom.value_or(d),
              std::move(overall.statistics.means),
              std::move(overall.covariances)};
  if (!options.mean.empty()) prior.mean.assign(options.mean.begin(), options.mean.end());

  double mean_precision = 1;
  double covariance_share = 1;
  if (!pilot.mixture.weights.empty()) {
    const std::vector<char> degenerate = degenerate_components(problem, pilot, team);
    for_each_precision(
        pilot.mixture.view(), prior.mean.data(), 0,
        [&](Index k, const double* precision, const double* gap) {
          if (degenerate[k] != 0) return;
          mean_precision = std::min(mean_precision, d / quadratic_form(shape, precision, gap));
          covariance_share =
              std::min(covariance_share,
                       d / std::abs(trace_of_product(shape, precision, prior.covariance.data())));
        });
  }
  if (options.adapt_mean_precision && !options.mean_precision)
    prior.mean_precision = mean_precision;
  // Unadapted, it is the unbiased estimate, as in scikit-learn.
  const double count = overall.total_weight;
  if (!options.adapt_covariance) covariance_share = count > 1 + 1e-6 ? count / (count - 1) : 1;
  for (double& entry : prior.covariance) entry *= covariance_share;
  if (!options.covariance.empty())
    prior.covariance.assign(options.covariance.begin(), options.covariance.end());
  return prior;
}

Posterior Variational::posterior(const Mixture& mixture) const {
  const Index n = mixture.n_components;
  const bool sticks = prior_->weights == WeightPrior::dirichlet_process;
  const bool tied = mixture.covariance_type == CovarianceType::tied;
  Posterior result{std::vector<double>(n), std::vector<double>(sticks ? n : 0),
                   std::vector<double>(n), std::vector<double>(n)};
  double later = 0;
  for (Index k = n - 1; k >= 0; --k) {
    const double count = mixture.weights[k] * total_weight_;
    result.concentration[k] = (sticks ? 1 : prior_->concentration) + count;
    if (sticks) result.rest_concentration[k] = prior_->concentration + later;
    result.mean_precision[k] = prior_->mean_precision + count;
    result.degrees_of_freedom[k] =
        prior_->degrees_of_freedom + (tied ? total_weight_ / static_cast<double>(n) : count);
    later += count;
  }
  return result;
}

void Variational::add_prior(Mixture& mixture) const {
  const Index d = mixture.n_features;
  const Index size = mixture.covariance_size();
  // A tied covariance is the mean of what each component would have.
  const auto sharers =
      static_cast<double>(mixture.n_components) / static_cast<double>(mixture.n_covariances());
  const Posterior after = posterior(mixture);
  for (Index k = 0; k < mixture.n_covariances(); ++k) {
    // Even an empty component keeps a trace of the ridge: a constant column's prior is zero.
    constexpr double kLeastCount = 10 * std::numeric_limits<double>::epsilon();
    const double count =
        std::max((sharers > 1 ? 1 / sharers : mixture.weights[k]) * total_weight_, kLeastCount);
    double* covariance = &mixture.covariances[k * size];
    for (Index i = 0; i < size; ++i)
      covariance[i] = (prior_->covariance[i] + count * covariance[i]) / after.degrees_of_freedom[k];
  }
  std::vector<double> gap(d);
  for (Index k = 0; k < mixture.n_components; ++k) {
    double* mean = &mixture.means[k * d];
    const double pull = prior_->mean_precision / after.mean_precision[k];
    for (Index j = 0; j < d; ++j) {
      gap[j] = mean[j] - prior_->mean[j];
      mean[j] -= pull * gap[j];
    }
    add_outer_product(
        mixture,
        pull * mixture.weights[k] * total_weight_ / (sharers * after.degrees_of_freedom[k]),
        gap.data(), &mixture.covariances[covariance_offset(mixture, k)]);
  }
}

std::vector<double> Variational::slack(const Mixture& mixture) const {
  std::vector<double> result;
  for (Index k = 0; k < mixture.n_covariances(); ++k) {
    const double share =
        mixture.n_covariances() == 1 ? 1 : std::max(mixture.weights[k], kEmptyShare);
    for (Index j = 0; j < mixture.n_variances(); ++j) {
      result.push_back(prior_->covariance[variance_index(mixture, 0, j)] / (share * total_weight_));
    }
  }
  return result;
}

double Variational::bound(const Mixture& mixture, double log_likelihood) const {
  const Posterior q = posterior(mixture);
  const auto d = static_cast<double>(mixture.n_features);
  const std::vector<double> log_weights = weight_logs(q, digamma);
  // The posterior's divergence from the prior, beyond their normalising constants.
  double divergence = 0;
  for_each_precision(
      mixture.view(), prior_->mean.data(), 0,
      [&](Index k, const double* precision, const double* gap) {
        const double degrees = q.degrees_of_freedom[k];
        const double log_determinant =
            log_determinant_gap(degrees, mixture.n_features) +
            2 * log_root_determinant(mixture,
                                     &mixture.precisions_cholesky[covariance_offset(mixture, k)]);
        divergence += mixture.weights[k] * total_weight_ * log_weights[k];
        divergence += (d * (prior_->mean_precision / q.mean_precision[k] - 1 - degrees) +
                       prior_->mean_precision * quadratic_form(mixture, precision, gap) +
                       (degrees - prior_->degrees_of_freedom) * log_determinant +
                       trace_of_product(mixture, precision, prior_->covariance.data())) /
                      2;
      });
  return log_likelihood + total_weight_ * d / 2 * kLogTwoPi - log_normalisers(mixture, q) -
         divergence;
}

double Variational::bound_after_update(const Mixture& next, double entropy) const {
  return entropy - log_normalisers(next, posterior(next));
}

double responsibility_entropy(const MixtureView& mixture, const Mixture& measured,
                              double log_likelihood, double total_weight) {
  // Each row's entropy is its log density less the mean of its log terms, and that mean is linear
  // in the moments.
  const auto d = static_cast<double>(mixture.n_features);
  double mean_term = 0;
  for_each_precision(mixture, measured.means.data(), mixture.n_features,
                     [&](Index k, const double* precision, const double* gap) {
                       const Index offset = covariance_offset(mixture, k);
                       const double distance =
                           trace_of_product(mixture, precision, &measured.covariances[offset]) +
                           quadratic_form(mixture, precision, gap);
                       mean_term +=
                           measured.weights[k] *
                           (mixture.log_weights[k] +
                            log_root_determinant(mixture, &mixture.precisions_cholesky[offset]) -
                            (d * kLogTwoPi + distance) / 2);
                     });
  return log_likelihood - total_weight * mean_term;
}

}  // namespace gmmfast
