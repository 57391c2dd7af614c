#include <cstdlib>

#include "errors.hpp"
#include "gmmfast/bayesian_ridge.hpp"
#include "kernels/matrix_products.hpp"
#include "regression/predict.hpp"
#include "row_reader.hpp"

namespace gmmfast {
namespace {

/// No bit depends on the rows' layout: except for a few long rows, every sum goes in column order.
class Means {
 public:
  Means(std::span<const double> coefficients, std::span<const double> intercepts,
        const RowReader& reader, double* destination)
      : coefficients_(coefficients.data()),
        intercepts_(intercepts),
        reader_(reader),
        destination_(destination) {}

  void operator()(RowRange block) const {
    constexpr Index kLongRow = 24;
    const Index n_targets = std::ssize(intercepts_);
    const bool long_rows = reader_.shape().n_features >= kLongRow;
    const bool whole_squares = reader_.shape().n_features % kLanes<double> == 0;
    reader_.read(block, [&](const Rows& rows, RowRange range, Index first) {
      double* out = destination_ + first * n_targets;
      with_storage<double>(rows, [&](const auto* data) {
        if (long_rows && reader_.shape().n_samples < kFewRows) {
          one_by_one(rows, range, out);
        } else if (n_targets == 1 && rows.row_stride == 1) {
          by_columns(rows, data, range, out);
        } else if (n_targets == 1 && (long_rows || whole_squares) && rows.column_stride == 1) {
          by_squares<true>(rows, data, range, out);
        } else if (n_targets == 1 && (long_rows || whole_squares) &&
                   std::abs(rows.column_stride) < std::abs(rows.row_stride)) {
          by_squares<false>(rows, data, range, out);
        } else {
          by_strips(rows, range, out);
        }
      });
    });
  }

 private:
  void one_by_one(const Rows& rows, RowRange range, double* out) const {
    const Index d = rows.n_features;
    std::vector<double> x(d);
    for (Index row = range.first; row < range.end(); ++row) {
      for (Index j = 0; j < d; ++j) x[j] = rows.at(row, j);
      for (Index t = 0; t < std::ssize(intercepts_); ++t)
        *out++ = intercepts_[t] + row_product(coefficients_ + t * d, x.data(), d);
    }
  }

  /// The sums of by_strips, transposing in registers. A strip of long rows would not stay in cache.
  template <bool Contiguous, class Stored>
  void by_squares(const Rows& rows, const Stored* data, RowRange range, double* out) const {
    constexpr int kSide = kLanes<double>;
    const Index d = rows.n_features;
    const Index step = rows.column_stride;
    const Index ahead = (kSide + kPrefetchDistance<Stored> / d) * rows.row_stride;
    range.in_pieces(kSide, [&](RowRange piece) {
      const Stored* starts[kSide];
      for (Index i = 0; i < kSide; ++i)
        starts[i] = data + (piece.first + std::min(i, piece.count - 1)) * rows.row_stride;
      Vec<double> sums{};
      const auto add = [&](Index j, int width) __attribute__((always_inline)) {
        Square<double> square;
        GMMFAST_UNROLL
        for (int i = 0; i < kSide; ++i) {
          if constexpr (Contiguous) {
            prefetch(starts[i] + j, ahead, 1);
            square.packet[i] = load_first<double>(starts[i] + j, width);
          } else {
            prefetch_strided<double>(starts[i] + j * step, ahead, step);
            square.packet[i] = load_strided<double>(starts[i] + j * step, step, width);
          }
        }
        transpose(square);
        GMMFAST_UNROLL
        for (int i = 0; i < kSide; ++i) {
          if (i < width) sums = mul_add(square.packet[i], broadcast(coefficients_[j + i]), sums);
        }
      };
      Index j = 0;
      for (; j + kSide <= d; j += kSide) add(j, kSide);
      if (j < d) add(j, static_cast<int>(d - j));
      store_first(out + (piece.first - range.first), sums + intercepts_[0],
                  static_cast<int>(piece.count));
    });
  }

  /// The sums of by_strips, in long runs down a few columns, which memory delivers fastest.
  template <class Stored>
  void by_columns(const Rows& rows, const Stored* data, RowRange range, double* out) const {
    const Index stride = rows.column_stride;
    for_each_panel(rows.n_features, [&](Index first, auto width) {
      const Stored* columns = data + range.first + first * stride;
      constexpr int kWidth = decltype(width)::value;
      double factors[kWidth];
      std::copy_n(coefficients_ + first, kWidth, factors);
      const double last_term = first + kWidth == rows.n_features ? intercepts_[0] : -0.0;
      const auto add = [&](Index i, int count) __attribute__((always_inline)) {
        Vec<double> sum = first == 0 ? Vec<double>{} : load_first<double>(out + i, count);
        GMMFAST_UNROLL
        for (int j = 0; j < kWidth; ++j) {
          sum = mul_add(load_first<double>(columns + j * stride + i, count), broadcast(factors[j]),
                        sum);
        }
        store_first(out + i, sum + last_term, count);
      };
      Index i = 0;
      for (; i + kLanes<double> <= range.count; i += kLanes<double>) add(i, kLanes<double>);
      if (i < range.count) add(i, static_cast<int>(range.count - i));
    });
  }

  void by_strips(const Rows& rows, RowRange range, double* out) const {
    const Index d = rows.n_features;
    const Index n_targets = std::ssize(intercepts_);
    const std::vector<double> zeros(d);
    Buffer<Column<double>> buffer;
    Column<double>* x = buffer.reserve(d + n_targets);
    Column<double>* means = x + d;
    range.in_pieces(kStripRows<double>, [&](RowRange strip) {
      pack_strips(rows, strip.first, strip.count, zeros.data(), x);
      for_each_panel(n_targets, [&](Index first, auto height) {
        strip_products<height>(x, coefficients_ + first * d, d, d, [&](int k, int v, auto product) {
          means[first + k][v] = product + intercepts_[first + k];
        });
      });
      unpack_strip(means, n_targets, strip.count, out + (strip.first - range.first) * n_targets);
    });
  }

  const double* coefficients_;
  std::span<const double> intercepts_;
  const RowReader& reader_;
  double* destination_;
};

}  // namespace

void predict_means(std::span<const double> coefficients, std::span<const double> intercepts,
                   const StoredRows& rows, double* destination, const Execution& execution) {
  const RowReader reader(rows,
                         rows.is_column_major() ? RowReader::kLargePiece : RowReader::kSmallPiece);
  const Dataset& shape = reader.shape();
  const Index n_targets = std::ssize(intercepts);
  if (n_targets < 1 || std::ssize(coefficients) != n_targets * shape.n_features) {
    reject("coef_ must have one row for each intercept and one column for each feature.");
  }
  constexpr Index kLongRun = 2048;
  const double cycles = 2 + double(shape.n_features) * (0.5 + double(n_targets) / 8);
  const Index least_rows = shape.row_stride == 1 ? std::min(kLongRun, shape.n_samples / 4) : 0;
  fill_checked(shape, Blocks(shape.n_samples, cycles, kStripRows<double>, least_rows), destination,
               n_targets, execution, Means(coefficients, intercepts, reader, destination));
}

}  // namespace gmmfast
