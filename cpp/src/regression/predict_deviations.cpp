#include <cmath>

#include "errors.hpp"
#include "gmmfast/bayesian_ridge.hpp"
#include "kernels/matrix_products.hpp"
#include "regression/predict.hpp"

namespace gmmfast {
namespace {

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
