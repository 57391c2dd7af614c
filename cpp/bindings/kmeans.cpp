#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

py::dict fit(const py::array& x, const py::object& sample_weight, const py::dict& settings,
             const py::object& observer, int n_threads) {
  const Rows rows = to_rows(x, sample_weight);
  const KMeansOptions options = to_kmeans_options(settings);
  const Shape shape = {options.n_clusters, rows.n_features};
  const auto watch = to_observer<std::vector<double>>(
      observer, [&](const std::vector<double>& centres) { return to_array(centres, shape); });
  py::array_t<Label> labels(rows.n_samples);
  Label* destination = labels.mutable_data();
  KMeansFit fitted = without_gil(
      [&] { return fit_kmeans(rows, options, destination, to_execution(n_threads), watch); });
  return from_fit(std::move(fitted), shape, labels);
}

py::array nearest(const Doubles& centres, const py::array& x, int n_threads) {
  const StoredRows rows = to_stored_rows(x);
  py::array_t<Label> labels(x.shape(0));
  Label* destination = labels.mutable_data();
  without_gil(
      [&] { nearest_centres(to_span(centres), rows, destination, to_execution(n_threads)); });
  return labels;
}

double total_inertia(const Doubles& centres, const py::array& x, const py::object& sample_weight,
                     int n_threads) {
  const StoredRows rows = to_stored_rows(x, sample_weight);
  return without_gil([&] { return inertia(to_span(centres), rows, to_execution(n_threads)); });
}

py::array distances(const Doubles& centres, const py::array& x, int n_threads) {
  const StoredRows rows = to_stored_rows(x);
  if (centres.size() != centres.shape(0) * x.shape(1))
    throw py::value_error("the shapes do not agree");
  py::array result(float_dtype(rows.view), Shape{x.shape(0), centres.shape(0)});
  void* destination = result.mutable_data();
  without_gil(
      [&] { centre_distances(to_span(centres), rows, destination, to_execution(n_threads)); });
  return result;
}

}  // namespace

py::dict from_fit(KMeansFit fitted, const Shape& shape, const py::object& labels) {
  py::dict result;
  result["centres"] = to_array(std::move(fitted.centres), shape);
  result["weights"] = to_array(std::move(fitted.weights), {shape[0]});
  result["labels"] = labels;
  result["inertia"] = fitted.inertia;
  add_trace(std::move(fitted.trace), result);
  return result;
}

KMeansOptions to_kmeans_options(const py::dict& options) {
  return {.n_clusters = options["n_clusters"].cast<Index>(),
          .tol = options["tol"].cast<double>(),
          .max_iter = options["max_iter"].cast<Index>(),
          .n_init = options["n_init"].cast<Index>(),
          .start = to_enum<KMeansStart>(options["start"], {"k-means++", "random"}),
          .order = to_order(options["order"]),
          .seed = options["seed"].cast<std::uint64_t>(),
          .centres_init = optional_span(options, "centres_init")};
}

void register_kmeans(py::module_& module) {
  module.def("fit_kmeans", fit);
  module.def("nearest_centres", nearest);
  module.def("inertia", total_inertia);
  module.def("centre_distances", distances);
}

}  // namespace gmmfast::bindings
