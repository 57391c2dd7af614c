#include "kmeans/cluster_tally.hpp"

#include "kernels/strided.hpp"
#include "kmeans/nearest.hpp"

namespace gmmfast {
namespace {

constexpr int kWidth = kLanes<double>;

}  // namespace

Blocks blocks_for_sums(const Rows& rows, Index n_clusters) {
  // Every block brings a full set of sums to clear and merge, so it must dwarf them.
  return {rows.n_samples, nearest_cycles(n_clusters, rows), kStripRows<float>,
          std::min(std::max<Index>(16 * n_clusters, 2048), rows.n_samples / 4)};
}

ClusterTally::ClusterTally(const Dataset& rows, const ClusterSums& sums)
    : rows_(&rows),
      sums_(&sums),
      n_vectors_(ceil_div(rows.n_features, kWidth)),
      stride_(kFeatures + 2 * n_vectors_) {
  thread_local Buffer<Vec<double>> buffer;
  Vec<double>* slot = slots_ = buffer.reserve(sums.n_clusters() * stride_);
  for (Index k = 0; k < sums.n_clusters(); ++k) {
    slot = std::fill_n(slot, Index{kFeatures}, Vec<double>{});
    for (Index j = 0; j < rows.n_features; j += kWidth) {
      *slot++ = load_first<double>(sums.anchor(k) + j, lanes_from<double>(j, rows.n_features));
      *slot++ = Vec<double>{};
    }
  }
}

template <bool Weighted, class Stored>
void ClusterTally::add_rows(const Stored* data, RowRange range, const Label* labels) {
  const Index row_stride = rows_->row_stride;
  const Index column_stride = rows_->column_stride;
  const Index last = (n_vectors_ - 1) * kWidth;
  const int n_last = lanes_from<double>(last, rows_->n_features);
  const double per_unit = 1 / rows_->weight_unit;
  const double* weights = rows_->weights;
  const Index stride = stride_;
  Vec<double>* slots = slots_;
  for (Index row = range.first; row < range.end(); ++row) {
    const double weight = Weighted ? weights[row] * per_unit : per_unit;
    Vec<double>* cluster = slots + *labels++ * stride;
    if (weight == 0) continue;
    Vec<double> squares{};
    Vec<double>* pair = cluster + kFeatures;
    const auto add_vector = [&](Index j, int count) __attribute__((always_inline)) {
      const Vec<double> deviation =
          load_features<double>(data + row * row_stride, column_stride, j, count) - pair[0];
      pair[1] = mul_add(broadcast(weight), deviation, pair[1]);
      squares = mul_add(deviation, deviation, squares);
      pair += 2;
    };
    for (Index j = 0; j < last; j += kWidth) add_vector(j, kWidth);
    add_vector(last, n_last);
    cluster[kSquares] = mul_add(broadcast(weight), squares, cluster[kSquares]);
    cluster[kRowsAndWeight] += Vec<double>{1, weight};
  }
}

void ClusterTally::add(RowRange range, const Label* labels) {
  with_storage<double>(*rows_, [&](const auto* data) {
    if (rows_->weights != nullptr) {
      add_rows<true>(data, range, labels);
    } else {
      add_rows<false>(data, range, labels);
    }
  });
}

void ClusterTally::write(double* records) const {
  for (Index k = 0; k < sums_->n_clusters(); ++k, records += sums_->record_size()) {
    const Vec<double>* cluster = slots_ + k * stride_;
    const Vec<double> totals = cluster[kRowsAndWeight];
    if (totals[0] == 0) continue;
    ClusterSums::transfer(records, 1, totals[0], totals[1], sum_lanes(cluster[kSquares]));
    for (Index v = 0; v < n_vectors_; ++v) {
      add_lanes(cluster[kFeatures + 2 * v + 1], rows_->n_features - v * kWidth,
                records + ClusterSums::kDeviations + v * kWidth);
    }
  }
}

}  // namespace gmmfast
