#include <atomic>
#include <cmath>

#include "blocks.hpp"
#include "dataset.hpp"
#include "errors.hpp"
#include "gmmfast/bayesian_ridge.hpp"
#include "kernels/matrix_products.hpp"

namespace gmmfast {
namespace {

/// Below this many rows, a strip would be mostly padding.
constexpr Index kFewRows = 5;

/// Calls visit(first, height) on panels of `count` matrix rows, with the height a constant.
template <class Visit>
void for_each_panel(Index count, const Visit& visit) {
  RowRange{0, count}.in_pieces(kPanelWidth, [&](RowRange panel) {
    with_constant<kPanelWidth>(panel.count, [&](auto height) { visit(panel.first, height); });
  });
}

/// Runs fill(block) on all rows, which writes `width` values for each, and refuses non-finite ones.
template <class Fill>
void fill_checked(const Dataset& rows, const Blocks& blocks, const double* destination, Index width,
                  const Execution& execution, const Fill& fill) {
  Supervisor supervisor(execution);
  std::atomic<bool> finite = true;
  blocks.for_each(Team(supervisor), [&](RowRange block) {
    fill(block);
    if (!Eigen::ArrayXd::Map(destination + block.first * width, block.count * width).allFinite()) {
      finite = false;
    }
  });
  if (!finite) rows.reject_non_finite();
}

class Means {
 public:
  Means(std::span<const double> coefficients, std::span<const double> intercepts, const Rows& rows,
        double* destination)
      : coefficients_(coefficients.data()),
        intercepts_(intercepts),
        rows_(rows),
        destination_(destination) {}

  void operator()(RowRange block) const {
    constexpr Index kLongRow = 24;
    const bool streams = rows_.n_features >= kLongRow && intercepts_.size() <= 2;
    if (rows_.column_stride == 1 && (streams || rows_.n_samples < kFewRows)) {
      with_storage<double>(rows_, [&](const auto* data) { by_rows(data, block); });
    } else if (rows_.row_stride == 1 && intercepts_.size() == 1) {
      with_storage<double>(rows_, [&](const auto* data) { by_columns(data, block); });
    } else {
      by_strips(block);
    }
  }

 private:
  template <class Stored>
  void by_rows(const Stored* data, RowRange block) const {
    const Index d = rows_.n_features;
    double* out = destination_ + block.first * std::ssize(intercepts_);
    for (Index row = block.first; row < block.end(); ++row) {
      for (Index t = 0; t < std::ssize(intercepts_); ++t) {
        *out++ =
            intercepts_[t] + row_product(data + row * rows_.row_stride, coefficients_ + t * d, d);
      }
    }
  }

  /// Long runs down a few columns at a time are what memory delivers fastest.
  template <class Stored>
  void by_columns(const Stored* data, RowRange block) const {
    double* __restrict out = destination_ + block.first;
    const Index stride = rows_.column_stride;
    std::fill_n(out, block.count, intercepts_[0]);
    for_each_panel(rows_.n_features, [&](Index first, auto width) {
      const Stored* columns = data + block.first + first * stride;
      constexpr int kWidth = decltype(width)::value;
      double factors[kWidth];
      std::copy_n(coefficients_ + first, kWidth, factors);
      for (Index i = 0; i < block.count; ++i) {
        double sum = out[i];
        GMMFAST_UNROLL
        for (int j = 0; j < kWidth; ++j) sum += factors[j] * columns[j * stride + i];
        out[i] = sum;
      }
    });
  }

  void by_strips(RowRange block) const {
    const Index d = rows_.n_features;
    const Index n_targets = std::ssize(intercepts_);
    const std::vector<double> zeros(d);
    Buffer<Column<double>> buffer;
    Column<double>* x = buffer.reserve(d + n_targets);
    Column<double>* means = x + d;
    block.in_pieces(kStripRows<double>, [&](RowRange strip) {
      pack_strips(rows_, strip.first, strip.count, zeros.data(), x);
      for_each_panel(n_targets, [&](Index first, auto height) {
        strip_products<height>(x, coefficients_ + first * d, d, d, [&](int k, int v, auto product) {
          means[first + k][v] = product + intercepts_[first + k];
        });
      });
      unpack_strip(means, n_targets, strip.count, destination_ + strip.first * n_targets);
    });
  }

  const double* coefficients_;
  std::span<const double> intercepts_;
  const Rows& rows_;
  double* destination_;
};

template <class T>
class Deviations {
 public:
  /// Strips that share each pass over the matrix.
  static constexpr Index kStrips = 4;

  Deviations(const WeightCovariance& covariance, std::span<const double> centre, const Rows& rows,
             double* destination)
      : covariance_(covariance),
        matrix_(static_cast<const T*>(covariance.matrix.data)),
        centre_(centre.begin(), centre.end()),
        rows_(rows),
        destination_(destination) {}

  void operator()(RowRange block) const {
    if (rows_.n_samples < kFewRows) {
      for (Index row = block.first; row < block.end(); ++row) one_row(row);
      return;
    }
    Buffer<Column<T>> buffer;
    Column<T>* x = buffer.reserve(std::min(kStrips, strips_for<T>(block.count)) * rows_.n_features);
    block.in_pieces(kStrips * kStripRows<T>, [&](RowRange tile) { by_strips(tile, x); });
  }

 private:
  [[nodiscard]] bool is(CovarianceForm form) const { return covariance_.form == form; }

  /// How many columns matter in the matrix rows before `end`.
  [[nodiscard]] Index length(Index end) const {
    return is(CovarianceForm::root) ? end : rows_.n_features;
  }

  /// `form` is xᵀMx for a dense matrix, or else |Mx|².
  void finish(Index row, double form, double squared_norm) const {
    const auto [noise, weights] = covariance_.precisions;
    const double variance = is(CovarianceForm::reduction) ? (squared_norm - form) / weights : form;
    destination_[row] = std::sqrt(std::max(variance, 0.0) + 1 / noise);
  }

  void one_row(Index row) const {
    const Index d = rows_.n_features;
    std::vector<T> x(d);
    for (Index j = 0; j < d; ++j) x[j] = static_cast<T>(rows_.at(row, j)) - centre_[j];
    double form = 0;
    for (Index k = 0; k < covariance_.matrix.n_samples; ++k) {
      const double product = row_product(matrix_ + k * d, x.data(), length(k + 1));
      form += product * (is(CovarianceForm::dense) ? x[k] : product);
    }
    finish(row, form, row_product(x.data(), x.data(), d));
  }

  void by_strips(RowRange tile, Column<T>* x) const {
    const Index d = rows_.n_features;
    const Index n_strips = strips_for<T>(tile.count);
    const bool dense = is(CovarianceForm::dense);
    pack_strips(rows_, tile.first, tile.count, centre_.data(), x);
    Column<T> forms[kStrips] = {};
    Column<T> norms[kStrips] = {};
    for_each_panel(covariance_.matrix.n_samples, [&](Index first, auto height) {
      for (Index s = 0; s < n_strips; ++s) {
        const Column<T>* strip = x + s * d;
        strip_products<height>(strip, matrix_ + first * d, d, length(first + height),
                               [&](int k, int v, Vec<T> product) {
                                 const Vec<T> other = dense ? strip[first + k][v] : product;
                                 forms[s][v] = mul_add(product, other, forms[s][v]);
                               });
      }
    });
    for (Index s = 0; s < n_strips && is(CovarianceForm::reduction); ++s) {
      for (Index j = s * d; j < (s + 1) * d; ++j) {
        for (int v = 0; v < kStripVectors; ++v)
          norms[s][v] = mul_add(x[j][v], x[j][v], norms[s][v]);
      }
    }
    for (Index s = 0; s < n_strips; ++s) {
      const Index first = tile.first + s * kStripRows<T>;
      for (Index i = 0; i < std::min(kStripRows<T>, tile.end() - first); ++i) {
        finish(first + i, forms[s].values()[i], norms[s].values()[i]);
      }
    }
  }

  const WeightCovariance& covariance_;
  const T* matrix_;
  std::vector<T> centre_;
  const Rows& rows_;
  double* destination_;
};

}  // namespace

void predict_means(std::span<const double> coefficients, std::span<const double> intercepts,
                   const Rows& rows, double* destination, const Execution& execution) {
  const Dataset dataset(rows);
  const Index n_targets = std::ssize(intercepts);
  if (n_targets < 1 || std::ssize(coefficients) != n_targets * rows.n_features) {
    reject("coef_ must have one row for each intercept and one column for each feature.");
  }
  constexpr Index kLongRun = 2048;
  const double cycles = 2 + double(rows.n_features) * (0.5 + double(n_targets) / 8);
  const Index least_rows = rows.row_stride == 1 ? std::min(kLongRun, rows.n_samples / 4) : 0;
  fill_checked(dataset, Blocks(rows.n_samples, cycles, kStripRows<double>, least_rows), destination,
               n_targets, execution, Means(coefficients, intercepts, rows, destination));
}

void predict_deviations(const WeightCovariance& covariance, std::span<const double> centre,
                        const Rows& rows, double* destination, const Execution& execution) {
  const Dataset dataset(rows);
  const Rows& matrix = covariance.matrix;
  dataset.require_features(matrix.n_features);
  if (std::ssize(centre) != rows.n_features)
    reject("X_offset_ must have one value for each feature.");
  if ((covariance.form != CovarianceForm::reduction && matrix.n_samples != matrix.n_features) ||
      matrix.value_bytes() < rows.value_bytes()) {
    reject("sigma_ must be square, and at least as precise as X.");
  }
  const double cycles = 20 + double(rows.n_features) * (1 + double(matrix.n_samples) / 16);
  with_precision(matrix.precision, [&]<class T>(T) {
    const Index least_rows = std::min(Deviations<T>::kStrips * kStripRows<T>, rows.n_samples / 2);
    fill_checked(dataset, Blocks(rows.n_samples, cycles, kStripRows<T>, least_rows), destination, 1,
                 execution, Deviations<T>(covariance, centre, rows, destination));
  });
}

}  // namespace gmmfast
