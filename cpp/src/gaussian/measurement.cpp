#include "gaussian/measurement.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gaussian/covariance.hpp"
#include "kernels/sum_of.hpp"

namespace gmmfast {
namespace {

/// How many times larger than a variance the terms that cancel to give it may be.
double cancellation_limit(Precision precision) {
  return precision == Precision::float32 ? 64 : 1024;
}

bool all_finite(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value * 0;
  return sum == 0;
}

bool is_finite(const Measurement& measurement, const MixtureShape& shape) {
  // A matrix is finite wherever its diagonal is.
  double sum = measurement.statistics.log_likelihood * 0 + measurement.total_weight * 0;
  for (Index k = 0; k < shape.n_covariances(); ++k) {
    for (Index j = 0; j < shape.n_features; ++j) {
      sum += measurement.covariances[variance_index(shape, k, j)] * 0;
    }
  }
  return sum == 0 && all_finite(measurement.statistics.means);
}

/// The scatter within components is the overall scatter, which never changes, less the scatter of
/// the means.
std::vector<double> tied_from_overall(const Measurement& overall, const Statistics& statistics) {
  std::vector<double> covariance = overall.covariances;
  subtract_spread_of_means(statistics, overall.statistics.means, overall.total_weight, covariance);
  return covariance;
}

std::vector<double> covariances_from_scatter(const Measurement& measurement,
                                             const MixtureShape& shape) {
  const Statistics& statistics = measurement.statistics;
  const Index size = statistics.scatter_size();
  std::vector<double> covariances(shape.n_covariances() * shape.covariance_size());
  for (Index k = 0; k < shape.n_components; ++k) {
    if (measurement.is_empty(k)) continue;
    const double* scatter = &statistics.scatter[k * size];
    const double count = statistics.counts[k];
    if (shape.covariance_type == CovarianceType::tied) {
      for (Index i = 0; i < size; ++i) covariances[i] += scatter[i] / measurement.total_weight;
    } else if (shape.covariance_type == CovarianceType::spherical) {
      for (Index i = 0; i < size; ++i) covariances[k] += scatter[i];
      covariances[k] /= count * static_cast<double>(size);
    } else {
      for (Index i = 0; i < size; ++i) covariances[k * size + i] = scatter[i] / count;
    }
  }
  return covariances;
}

/// One over feature j's variance in component k, given the other features.
double precision_along(const MixtureView& mixture, Index k, Index j) {
  const double* row = &mixture.precisions_cholesky[variance_index(mixture, k, j)];
  return dot(row, row, mixture.has_matrices() ? mixture.n_features - j : 1);
}

}  // namespace

Measurer::Measurer(const Source& source, const MixtureShape& shape, double ridge, const Team& team)
    : source_(&source),
      shape_(shape),
      ridge_(ridge),
      team_(team),
      precision_(source.sample_rows().precision) {}

Measurement Measurer::measure(const MixtureView& mixture, std::span<const double> covariances) {
  if (shape_.covariance_type == CovarianceType::tied && shape_.n_features > 1) {
    if (overall_.covariances.empty()) {
      overall_ = measure_overall(*source_, CovarianceType::full, team_);
    }
    if (can_subtract_from_total(covariances)) {
      const MomentRequest request{mixture, anchors_for(mixture, Moment::means), Moment::means,
                                  precision_};
      Measurement measurement = run(request);
      if (is_precise(measurement, request, covariances) &&
          can_subtract_from_total(measurement.covariances)) {
        return measurement;
      }
    }
  }
  return measure(mixture, anchors_for(mixture, highest_moment()), covariances);
}

bool Measurer::lower_precision(const Mixture& mixture) {
  if (precision_ != Precision::float64 || shape_.covariance_type != CovarianceType::full ||
      source_->sample_rows().precision != Precision::float64 || !source_->is_in_memory() ||
      !source_->is_complete())
    return false;
  // In a component's thinnest widths, squared. float32 then moves a row by under 1e-4 of such a
  // width, and a variance by about 0.1%.
  constexpr double kFarthest = 1e6;
  constexpr double kLongest = 1e4;
  const Index d = shape_.n_features;
  const MixtureView view = mixture.view();
  const std::vector<double> centroid = centroid_of(view);
  for (Index k = 0; k < shape_.n_components; ++k) {
    for (Index j = 0; j < d; ++j) {
      const double gap = mixture.means[k * d + j] - centroid[j];
      const double variance = mixture.covariances[variance_index(shape_, k, j)];
      if (!((gap * gap / kFarthest + variance / kLongest) * precision_along(view, k, j) <= 1))
        return false;
    }
  }
  precision_ = Precision::float32;
  return true;
}

std::span<const double> Measurer::anchors_for(const MixtureView& mixture, Moment moment) {
  const Index d = shape_.n_features;
  const MomentLayout layout{moment, d};
  if (!gains_from_shared_anchor(layout, shape_.n_components)) return mixture.means;
  const std::vector<double> centroid = centroid_of(mixture);
  // This leaves room for a variance to shrink before is_precise objects.
  const double limit = cancellation_limit(precision_) / 4;
  anchors_.assign(mixture.means.begin(), mixture.means.end());
  Index n_near = 0;
  for (Index k = 0; k < shape_.n_components; ++k) {
    bool is_near = true;
    for (Index j = 0; j < d && is_near; ++j) {
      const double gap = mixture.means[k * d + j] - centroid[j];
      is_near = gap * gap * precision_along(mixture, k, j) <= limit;
    }
    if (is_near) std::ranges::copy(centroid, &anchors_[k * d]);
    n_near += static_cast<Index>(is_near);
  }
  return gains_from_shared_anchor(layout, n_near) ? anchors_ : mixture.means;
}

Measurement Measurer::measure(const Assignment& assignment, std::span<const double> anchors,
                              std::span<const double> old_covariances) {
  MomentRequest request{assignment, anchors, highest_moment(), precision_};
  Measurement measurement = run(request);
  // Each repeat brings an anchor some fifteen digits closer.
  constexpr int kMostRepeats = 4;
  std::vector<double> better_anchors;
  for (int repeat = 0; repeat < kMostRepeats; ++repeat) {
    if (is_precise(measurement, request, old_covariances)) break;
    if (is_finite(measurement, shape_)) {
      better_anchors = std::move(measurement.statistics.means);
      request.anchors = better_anchors;
    } else if (request.careful) {
      break;
    }
    request.precision = Precision::float64;
    request.careful = true;
    if (source_->sample_rows().precision == Precision::float64) raise_precision();
    measurement = run(request);
  }
  if (!is_finite(measurement, shape_)) source_->observed_rows().reject_non_finite();
  return measurement;
}

Measurement Measurer::run(const MomentRequest& request) const {
  Measurement measurement;
  measurement.statistics = source_->pass(request, team_);
  measurement.total_weight = measurement.statistics.total_weight();
  measurement.covariances = measurement.statistics.scatter.empty()
                                ? tied_from_overall(overall_, measurement.statistics)
                                : covariances_from_scatter(measurement, shape_);
  return measurement;
}

bool Measurer::is_precise(const Measurement& measurement, const MomentRequest& request,
                          std::span<const double> old_covariances) const {
  if (!is_finite(measurement, shape_)) return false;
  const double limit = cancellation_limit(request.precision);
  // Below this, products of float32 deviations and small responsibilities underflow.
  const double smallest = request.precision == Precision::float32 ? 1e-20 : 0;
  const bool check_shrinkage = !request.careful && !old_covariances.empty();
  for (Index k = 0; k < shape_.n_components; ++k) {
    if (measurement.is_empty(k)) continue;
    for (Index j = 0; j < shape_.n_features; ++j) {
      const Index i = k * shape_.n_features + j;
      const Index entry = variance_index(shape_, k, j);
      const double variance = padded(measurement.covariances, k, j);
      const double shift = measurement.statistics.means[i] - request.anchors[i];
      const double cancelled = shift * shift + (check_shrinkage ? old_covariances[entry] : 0);
      if (cancelled > limit * variance || variance < smallest) return false;
    }
  }
  return true;
}

double Measurer::padded(std::span<const double> covariances, Index k, Index j) const {
  const double variance = covariances[variance_index(shape_, k, j)] + ridge_;
  if (slack_.empty()) return variance;
  return variance +
         slack_[k % shape_.n_covariances() * shape_.n_variances() + j % shape_.n_variances()];
}

bool Measurer::can_subtract_from_total(std::span<const double> covariance) const {
  // The overall covariance was measured in the rows' own precision.
  if (precision_ != source_->sample_rows().precision) return false;
  for (Index j = 0; j < shape_.n_features; ++j) {
    if (!survives_subtraction(padded(covariance, 0, j),
                              overall_.covariances[variance_index(shape_, 0, j)],
                              overall_.statistics.means[j], precision_))
      return false;
  }
  return true;
}

void subtract_spread_of_means(const Statistics& statistics, std::span<const double> overall_mean,
                              double total_weight, std::span<double> covariance) {
  const Index d = statistics.n_features;
  std::vector<double> gap(d);
  for (Index k = 0; k < statistics.n_components; ++k) {
    const double weight = statistics.counts[k] / total_weight;
    for (Index j = 0; j < d; ++j) gap[j] = statistics.means[k * d + j] - overall_mean[j];
    for (Index i = 0; i < d; ++i) {
      for (Index j = 0; j < d; ++j) covariance[i * d + j] -= weight * (gap[i] * gap[j]);
    }
  }
}

bool survives_subtraction(double variance, double overall_variance, double overall_mean,
                          Precision precision) {
  // The means' own rounding enters too, multiplied by their distances from each other.
  const double mean = precision == Precision::float64 ? overall_mean : 0;
  const double cancelled = overall_variance + std::abs(mean) * std::sqrt(overall_variance);
  return cancelled <= cancellation_limit(precision) * variance;
}

Measurement measure_overall(const Source& source, CovarianceType type, const Team& team,
                            Precision least_precision) {
  const Dataset& rows = source.sample_rows();
  // The median of a few rows is near the mean in all but contrived data, and exact in a constant
  // column.
  constexpr Index kProbes = 5;
  std::vector<double> anchor(rows.n_features);
  for (Index j = 0; j < rows.n_features; ++j) {
    double probes[kProbes];
    for (Index i = 0; i < kProbes; ++i) {
      probes[i] = rows.at((2 * i + 1) * rows.n_samples / (2 * kProbes), j);
      if (!std::isfinite(probes[i])) rows.reject_non_finite();
    }
    std::ranges::sort(probes);
    anchor[j] = probes[kProbes / 2];
  }
  Measurer measurer(source, {type, 1, rows.n_features}, 0, team);
  if (least_precision == Precision::float64) measurer.raise_precision();
  return measurer.measure(AllRows{}, anchor);
}

std::vector<double> overall_mean_for_each(const Source& source, Index n_components,
                                          const Team& team) {
  const auto mean = measure_overall(source, CovarianceType::diag, team).statistics.means;
  std::vector<double> anchors;
  for (Index k = 0; k < n_components; ++k) anchors.insert(anchors.end(), mean.begin(), mean.end());
  return anchors;
}

}  // namespace gmmfast
