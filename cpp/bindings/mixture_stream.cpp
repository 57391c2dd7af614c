// Mixtures on rows that come in pieces: exact fits, and online steps.
#include "gmmfast/online.hpp"
#include "stream_conversions.hpp"
#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

py::dict fit(const py::array& sample, const py::object& sample_weight, double total_weight,
             const py::function& ask, bool has_missing_values, const py::dict& settings,
             const py::object& observer, int n_threads) {
  Stream stream = to_stream(sample, sample_weight, total_weight, ask);
  stream.has_missing_values = has_missing_values;
  const GaussianMixtureOptions options = to_mixture_options(settings);
  const auto watch = to_observer<Mixture>(observer, from_mixture);
  GaussianMixtureFit fitted = without_gil(
      [&] { return fit_gaussian_mixture(stream, options, to_execution(n_threads), watch); });
  return from_fit(std::move(fitted), options);
}

py::dict update(const py::array& x, const py::object& sample_weight, const py::dict& settings,
                double weight_seen, int n_threads) {
  const Rows rows = to_rows(x, sample_weight);
  const GaussianMixtureOptions options = to_mixture_options(settings);
  GaussianMixtureFit fitted = without_gil(
      [&] { return update_gaussian_mixture(rows, options, weight_seen, to_execution(n_threads)); });
  return from_fit(std::move(fitted), options);
}

py::array summarise(double log_likelihood, double completed_log_likelihood, double total_weight,
                    double n_parameters) {
  const auto summary =
      score_summary({log_likelihood, completed_log_likelihood, total_weight}, n_parameters);
  return Doubles(summary.size(), summary.data());
}

}  // namespace

void register_mixture_stream(py::module_& module) {
  module.def("fit_mixture_stream", fit);
  module.def("answer_mixture", answer<answer_mixture>);
  module.def("merge_mixture_answers", merge_answers<merge_mixture_answers>);
  module.def("update_gaussian_mixture", update);
  module.def("score_summary", summarise);
}

}  // namespace gmmfast::bindings
