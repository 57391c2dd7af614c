#include "gmmfast/bayesian_ridge.hpp"

#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

std::vector<double> to_vector(const py::handle& values) {
  const auto array = values.cast<Doubles>();
  return {array.data(), array.data() + array.size()};
}

/// A summary travels as (total_weight, means, factor, projections, residuals).
RegressionSummary to_summary(const py::tuple& parts) {
  RegressionSummary summary{.total_weight = parts[0].cast<double>(),
                            .means = to_vector(parts[1]),
                            .factor = to_vector(parts[2]),
                            .projections = to_vector(parts[3]),
                            .residuals = to_vector(parts[4])};
  summary.n_targets = std::ssize(summary.residuals);
  summary.n_features = std::ssize(summary.means) - summary.n_targets;
  return summary;
}

py::tuple from_summary(RegressionSummary summary) {
  const Index n = summary.n_rows();
  const Index d = summary.n_features;
  const Index t = summary.n_targets;
  return py::make_tuple(summary.total_weight, to_array(std::move(summary.means), {d + t}),
                        to_array(std::move(summary.factor), {n, d}),
                        to_array(std::move(summary.projections), {n, t}),
                        to_array(std::move(summary.residuals), {t}));
}

py::dict from_parameters(RegressionParameters parameters) {
  const Index t = std::ssize(parameters.intercepts);
  const Index d = std::ssize(parameters.coefficients) / t;
  py::dict result;
  result["coefficients"] = to_array(std::move(parameters.coefficients), {t, d});
  result["intercepts"] = to_array(std::move(parameters.intercepts), {t});
  result["noise_precisions"] = to_array(std::move(parameters.noise_precisions), {t});
  result["weight_precisions"] = to_array(std::move(parameters.weight_precisions), {t});
  return result;
}

BayesianRidgeOptions to_options(const py::dict& options) {
  const auto number = [&](const char* key) { return optional_value<double>(options, key); };
  return {.update = to_enum<PrecisionUpdate>(options["algorithm"], {"em", "mackay"}),
          .tol = number("tol"),
          .max_iter = optional_value<Index>(options, "max_iter"),
          .noise_prior = {number("alpha_1"), number("alpha_2")},
          .weight_prior = {number("lambda_1"), number("lambda_2")},
          .noise_precision_init = number("alpha_init"),
          .weight_precision_init = number("lambda_init"),
          .fit_intercept = options["fit_intercept"].cast<bool>()};
}

WeightCovariance to_covariance(const py::handle& form, const py::array& matrix,
                               Precisions precisions) {
  if ((matrix.flags() & py::array::c_style) == 0) throw py::type_error("expected C order");
  return {to_enum<CovarianceForm>(form, {"dense", "root", "reduction"}), to_rows(matrix),
          precisions};
}

py::tuple summarise_rows(const py::array& x, const py::array& y, const py::object& sample_weight,
                         int n_threads) {
  const Rows rows = to_rows(x, sample_weight);
  const Rows targets = to_rows(y);
  return from_summary(
      without_gil([&] { return summarise(rows, targets, to_execution(n_threads)); }));
}

py::tuple merge_summaries(const py::tuple& first, const py::tuple& second) {
  const RegressionSummary a = to_summary(first);
  const RegressionSummary b = to_summary(second);
  return from_summary(without_gil([&] { return merge(a, b, to_execution(1)); }));
}

py::dict fit(const py::tuple& parts, const py::dict& settings, const py::object& observer,
             int n_threads) {
  const RegressionSummary summary = to_summary(parts);
  const BayesianRidgeOptions options = to_options(settings);
  const auto watch = to_observer<RegressionParameters>(observer, from_parameters);
  BayesianRidgeFit fitted = without_gil(
      [&] { return fit_bayesian_ridge(summary, options, to_execution(n_threads), watch); });
  py::dict result = from_parameters(std::move(fitted.parameters));
  const Shape shape = {std::ssize(fitted.trace.objectives) + 1, summary.n_targets};
  result["evidences"] = to_array(std::move(fitted.evidences), shape);
  add_trace(std::move(fitted.trace), result);
  return result;
}

py::array covariance_factor(const py::tuple& parts, bool fit_intercept, double noise_precision,
                            double weight_precision, int n_threads) {
  const RegressionSummary summary = to_summary(parts);
  std::vector<double> factor = without_gil([&] {
    return weight_covariance_factor(summary, fit_intercept, {noise_precision, weight_precision},
                                    to_execution(n_threads));
  });
  const Shape shape = {std::ssize(factor) / summary.n_features, summary.n_features};
  return to_array(std::move(factor), shape);
}

py::array covariance(const py::handle& form, const py::array& matrix, double weight_precision,
                     int n_threads) {
  const WeightCovariance view = to_covariance(form, matrix, {.weights = weight_precision});
  return to_array(without_gil([&] { return dense_covariance(view, to_execution(n_threads)); }),
                  {matrix.shape(1), matrix.shape(1)});
}

py::array means(const Doubles& coefficients, const Doubles& intercepts, const py::array& x,
                int n_threads) {
  const StoredRows rows = to_stored_rows(x);
  py::array_t<double> result(Shape{x.shape(0), intercepts.size()});
  double* destination = result.mutable_data();
  without_gil([&] {
    predict_means(to_span(coefficients), to_span(intercepts), rows, destination,
                  to_execution(n_threads));
  });
  return result;
}

py::array deviations(const py::handle& form, const py::array& matrix, double noise_precision,
                     double weight_precision, const Doubles& centre, const py::array& x,
                     int n_threads) {
  const WeightCovariance view = to_covariance(form, matrix, {noise_precision, weight_precision});
  const Rows rows = to_rows(x);
  py::array_t<double> result(rows.n_samples);
  double* destination = result.mutable_data();
  without_gil([&] {
    predict_deviations(view, to_span(centre), rows, destination, to_execution(n_threads));
  });
  return result;
}

double score(const py::array& y, const py::array& predictions, const py::object& sample_weight) {
  const Rows targets = to_rows(y, sample_weight);
  const Rows predicted = to_rows(predictions);
  return without_gil([&] { return explained_share(targets, predicted); });
}

}  // namespace

void register_bayesian_ridge(py::module_& module) {
  module.def("summarise_regression", summarise_rows);
  module.def("merge_regression_summaries", merge_summaries);
  module.def("fit_bayesian_ridge", fit);
  module.def("weight_covariance_factor", covariance_factor);
  module.def("dense_covariance", covariance);
  module.def("predict_means", means);
  module.def("predict_deviations", deviations);
  module.def("explained_share", score);
}

}  // namespace gmmfast::bindings
