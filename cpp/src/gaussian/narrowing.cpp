#include "gaussian/narrowing.hpp"

#include <cmath>

#include "gaussian/covariance.hpp"
#include "kernels/prefetch.hpp"
#include "kernels/sum_of.hpp"

namespace gmmfast {

Narrowing::Narrowing(const MomentRequest& original) : request_(original) {
  auto& mixture = std::get<MixtureView>(request_.assignment);
  const Index d = n_features_ = mixture.n_features;
  const std::vector<double> centroid = centroid_of(mixture);
  centre_.resize(kRepeats * d);
  scales_.resize(kRepeats * d);
  for (Index j = 0; j < d; ++j) {
    const double scale = sum_of(mixture.n_components, [&](Index k) {
      return mixture.weights[k] * mixture.precisions_cholesky[variance_index(mixture, k, j)];
    });
    for (Index i = 0; i < kRepeats; ++i) {
      centre_[i * d + j] = centroid[j];
      scales_[i * d + j] = scale;
    }
  }
  means_.resize(mixture.means.size());
  anchors_.resize(mixture.means.size());
  factors_.resize(mixture.precisions_cholesky.size());
  for (Index k = 0; k < mixture.n_components; ++k) {
    for (Index j = 0, i = k * d; j < d; ++j, ++i) {
      means_[i] = (mixture.means[i] - centre_[j]) * scales_[j];
      anchors_[i] = (original.anchors[i] - centre_[j]) * scales_[j];
      const double unit = 1 / scales_[j];
      for (Index m = i * d; m < (i + 1) * d; ++m)
        factors_[m] = mixture.precisions_cholesky[m] * unit;
    }
  }
  mixture.means = means_;
  mixture.precisions_cholesky = factors_;
  request_.anchors = anchors_;
}

const Rows& Narrowing::copy_of(const Rows& rows, RowRange range) const {
  thread_local Buffer<float> buffer;
  thread_local Rows copy;
  const Index d = n_features_;
  const double* __restrict centre = centre_.data();
  const double* __restrict scales = scales_.data();
  const double* __restrict in =
      static_cast<const double*>(rows.data) + range.first * rows.row_stride;
  float* __restrict out = buffer.reserve(range.count * d);
  copy = Rows::contiguous(out, range.count, d);
  if (rows.column_stride == 1) {
    const Index run = rows.row_stride == d ? kRepeats : 1;
    for (Index row = 0; row < range.count;
         row += run, in += run * rows.row_stride, out += run * d) {
      const Index count = std::min(run, range.count - row) * d;
      prefetch(in, kPrefetchDistance<double>, count);
      for (Index i = 0; i < count; ++i)
        out[i] = static_cast<float>((in[i] - centre[i]) * scales[i]);
    }
    return copy;
  }
  copy.row_stride = 1;
  copy.column_stride = range.count;
  for (Index j = 0; j < d; ++j, in += rows.column_stride, out += range.count) {
    for (Index i = 0; i < range.count; ++i)
      out[i] = static_cast<float>((in[i * rows.row_stride] - centre[j]) * scales[j]);
  }
  return copy;
}

Statistics Narrowing::restored(Statistics statistics) const {
  const Index d = n_features_;
  std::vector<double> units(d);
  for (Index j = 0; j < d; ++j) units[j] = 1 / scales_[j];
  for (Index k = 0; k < statistics.n_components; ++k) {
    for (Index j = 0, i = k * d; j < d; ++j, ++i) {
      statistics.means[i] = centre_[j] + statistics.means[i] * units[j];
      for (Index m = 0; m < d; ++m) statistics.scatter[i * d + m] *= units[j] * units[m];
    }
  }
  statistics.log_likelihood +=
      statistics.total_weight() * sum_of(d, [&](Index j) { return std::log(scales_[j]); });
  return statistics;
}

}  // namespace gmmfast
