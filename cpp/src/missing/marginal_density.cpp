#include "missing/marginal_density.hpp"

#include <cmath>
#include <vector>

#include "gaussian/covariance.hpp"
#include "kernels/whiten.hpp"
#include "missing/gap_lanes.hpp"

namespace gmmfast {
namespace {

constexpr int kWidth = kLanes<double>;

}  // namespace

MarginalDensity::MarginalDensity(const MixtureView& mixture, const Team& team)
    : shape_(mixture),
      n_groups_(ceil_div(shape_.n_components, kWidth)),
      factor_size_(shape_.has_matrices() ? triangle_size(shape_.n_features) : shape_.n_features) {
  const Index d = shape_.n_features;
  const bool matrices = shape_.has_matrices();
  pack(mixture.means, means_);
  log2_weights_.reserve(n_groups_);
  log2_peaks_.reserve(n_groups_);
  factors_.reserve(n_groups_ * factor_size_);
  precisions_.reserve(matrices ? n_groups_ * d * d : 0);
  team.for_each(n_groups_, kWidth * factorisation_cycles(shape_), [&](Index group) {
    std::vector<double> precision(matrices ? d * d : 0);
    for (int lane = 0; lane < kWidth; ++lane) {
      // Spare lanes repeat the last component, so that they stay finite.
      const Index k = std::min(group * kWidth + lane, shape_.n_components - 1);
      const double* upper = &mixture.precisions_cholesky[covariance_offset(shape_, k)];
      Lanes* factor = factors_.data() + group * factor_size_;
      double log2_peak = std::log2(mixture.weights[k]);
      log2_weights_.data()[group][lane] = log2_peak;
      for (Index j = 0; j < d; ++j) {
        for (Index i = 0; matrices && i < j; ++i) (*factor++)[lane] = upper[i * d + j];
        const double diagonal = upper[variance_index(shape_, 0, j)];
        (*factor++)[lane] = diagonal;
        log2_peak += std::log2(diagonal) - kLog2RootTwoPi;
      }
      log2_peaks_.data()[group][lane] = log2_peak;
      if (!matrices) continue;
      if (lane == 0 || group * kWidth + lane < shape_.n_covariances())
        write_precision(shape_, upper, precision.data());
      for (Index i = 0; i < d * d; ++i) precisions_.data()[group * d * d + i][lane] = precision[i];
    }
  });
}

double MarginalDensity::cycles_per_row() const {
  return static_cast<double>(n_groups_ * (2 * factor_size_ + 4 * shape_.n_features + 30));
}

void MarginalDensity::pack(std::span<const double> values, Buffer<Lanes>& packed) const {
  const Index d = shape_.n_features;
  Lanes* out = packed.reserve(n_groups_ * d);
  for (Index k = 0; k < n_groups_ * kWidth; ++k) {
    for (Index j = 0; j < d; ++j)
      out[k / kWidth * d + j][k % kWidth] = values[std::min(k, shape_.n_components - 1) * d + j];
  }
}

}  // namespace gmmfast
