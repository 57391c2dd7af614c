#include "gaussian/floors.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "gaussian/covariance.hpp"
#include "gaussian/lift.hpp"

namespace gmmfast {
namespace {

/// Of a column's squared spacing: a variance this small has collapsed onto one value.
constexpr double kSpikeShare = 1.0 / 100;
/// Of the same: the variance of the rounding itself, under which a component is reported.
constexpr double kRoundingShare = 1.0 / 12;
/// Of the typical component's variance: a floor wide enough to score new rows sensibly.
constexpr double kFloorShare = 1e-3;

/// Not quite a half, so that rounding does not decide between two components of equal weight.
constexpr double kHalf = 0.4999;

/// The weighted mean over the covariances of the entry at `index` in the first.
double pooled(const Mixture& mixture, Index index) {
  double sum = 0;
  for (Index k = 0; k < mixture.n_components; ++k) {
    sum += mixture.weights[k] * mixture.covariances[covariance_offset(mixture, k) + index];
  }
  return sum;
}

/// The columns that are thin in the mean of all covariances less `ridge`, and in the data too.
/// Neither alone will do: distant clusters make the data thin, and collapsed ones the mean.
std::vector<char> dependent_columns(const Problem& problem, const Mixture& mixture, double ridge,
                                    const Team& team) {
  const Index d = mixture.n_features;
  std::vector<double> within(d * d);
  for (Index i = 0; i < d * d; ++i) within[i] = pooled(mixture, i) - (i % (d + 1) == 0 ? ridge : 0);
  std::vector<char> marks =
      thin_columns(std::move(within), d, least_thinness(problem.source->sample_rows().precision));
  for (Index j = 0; j < d; ++j)
    marks[j] = static_cast<char>(marks[j] != 0 && problem.columns->is_dependent(j, team));
  return marks;
}

class FloorSetter {
 public:
  FloorSetter(const Problem& problem, Estimate& estimate, const Team& team)
      : columns_(problem.columns),
        has_gaps_(!problem.source->is_complete()),
        shape_(problem.shape),
        estimate_(&estimate),
        team_(team) {}

  [[nodiscard]] bool has_floor(Index k, Index j) const {
    return !estimate_->floors.empty() && estimate_->floors[k * shape_.n_variances() + j] > 0;
  }

  [[nodiscard]] bool is_excused(Index j) const {
    return !estimate_->excused.empty() && estimate_->excused[j] != 0;
  }

  /// Gives every component the same floor, which leaves the other columns to decide alone.
  void excuse(Index j) {
    estimate_->excused.resize(shape_.n_variances());
    estimate_->excused[j] = 1;
    for (Index k = 0; k < shape_.n_covariances(); ++k)
      raise(k, j, columns_->token_variance(j, team_));
  }

  void widen(Index k, Index j, double least) {
    const double floor = std::max(least, kFloorShare * typical_variance(j));
    raise(k, j, is_spike(j, floor) ? spike_variance(j) : floor);
  }

  /// The exact spacing takes a sort of the column, so the plain cases are settled first.
  [[nodiscard]] bool is_spike(Index j, double variance) const {
    if (variance <= 0) return true;
    const bool within = all_columns_of(
        j, [&](Index i) { return columns_->is_within_spacing(i, variance, kSpikeShare, team_); });
    // Gaps hand on a share of the old variance, so a constant column's shrinks but never vanishes.
    return within && (variance <= spike_variance(j) || (has_gaps_ && overall_variance(j) == 0));
  }

  [[nodiscard]] double overall_variance(Index j) const {
    double sum = 0;
    all_columns_of(j, [&](Index i) {
      sum += columns_->variances(team_)[i];
      return true;
    });
    return sum * static_cast<double>(shape_.n_variances()) / static_cast<double>(shape_.n_features);
  }

 private:
  /// A spherical variance stands for all columns.
  template <class Test>
  bool all_columns_of(Index j, const Test& test) const {
    for (; j < shape_.n_features; j += shape_.n_variances()) {
      if (!test(j)) return false;
    }
    return true;
  }

  /// The weighted median of the variances that are not spikes. One component that has taken in a
  /// few wild rows would decide a mean.
  [[nodiscard]] double typical_variance(Index j) const {
    const Mixture& mixture = estimate_->mixture;
    std::vector<std::pair<double, double>> healthy;
    double total = 0;
    for (Index k = 0; k < shape_.n_components; ++k) {
      const double variance = mixture.covariances[variance_index(shape_, k, j)];
      if (std::isnan(variance) || is_spike(j, variance)) continue;
      healthy.emplace_back(variance, mixture.weights[k]);
      total += mixture.weights[k];
    }
    std::ranges::sort(healthy);
    double below = 0;
    for (const auto& [variance, weight] : healthy) {
      below += weight;
      if (below > kHalf * total) return variance;
    }
    return overall_variance(j);
  }

  /// Never so large that one component over all the rows would count.
  [[nodiscard]] double spike_variance(Index j) const {
    double least = overall_variance(j);
    all_columns_of(j, [&](Index i) {
      least = std::min(least, columns_->squared_spacing(i, team_));
      return true;
    });
    return kSpikeShare * least;
  }

  void raise(Index k, Index j, double floor) {
    estimate_->floors.resize(shape_.n_covariances() * shape_.n_variances());
    double& entry = estimate_->floors[k * shape_.n_variances() + j];
    entry = std::max(entry, floor);
  }

  const Columns* columns_;
  bool has_gaps_;
  MixtureShape shape_;
  Estimate* estimate_;
  Team team_;
};

bool is_fixed(const Problem& problem, Index k) {
  return !problem.fixed.covariances.empty() && problem.fixed.covariances[k] != 0;
}

/// Whether the ridge is more than half of the covariance in some direction that is not excused.
bool rests_on_ridge(const Problem& problem, const Mixture& mixture, Index k,
                    std::vector<char>& dependent, const Team& team) {
  const double ridge = problem.reg_covar.value_or(0);
  const Index size = mixture.covariance_size();
  const double* factor = &mixture.precisions_cholesky[k * size];
  // The precision's trace is at least its largest eigenvalue, which settles nearly every case.
  double trace = 0;
  for (Index i = 0; i < size; ++i) trace += factor[i] * factor[i];
  if (2 * ridge * trace < 1) return false;

  const Index d = mixture.n_features;
  if (!mixture.has_matrices()) {
    for (Index j = 0; j < d; ++j) {
      if (mixture.covariances[variance_index(mixture, k, j)] <= 2 * ridge &&
          problem.columns->variances(team)[j] > 0)
        return true;
    }
    return false;
  }
  if (dependent.empty()) dependent = dependent_columns(problem, mixture, 2 * ridge, team);
  std::vector<double> rest(&mixture.covariances[k * size], &mixture.covariances[k * size] + size);
  for (Index i = 0; i < size; i += d + 1) rest[i] -= 2 * ridge;
  return thin_columns(std::move(rest), d, 0, dependent) != dependent;
}

bool is_narrower_than_rounding(const Problem& problem, const Mixture& mixture, Index k,
                               const Team& team) {
  for (Index j = 0; j < mixture.n_features; ++j) {
    const double variance =
        mixture.covariances[variance_index(mixture, k, j)] - problem.reg_covar.value_or(0);
    if (problem.columns->is_within_spacing(j, variance, kRoundingShare, team) &&
        std::isfinite(problem.columns->squared_spacing(j, team)))
      return true;
  }
  return false;
}

}  // namespace

std::vector<double> lift_and_factorise(Estimate& estimate, const Team& team) {
  Mixture& mixture = estimate.mixture;
  const Index size = mixture.covariance_size();
  const Index width = mixture.n_variances();
  const auto n_excused = std::ranges::count(estimate.excused, 1);
  std::vector<double> thinness(mixture.n_covariances());
  mixture.precisions_cholesky.resize(mixture.covariances.size());
  if (!estimate.floors.empty()) estimate.held.resize(mixture.n_covariances());
  const double cycles = factorisation_cycles(mixture) * (estimate.floors.empty() ? 1 : 3);
  team.for_each(mixture.n_covariances(), cycles, [&](Index k) {
    double* covariance = &mixture.covariances[k * size];
    if (!estimate.floors.empty()) {
      const double* floors = &estimate.floors[k * width];
      Index n_lifted = 0;
      if (size > width) n_lifted = lift_matrix(covariance, floors, width);
      for (Index j = 0; size == width && j < width; ++j) {
        n_lifted += static_cast<Index>(covariance[j] < floors[j]);
        covariance[j] = std::max(covariance[j], floors[j]);
      }
      estimate.held[k] = static_cast<char>(n_lifted > n_excused);
    }
    thinness[k] = factorise(mixture, covariance, &mixture.precisions_cholesky[k * size]);
  });
  return thinness;
}

bool floor_spikes(const Problem& problem, Estimate& estimate, const Team& team) {
  const Mixture& mixture = estimate.mixture;
  FloorSetter setter(problem, estimate, team);
  bool any = false;
  for (Index k = 0; k < mixture.n_covariances(); ++k) {
    for (Index j = 0; j < mixture.n_variances() && !is_fixed(problem, k); ++j) {
      if (setter.has_floor(k, j) ||
          !setter.is_spike(j, mixture.covariances[variance_index(mixture, k, j)]))
        continue;
      any = true;
      if (setter.overall_variance(j) == 0) {
        setter.excuse(j);
      } else {
        setter.widen(k, j, 0);
      }
    }
  }
  return any;
}

bool floor_thin(const Problem& problem, const std::vector<double>& thinness, int attempt,
                Estimate& estimate, const Team& team) {
  const Mixture& mixture = estimate.mixture;
  const double least = least_thinness(problem.source->sample_rows().precision);
  const auto is_thin = [&](Index k) { return thinness[k] < least && !is_fixed(problem, k); };
  Index n_thin = 0;
  for (Index k = 0; k < mixture.n_covariances(); ++k) n_thin += static_cast<Index>(is_thin(k));
  if (n_thin == 0 || !mixture.has_matrices()) return false;

  const Index d = mixture.n_features;
  FloorSetter setter(problem, estimate, team);
  if (attempt == 0) {
    const std::vector<char> dependent = dependent_columns(problem, mixture, 0, team);
    bool any = false;
    for (Index j = 0; j < d; ++j) {
      if (dependent[j] == 0 || setter.is_excused(j)) continue;
      setter.excuse(j);
      any = true;
    }
    if (any) return true;
  }
  // These covariances have collapsed in any case, so the threshold errs on the wide side.
  const double threshold = least * std::pow(30.0, attempt + 1);
  for (Index k = 0; k < mixture.n_covariances(); ++k) {
    if (!is_thin(k)) continue;
    const double* covariance = &mixture.covariances[k * d * d];
    const std::vector<char> thin = thin_columns({covariance, covariance + d * d}, d, threshold);
    for (Index j = 0; j < d; ++j) {
      const double variance = covariance[j * (d + 1)];
      if (thin[j] != 0 && setter.overall_variance(j) > 0)
        setter.widen(k, j, std::min(threshold, kFloorShare) * variance);
    }
  }
  return true;
}

std::vector<char> degenerate_components(const Problem& problem, const Estimate& estimate,
                                        const Team& team) {
  const Mixture& mixture = estimate.mixture;
  std::vector<char> dependent;
  std::vector<char> marks(mixture.n_components);
  for (Index k = 0; k < mixture.n_covariances(); ++k) {
    if (is_fixed(problem, k)) continue;
    marks[k] = static_cast<char>(
        (!estimate.held.empty() && estimate.held[k] != 0) ||
        is_narrower_than_rounding(problem, mixture, k, team) ||
        (problem.reg_covar && rests_on_ridge(problem, mixture, k, dependent, team)));
  }
  if (mixture.covariance_type == CovarianceType::tied) std::ranges::fill(marks, char{marks[0]});
  for (Index k = 0; k < mixture.n_components; ++k) {
    // A variational mixture is meant to switch components off.
    if (mixture.weights[k] < problem.unused_weight())
      marks[k] = static_cast<char>(problem.prior == nullptr);
  }
  return marks;
}

}  // namespace gmmfast
