// Applying model i to dataset i. Each function fills `out` and returns the jobs' errors.
#include "batch_rows.hpp"
#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

/// The part for dataset i of an array that has one for each.
std::span<const double> slot(std::span<const double> stacked, const BatchRows& rows, Index i) {
  const Index size = std::ssize(stacked) / rows.size();
  return stacked.subspan(i * size, size);
}

py::dict score(const py::str& covariance_type, const Doubles& weights, const Doubles& means,
               const Doubles& precisions_cholesky, const py::object& log_weights,
               const py::object& datasets, const py::object& sample_weight,
               const py::str& output_name, const py::object& missing, double n_parameters,
               const py::array& out, int n_threads) {
  BatchRows rows(datasets, sample_weight);
  const MixtureShape shape{to_covariance_type(covariance_type), means.shape(1), means.shape(2)};
  if (means.shape(0) != rows.size() || weights.size() != rows.size() * shape.n_components ||
      precisions_cholesky.size() != rows.size() * shape.n_covariances() * shape.covariance_size()) {
    throw py::value_error("the parameters' shapes do not agree");
  }
  const MixtureView all{shape,
                        to_span(weights),
                        to_span(means),
                        to_span(precisions_cholesky),
                        borrowed_doubles(log_weights),
                        to_missing(missing)};
  const auto mixture = [&](Index i) {
    return MixtureView{shape,
                       slot(all.weights, rows, i),
                       slot(all.means, rows, i),
                       slot(all.precisions_cholesky, rows, i),
                       slot(all.log_weights, rows, i),
                       all.missing};
  };
  const RowOutput output = to_row_output(output_name);
  const Index width = output == RowOutput::responsibilities ? shape.n_components : 1;
  const Destination destination(out);
  const auto keep = [&](Index i, const void* values, const Score& totals) {
    const Index first = rows.rows_before(i) * width;
    const Index count = rows[i].n_samples * width;
    if (output == RowOutput::none) {
      const auto summary = score_summary(totals, n_parameters);
      destination.write_row<double>(i, summary);
    } else if (output == RowOutput::label) {
      destination.write(first, static_cast<const std::int64_t*>(values), count);
    } else if (rows[i].precision == Precision::float32) {
      destination.write(first, static_cast<const float*>(values), count);
    } else {
      destination.write(first, static_cast<const double*>(values), count);
    }
  };
  without_gil([&] { score_batch(rows.jobs(), mixture, output, keep, to_execution(n_threads)); });
  return rows.errors();
}

py::dict nearest(const Doubles& centres, const py::object& datasets, const py::array& out,
                 int n_threads) {
  BatchRows rows(datasets, py::none());
  const std::span<const double> all = to_span(centres);
  const Destination destination(out);
  without_gil([&] {
    nearest_centres_batch(
        rows.jobs(), [&](Index i) { return slot(all, rows, i); },
        [&](Index i, const Label* labels) {
          destination.write(rows.rows_before(i), labels, rows[i].n_samples);
        },
        to_execution(n_threads));
  });
  return rows.errors();
}

}  // namespace

void register_batch_apply(py::module_& module) {
  module.def("score_batch", score);
  module.def("nearest_centres_batch", nearest);
}

}  // namespace gmmfast::bindings
