#include "gaussian/density.hpp"

#include <atomic>
#include <cmath>
#include <numbers>

#include "kernels/distances.hpp"
#include "kernels/whiten.hpp"

namespace gmmfast {
namespace {

/// sqrt(log2(e) / 2): with it in the factors, |y|² is the exponent in base 2.
constexpr double kFactorScale = 0.8493218002880191;

/// The farthest a mean may be from the origin, in standard deviations, and still be folded. A
/// whitened value's error is this times T's rounding error.
template <class T>
constexpr double kFoldingReach = std::is_same_v<T, float> ? 64 : 512;

const double* factor_of(const MixtureView& mixture, Index k) {
  const bool shared = mixture.covariance_type == CovarianceType::tied;
  return mixture.precisions_cholesky.data() + (shared ? 0 : k * mixture.covariance_size());
}

double factor_diagonal(const MixtureView& mixture, Index k, Index j) {
  const double* factor = factor_of(mixture, k);
  if (mixture.has_matrices()) return factor[j * (mixture.n_features + 1)];
  return factor[mixture.covariance_type == CovarianceType::diag ? j : 0];
}

/// log2 of the component's weighted density at its mean.
double log2_peak(const MixtureView& mixture, Index k) {
  // One logarithm for many factors: the product is taken until it nears the end of the range.
  constexpr double kLarge = 1e100;
  constexpr double kInverseRootTwoPi = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  const bool given = !mixture.log_weights.empty();
  double logarithm = given ? mixture.log_weights[k] * std::numbers::log2e : 0;
  double product = given ? 1 : mixture.weights[k];
  for (Index j = 0; j < mixture.n_features; ++j) {
    if (product > kLarge || product < 1 / kLarge) {
      logarithm += std::log2(product);
      product = 1;
    }
    product *= factor_diagonal(mixture, k, j) * kInverseRootTwoPi;
  }
  return logarithm + std::log2(product);
}

/// Calls visit(j, sum over i of term(i, U_ij)) for every column of component k's factor.
template <class Term, class Visit>
void reduce_columns(const MixtureView& mixture, Index k, const Term& term, const Visit& visit) {
  const Index n_features = mixture.n_features;
  if (!mixture.has_matrices()) {
    for (Index j = 0; j < n_features; ++j) visit(j, term(j, factor_diagonal(mixture, k, j)));
    return;
  }
  thread_local Buffer<double> buffer;
  double* sums = buffer.reserve(n_features);
  const double* factor = factor_of(mixture, k);
  for (Index j = 0; j < n_features; ++j) sums[j] = term(0, factor[j]);
  for (Index i = 1; i < n_features; ++i) {
    for (Index j = i; j < n_features; ++j) sums[j] += term(i, factor[i * n_features + j]);
  }
  for (Index j = 0; j < n_features; ++j) visit(j, sums[j]);
}

double preparation_cycles(const MixtureShape& shape) {
  return 50 + 2 * static_cast<double>(shape.covariance_size() + shape.n_features);
}

}  // namespace

double e_step_cycles(const MixtureShape& shape, Precision precision) {
  const auto k = static_cast<double>(shape.n_components);
  const auto d = static_cast<double>(shape.n_features);
  const double triangles =
      shape.has_matrices() ? static_cast<double>(shape.n_covariances()) * d * d / 2 : 0;
  const double operations_per_cycle = precision == Precision::float32 ? 32 : 16;
  return (triangles + k * (2 * d + 16) + 8 * d + 16) / operations_per_cycle;
}

template <class T>
Density<T>::Density(const MixtureView& mixture, Options options, const Team& team)
    : shape_(mixture),
      along_features_(!mixture.has_matrices() && !options.in_columns &&
                      prefers_rows<T>(mixture.n_features, mixture.n_components)),
      in_place_(along_features_ && mixture.n_components <= kFewComponents),
      stride_(round_up(shape_.n_features, along_features_ ? kLanes<T> : 1)) {
  const Index n_components = shape_.n_components;
  const Index n_features = shape_.n_features;
  const Index padded = round_up(n_features, kLanes<T>);
  const Index n_means = n_components * stride_;
  const Index n_factors =
      shape_.has_matrices() ? shape_.n_covariances() * triangle_size(n_features) : n_means;
  origin_ = storage_.reserve(padded + 2 * n_means + n_factors + n_components);
  centres_ = origin_ + padded;
  offsets_ = centres_ + n_means;
  factors_ = offsets_ + n_means;
  constants_ = factors_ + n_factors;
  std::fill(origin_, along_features_ ? constants_ : centres_, T{0});

  choose_origin(mixture, options.subtract_first || in_place_, team);
  team.for_each(n_components, preparation_cycles(shape_), [&](Index k) {
    constants_[k] = options.exponent_only ? 0 : static_cast<T>(log2_peak(mixture, k));
    const double* mean = &mixture.means[k * n_features];
    T* centre = centres_ + k * stride_;
    for (Index j = 0; j < n_features; ++j) centre[j] = static_cast<T>(mean[j] - origin_[j]);
    // When the centre is subtracted first, the offset carries only what rounding it to T lost.
    const auto left_over = [&](Index i, double entry) {
      return entry * (mean[i] - (folded_ ? origin_[i] : centre[i]));
    };
    reduce_columns(mixture, k, left_over, [&](Index j, double sum) {
      offsets_[k * stride_ + j] = static_cast<T>(-kFactorScale * sum);
    });
    if (!shape_.has_matrices()) {
      for (Index j = 0; j < n_features; ++j) {
        factors_[k * stride_ + j] = static_cast<T>(kFactorScale * factor_diagonal(mixture, k, j));
      }
    } else if (k < shape_.n_covariances()) {
      pack_triangle(factor_of(mixture, k), n_features, kFactorScale,
                    factors_ + k * triangle_size(n_features));
    }
  });
}

template <class T>
void Density<T>::choose_origin(const MixtureView& mixture, bool subtract_first, const Team& team) {
  const Index n_components = shape_.n_components;
  const Index n_features = shape_.n_features;
  std::atomic<bool> too_far = subtract_first;
  if (!subtract_first) {
    for (Index j = 0; j < n_features; ++j) {
      // About the first mean, so that a constant column's origin is exact.
      double sum = 0;
      for (Index k = 1; k < n_components; ++k) {
        sum += mixture.means[k * n_features + j] - mixture.means[j];
      }
      origin_[j] = static_cast<T>(mixture.means[j] + sum / static_cast<double>(n_components));
    }
    team.for_each(n_components, preparation_cycles(shape_), [&](Index k) {
      const double* mean = &mixture.means[k * n_features];
      reduce_columns(
          mixture, k,
          [&](Index i, double entry) { return std::abs(entry * (mean[i] - origin_[i])); },
          [&](Index, double reach) {
            if (!(reach <= kFoldingReach<T>)) too_far.store(true, std::memory_order_relaxed);
          });
    });
  }
  folded_ = !too_far;
  if (!folded_) std::fill_n(origin_, n_features, T{0});
}

template <class T>
void Density<T>::log2_terms(Tile<T>& tile, Column<T>* terms) const {
  if (!shape_.has_matrices() && shape_.n_features > 1) {
    scale_features(tile, terms);
  } else if (shape_.covariance_type == CovarianceType::tied && folded_ && shape_.n_features > 2) {
    whiten_once(tile, terms);
  } else {
    whiten_each(tile.columns(), tile.n_strips(), terms);
  }
}

template <class T>
void Density<T>::whiten_each(const Column<T>* x, Index n_strips, Column<T>* terms) const {
  const Index n_components = shape_.n_components;
  const Index factor_stride =
      shape_.covariance_type == CovarianceType::tied ? 0 : triangle_size(shape_.n_features);
  thread_local Buffer<Column<T>> buffer;
  Column<T>* const scratch = folded_ ? nullptr : buffer.reserve(shape_.n_features);
  const auto run = [=, this](auto width, auto n_features,
                             Column<T>* centred) __attribute__((always_inline)) {
    for (Index k = 0; k < n_components; ++k) {
      const T* centre = centres_ + k * n_features;
      const T* factor = factors_ + k * factor_stride;
      const T* offsets = offsets_ + k * n_features;
      const T constant = constants_[k];
      for (Index strip = 0; strip < n_strips; ++strip) {
        const Column<T>* input = x + strip * n_features;
        if (centred != nullptr) {
          for (Index j = 0; j < n_features; ++j) {
            GMMFAST_UNROLL
            for (int v = 0; v < kStripVectors; ++v) centred[j][v] = input[j][v] - centre[j];
          }
          input = centred;
        }
        subtract_whitened_norm<width>(input, n_features, factor, offsets, constant,
                                      terms[strip * n_components + k]);
      }
    }
  };
  with_constant<kPanelWidth>(first_panel_width(shape_.n_features), [&](auto width) {
    // A single panel is so little work that the loops around it would show.
    if (folded_ && shape_.n_features == width) {
      run(width, width, nullptr);
    } else {
      run(width, shape_.n_features, scratch);
    }
  });
}

template <class T>
void Density<T>::whiten_once(Tile<T>& tile, Column<T>* terms) const {
  const Column<T>* x = tile.columns();
  const Index n_strips = tile.n_strips();
  const Index n_components = shape_.n_components;
  const Index n_features = shape_.n_features;
  const T* offsets = offsets_;
  const T* constants = constants_;
  thread_local Buffer<Column<T>> buffer;
  thread_local Buffer<T> zero_buffer;
  Column<T>* whitened = buffer.reserve(n_features);
  T* zeros = zero_buffer.reserve(n_features);
  std::fill_n(zeros, n_features, T{0});
  for (Index strip = 0; strip < n_strips; ++strip, x += n_features, terms += n_components) {
    with_constant<kPanelWidth>(first_panel_width(n_features), [&](auto width) {
      whiten<width>(x, n_features, factors_, zeros,
                    [=](Index j, int v, Vec<T> y) { whitened[j][v] = y; });
    });
    sum_squares(
        whitened, n_features, n_components, tile.ahead(),
        [=](Vec<T> y, auto of) { return y + of(offsets); },
        [=](Index k, int v, Vec<T> sum) { terms[k][v] = constants[k] - sum; });
  }
}

template <class T>
void Density<T>::scale_features(Tile<T>& tile, Column<T>* terms) const {
  const Index n_components = shape_.n_components;
  const Index stride = stride_;
  const T* constants = constants_;
  const T* centres = centres_;
  const T* offsets = offsets_;
  const T* scales = factors_;
  const auto run = [&](const auto& deviation, const auto& exponent) {
    for (Index strip = 0; strip < tile.n_strips(); ++strip, terms += n_components) {
      const auto finish = [=](Index k, int v, Vec<T> sum) {
        terms[k][v] = constants[k] - exponent(k, sum);
      };
      sum_squares(tile, strip, along_features_, n_components, deviation, finish);
    }
  };
  const auto standardise = [=](Vec<T> x, auto of) { return mul_add(x, of(scales), of(offsets)); };
  const auto as_it_is = [](Index, Vec<T> sum) { return sum; };
  if (!folded_) {
    run([=](Vec<T> x, auto of) { return standardise(x - of(centres), of); }, as_it_is);
  } else if (shape_.covariance_type == CovarianceType::diag) {
    run(standardise, as_it_is);
  } else {
    run([=](Vec<T> x, auto of) { return x - of(centres); },
        [=](Index k, Vec<T> sum) { return sum * (scales[k * stride] * scales[k * stride]); });
  }
}

template class Density<float>;
template class Density<double>;

}  // namespace gmmfast
