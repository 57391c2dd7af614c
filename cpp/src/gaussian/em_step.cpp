#include "gaussian/em_step.hpp"

#include <algorithm>

#include "errors.hpp"
#include "gaussian/covariance.hpp"
#include "machine.hpp"

namespace gmmfast {
namespace {

void add_ridge(const MixtureShape& shape, double ridge, double* covariance) {
  const Index step = shape.has_matrices() ? shape.n_features + 1 : 1;
  for (Index i = 0; i < shape.covariance_size(); i += step) covariance[i] += ridge;
}

}  // namespace

EmStep::EmStep(const Source& source, const MixtureShape& shape, double reg_covar, const Team& team)
    : source_(&source),
      shape_(shape),
      reg_covar_(reg_covar),
      team_(team),
      measurer_(source, shape, reg_covar, team) {
  // The old and new covariances and factors, the sums, the scatter and the packed factors.
  constexpr double kCopies = 7;
  const auto d = static_cast<double>(shape.n_features);
  require_memory(kCopies * sizeof(double) * static_cast<double>(shape.n_components) * d *
                     (shape.has_matrices() ? d : 1),
                 "A mixture with this n_components, covariance_type and number of features");
}

template <class Measure, class Keep>
Update EmStep::update(const Measure& measure, const Keep& keep_empty) {
  // float32 sums leave about 1e-7 of noise in a correlation. At this much unexplained variance
  // that is a percent of the thinnest direction.
  constexpr double kThinnestInFloat32 = 1e-5;
  const Index size = shape_.covariance_size();
  for (;;) {
    Measurement measurement = measure();
    Update result{.mixture = {shape_,
                              measurement.statistics.counts,
                              std::move(measurement.statistics.means),
                              std::move(measurement.covariances),
                              {}},
                  .objective = measurement.statistics.log_likelihood / measurement.total_weight};
    Mixture& next = result.mixture;
    for (double& weight : next.weights) weight /= measurement.total_weight;
    for (Index k = 0; k < shape_.n_covariances(); ++k) {
      add_ridge(shape_, reg_covar_, &next.covariances[k * size]);
    }
    for (Index k = 0; k < shape_.n_components; ++k) {
      if (measurement.is_empty(k)) keep_empty(k, next);
    }

    next.precisions_cholesky.resize(next.covariances.size());
    std::vector<double>& thinness = measurement.statistics.counts;
    thinness.resize(shape_.n_covariances());
    team_.for_each(shape_.n_covariances(), factorisation_cycles(shape_), [&](Index k) {
      thinness[k] =
          factorise(shape_, &next.covariances[k * size], &next.precisions_cholesky[k * size]);
    });
    const auto thinnest = std::ranges::min_element(thinness);
    if (*thinnest < kThinnestInFloat32 && measurer_.raise_precision()) continue;
    if (*thinnest > 0) return result;
    reject("Fitting failed: the covariance of component ", thinnest - thinness.begin(),
           " is not positive definite, because its rows are too few or lie in a plane. Use "
           "reg_covar='auto', a larger reg_covar, or fewer components.");
  }
}

Update EmStep::operator()(const Mixture& current) {
  const Index d = shape_.n_features;
  const Index size = shape_.covariance_size();
  return update([&] { return measurer_.measure(current); },
                [&](Index k, Mixture& next) {
                  std::copy_n(&current.means[k * d], d, &next.means[k * d]);
                  if (shape_.covariance_type == CovarianceType::tied) return;
                  std::copy_n(&current.covariances[k * size], size, &next.covariances[k * size]);
                });
}

Mixture EmStep::maximise(const Assignment& assignment, std::span<const double> anchors) {
  const Index d = shape_.n_features;
  std::vector<double> overall;
  const auto keep_empty = [&](Index k, Mixture& next) {
    std::copy_n(&anchors[k * d], d, &next.means[k * d]);
    if (shape_.covariance_type == CovarianceType::tied) return;
    if (overall.empty()) {
      overall = measure_overall(*source_, shape_.covariance_type, team_).covariances;
      add_ridge(shape_, reg_covar_, overall.data());
    }
    std::ranges::copy(overall, &next.covariances[k * overall.size()]);
  };
  return update([&] { return measurer_.measure(assignment, anchors); }, keep_empty).mixture;
}

}  // namespace gmmfast
