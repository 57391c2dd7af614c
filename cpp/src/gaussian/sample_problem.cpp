#include "gaussian/sample_problem.hpp"

#include <algorithm>

#include "gaussian/starts.hpp"

namespace gmmfast {
namespace {

/// Enough rows to tell the optima apart, and few enough that the search costs some full passes.
Index subsample_size(const MixtureShape& shape, Index n_samples) {
  const Index d = shape.n_features;
  const Index rows_per_component =
      shape.covariance_type == CovarianceType::full ? d * (d + 3) + 60 : 100;
  const Index share = std::min<Index>(n_samples / 16, 50'000);
  return std::max({Index{2000}, shape.n_components * rows_per_component, share});
}

}  // namespace

SampleProblem::SampleProblem(const Problem& whole)
    : source_(whole.source->sample_rows()),
      problem_{&source_, whole.columns, whole.shape, whole.reg_covar} {
  problem_.has_rough_steps = whole.has_rough_steps;
  if (!whole.source->is_in_memory()) move_to(source_);
}

void SampleProblem::move_to(const Source& source) {
  problem_.source = &source;
  problem_.columns = &columns_.emplace_back(source);
}

double SampleProblem::thin_out(Random random, const Team& team) {
  const Index n_samples = source_.sample_rows().n_samples;
  const Index size = subsample_size(problem_.shape, n_samples);
  if (n_samples <= 2 * size) return 1;
  const Source& subsample = subsample_.emplace(problem_, size, random, team).source();
  const Index n_drawn = subsample.sample_rows().n_samples;
  // Weights that rest on a few rows leave nothing to gain from a sample.
  if (n_drawn <= size / 2) return 1;
  move_to(subsample);
  return static_cast<double>(n_samples) / static_cast<double>(n_drawn);
}

Estimate SampleProblem::for_all_rows(Estimate estimate) const {
  revive_empty(estimate.mixture, source_.sample_rows().n_samples);
  if (columns_.empty()) return estimate;
  // Without its floors: a component that collapsed on a sample may be healthy on all rows.
  return {std::move(estimate.mixture)};
}

}  // namespace gmmfast
