#include "row_copy.hpp"

#include <numeric>

#include "blocks.hpp"
#include "kernels/simd.hpp"

namespace gmmfast {
namespace {

std::vector<Index> all_columns(const Rows& rows) {
  std::vector<Index> columns(rows.n_features);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

}  // namespace

RowCopy::RowCopy(const Rows& source, std::span<const Index> listed, const Team& team)
    : RowCopy(source, listed, all_columns(source), Order::by_row, team) {}

RowCopy::RowCopy(const Rows& source, std::span<const Index> listed, std::span<const Index> columns,
                 Order order, const Team& team) {
  const Index n = std::ssize(listed);
  const Index d = std::ssize(columns);
  view_ = {.data = values_.reserve(n * d * source.value_bytes()),
           .precision = source.precision,
           .n_samples = n,
           .n_features = d,
           .row_stride = order == Order::by_row ? d : 1,
           .column_stride = order == Order::by_row || d == 1 ? 1 : n};
  Blocks(n, 4 + 2 * static_cast<double>(d), kCacheLine).for_each(team, [&](RowRange block) {
    with_precision(source.precision, [&]<class T>(T) {
      for (Index i = block.first; i < block.end(); ++i) {
        const T* from = static_cast<const T*>(source.data) + listed[i] * source.row_stride;
        T* to = reinterpret_cast<T*>(values_.data()) + i * view_.row_stride;
        for (Index j = 0; j < d; ++j)
          to[j * view_.column_stride] = from[columns[j] * source.column_stride];
      }
    });
  });
  if (source.weights == nullptr) return;
  weights_.reserve(n);
  for (const Index row : listed) weights_.push_back(source.weights[row]);
  view_.weights = weights_.data();
}

void RowCopy::set(Index row, Index column, double value) {
  with_precision(view_.precision, [&]<class T>(T) {
    reinterpret_cast<T*>(values_.data())[row * view_.row_stride + column * view_.column_stride] =
        static_cast<T>(value);
  });
}

}  // namespace gmmfast
