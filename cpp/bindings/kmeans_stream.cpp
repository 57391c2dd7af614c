// k-means on rows that come in pieces: exact fits, and online steps.
#include "gmmfast/online.hpp"
#include "stream_conversions.hpp"
#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

py::dict fit(const py::array& sample, const py::object& sample_weight, double total_weight,
             const py::function& ask, const py::dict& settings, const py::object& observer,
             int n_threads) {
  const Stream stream = to_stream(sample, sample_weight, total_weight, ask);
  const KMeansOptions options = to_kmeans_options(settings);
  const Shape shape = {options.n_clusters, stream.sample.n_features};
  const auto watch = to_observer<std::vector<double>>(
      observer, [&](const std::vector<double>& centres) { return to_array(centres, shape); });
  KMeansFit fitted =
      without_gil([&] { return fit_kmeans(stream, options, to_execution(n_threads), watch); });
  return from_fit(std::move(fitted), shape, py::none());
}

py::dict update(const py::array& x, const py::object& sample_weight, const Doubles& centres,
                const Doubles& weights, const py::object& order_name, int n_threads) {
  const Rows rows = to_rows(x, sample_weight);
  const ComponentOrder order = to_order(order_name);
  py::array_t<Label> labels(rows.n_samples);
  Label* destination = labels.mutable_data();
  KMeansFit fitted = without_gil([&] {
    return update_kmeans(rows, to_span(centres), to_span(weights), order, destination,
                         to_execution(n_threads));
  });
  return from_fit(std::move(fitted), {weights.size(), rows.n_features}, labels);
}

}  // namespace

void register_kmeans_stream(py::module_& module) {
  module.def("fit_kmeans_stream", fit);
  module.def("answer_kmeans", answer<answer_kmeans>);
  module.def("merge_kmeans_answers", merge_answers<merge_kmeans_answers>);
  module.def("update_kmeans", update);
}

}  // namespace gmmfast::bindings
