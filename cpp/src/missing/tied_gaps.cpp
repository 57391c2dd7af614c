#include "missing/tied_gaps.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "blocks.hpp"
#include "gaussian/covariance.hpp"
#include "kernels/strided.hpp"
#include "kernels/sum_of.hpp"
#include "missing/gap_lanes.hpp"

namespace gmmfast {
namespace {

using Lanes = TiedGaps::Lanes;
constexpr int kWidth = kLanes<double>;

}  // namespace

CentredMixture::CentredMixture(const MixtureView& mixture, const Team& team)
    : view_(mixture),
      n_groups_(ceil_div(mixture.n_components, kWidth)),
      stride_(round_up(mixture.n_features, kWidth)),
      centroid_(stride_),
      means_(mixture.means.begin(), mixture.means.end()),
      precision_(mixture.n_features * stride_),
      pulls_(mixture.n_features * n_groups_ * kWidth) {
  const Index d = mixture.n_features;
  view_.means = means_;
  std::vector<double> precision(d * d);
  write_precision(mixture, mixture.precisions_cholesky.data(), precision.data());
  const auto covariance = covariances_from_cholesky(mixture, mixture.precisions_cholesky, team);
  double collinearity = 0;
  for (Index j = 0; j < d; ++j) {
    std::copy_n(&precision[j * d], d, &precision_[j * stride_]);
    collinearity = std::max(collinearity, precision[j * (d + 1)] * covariance[j * (d + 1)]);
    // About the first mean, so that it is exact in a constant column.
    centroid_[j] = means_[j] + sum_of(mixture.n_components, [&](Index k) {
                     return mixture.weights[k] * (means_[k * d + j] - means_[j]);
                   });
    for (Index k = 0; k < mixture.n_components; ++k) means_[k * d + j] -= centroid_[j];
  }
  for (Index k = 0; k < mixture.n_components; ++k) {
    double squared_distance = 0;
    for (Index j = 0; j < d; ++j) {
      const double pull = pulls_[j * n_groups_ * kWidth + k] =
          dot(&precision[j * d], &means_[k * d], d);
      squared_distance += pull * means_[k * d + j];
    }
    amplification_ = std::max(amplification_, collinearity * (1 + std::abs(squared_distance)));
  }
}

TiedGaps::TiedGaps(const CentredMixture& mixture)
    : mixture_(&mixture),
      columns_(mixture.stride_),
      completed_(mixture.stride_),
      corrections_(mixture.n_groups_ * kWidth),
      row_pulls_(mixture.stride_) {
  shifts_.reserve(mixture.stride_ * mixture.n_groups_);
}

bool TiedGaps::complete(const Rows& rows, Index row) {
  const bool is_new = read(rows, row);
  if (is_new) shift_components(invert());
  const Index stride = mixture_->stride_;
  for (Index a = 0; a < n_gaps_; ++a) {
    const double* precision = &mixture_->precision_[columns_[a] * stride];
    Lanes sum{};
    for (Index j = 0; j < stride; j += kWidth)
      sum = mul_add(load<double>(precision + j), load<double>(&completed_[j]), sum);
    row_pulls_[a] = sum_lanes(sum);
  }
  for (Index first = 0; first < n_gaps_; first += kWidth) {
    Lanes values{};
    for (Index b = 0; b < n_gaps_; ++b) {
      values = mul_subtract_from(load<double>(&inverse_[b * inverse_stride_ + first]),
                                 broadcast(row_pulls_[b]), values);
    }
    for (int i = 0; i < lanes_from<double>(first, n_gaps_); ++i)
      completed_[columns_[first + i]] = values[i];
  }
  return is_new;
}

bool TiedGaps::read(const Rows& rows, Index row) {
  Index count = 0;
  bool is_new = false;
  with_storage<double>(rows, [&](const auto* data) {
    constexpr Index kRowsAhead = 8;
    if (rows.column_stride == 1)
      prefetch(data, (row + kRowsAhead) * rows.row_stride, rows.n_features);
    // One loop over a whole word of gaps is as predictable as their number.
    RowRange{0, rows.n_features}.in_pieces(64, [&](RowRange word) {
      std::uint64_t gaps = 0;
      for (Index j = word.first; j < word.end(); j += kWidth) {
        const Lanes values = load_features<double>(data + row * rows.row_stride, rows.column_stride,
                                                   j, lanes_from<double>(j, rows.n_features));
        const Lanes centred = values - load<double>(&mixture_->centroid_[j]);
        store(&completed_[j], is_number(values) ? centred : Lanes{});
        gaps |= std::uint64_t{nan_lanes(values)} << static_cast<unsigned>(j - word.first);
      }
      for (; gaps != 0; gaps &= gaps - 1, ++count) {
        const Index column = word.first + std::countr_zero(gaps);
        is_new |= std::exchange(columns_[count], column) != column;
      }
    });
  });
  return std::exchange(n_gaps_, count) != count || is_new;
}

// Gauss-Jordan elimination in place, which needs no pivoting for a positive definite matrix.
double TiedGaps::invert() {
  const Index size = n_gaps_;
  const Index stride = inverse_stride_ = round_up(size, kWidth);
  if (std::ssize(inverse_) < size * stride) inverse_.resize(size * stride);
  double* matrix = inverse_.data();
  for (Index a = 0; a < size; ++a) {
    const double* precision = &mixture_->precision_[columns_[a] * mixture_->stride_];
    store(matrix + (a + 1) * stride - kWidth, Lanes{});
    for (Index b = 0; b < size; ++b) matrix[a * stride + b] = precision[columns_[b]];
  }
  Lanes positions;
  for (int i = 0; i < kWidth; ++i) positions[i] = i;
  double logarithm = 0;
  double product = 1;
  for (Index p = 0; p < size; ++p) {
    double* pivot_row = matrix + p * stride;
    const double pivot = pivot_row[p];
    // One logarithm for many pivots, unless their product would leave the range.
    if (std::isnormal(product * pivot)) {
      product *= pivot;
    } else {
      logarithm += std::log2(pivot);
    }
    const auto is_pivot = [&](Index first) { return positions == static_cast<double>(p - first); };
    for (Index b = 0; b < size; b += kWidth)
      store(pivot_row + b,
            (is_pivot(b) ? broadcast(1.0) : load<double>(pivot_row + b)) * (1 / pivot));
    for (Index a = 0; a < size; ++a) {
      if (a == p) continue;
      double* row = matrix + a * stride;
      const Lanes multiple = broadcast(row[p]);
      for (Index b = 0; b < size; b += kWidth) {
        store(row + b, mul_subtract_from(multiple, load<double>(pivot_row + b),
                                         is_pivot(b) ? Lanes{} : load<double>(row + b)));
      }
    }
  }
  return logarithm + std::log2(product);
}

void TiedGaps::shift_components(double log2_determinant) {
  const Index n_groups = mixture_->n_groups_;
  const double log2_peak = log2_determinant / 2 - static_cast<double>(n_gaps_) * kLog2RootTwoPi;
  for (Index group = 0; group < n_groups; ++group) {
    const auto pull = [&](Index a) {
      return load<double>(&mixture_->pulls_[(columns_[a] * n_groups + group) * kWidth]);
    };
    Lanes gain{};
    for (Index a = 0; a < n_gaps_; ++a) {
      Lanes shift{};
      for (Index b = 0; b < n_gaps_; ++b)
        shift = mul_add(broadcast(covariance(a, b)), pull(b), shift);
      shifts_.data()[a * n_groups + group] = shift;
      gain = mul_add(shift, pull(a), gain);
    }
    store(&corrections_[group * kWidth], gain * (std::numbers::log2e / 2) - log2_peak);
  }
}

}  // namespace gmmfast
