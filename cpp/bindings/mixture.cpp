// The distribution: scoring, single steps and the forms of a covariance.
#include <numeric>

#include "gmmfast/distribution.hpp"
#include "gmmfast/sampling.hpp"
#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

MixtureShape shape_of(const py::handle& covariance_type, const Doubles& means) {
  if (means.ndim() != 2) throw py::value_error("expected 2-D means");
  return {to_covariance_type(covariance_type), means.shape(0), means.shape(1)};
}

std::span<const double> sized(const Doubles& array, Index size) {
  if (array.size() != size) throw py::value_error("the parameters' shapes do not agree");
  return to_span(array);
}

MixtureView to_view(const py::handle& covariance_type, const Doubles& weights, const Doubles& means,
                    const Doubles& precisions_cholesky) {
  const MixtureShape shape = shape_of(covariance_type, means);
  return {shape, sized(weights, shape.n_components), to_span(means),
          sized(precisions_cholesky, shape.n_covariances() * shape.covariance_size())};
}

std::vector<double> to_vector(std::span<const double> values) {
  return {values.begin(), values.end()};
}

py::array make_row_output(RowOutput output, const py::dtype& dtype, Index n_samples,
                          Index n_components) {
  if (output == RowOutput::label) return py::array_t<std::int64_t>(n_samples);
  if (output == RowOutput::log_density) return {dtype, Shape{n_samples}};
  return {dtype, Shape{output == RowOutput::none ? 0 : n_samples, n_components}};
}

py::object score(const py::str& covariance_type, const Doubles& weights, const Doubles& means,
                 const Doubles& precisions_cholesky, const py::object& log_weights,
                 const py::array& x, const py::object& sample_weight, const py::str& output_name,
                 const py::object& missing, double n_parameters, int n_threads) {
  MixtureView mixture = to_view(covariance_type, weights, means, precisions_cholesky);
  mixture.log_weights = borrowed_doubles(log_weights);
  if (!log_weights.is_none() && std::ssize(mixture.log_weights) != mixture.n_components)
    throw py::value_error("the parameters' shapes do not agree");
  const Rows rows = to_rows(x, sample_weight);
  const RowOutput output = to_row_output(output_name);
  mixture.missing = to_missing(missing);
  py::array result = make_row_output(output, x.dtype(), rows.n_samples, mixture.n_components);
  void* destination = result.mutable_data();
  const Score totals = without_gil(
      [&] { return score_rows(mixture, rows, output, destination, to_execution(n_threads)); });
  if (output != RowOutput::none) return result;
  const auto summary = score_summary(totals, n_parameters);
  return Doubles(summary.size(), summary.data());
}

py::array impute_rows(const py::str& covariance_type, const Doubles& weights, const Doubles& means,
                      const Doubles& precisions_cholesky, const py::array& x, int n_threads) {
  const MixtureView mixture = to_view(covariance_type, weights, means, precisions_cholesky);
  const Rows rows = to_rows(x);
  py::array completed(x.dtype(), Shape{rows.n_samples, rows.n_features});
  void* values = completed.mutable_data();
  without_gil([&] { impute(mixture, rows, values, to_execution(n_threads)); });
  return completed;
}

py::tuple split_covariances(
    const py::str& covariance_type, Index n_components, Index n_features,
    const Doubles& precisions_cholesky,
    const py::array_t<Index, py::array::c_style | py::array::forcecast>& order, Index n_given) {
  const MixtureShape shape{to_covariance_type(covariance_type), n_components, n_features};
  const auto factors = to_span(precisions_cholesky);
  const std::span<const Index> features(order.data(), order.size());
  Conditionals parts =
      without_gil([&] { return conditionals(shape, factors, features, n_given, to_execution(0)); });
  const auto stacked = [&](std::vector<double>& values, Index n_rows, Index n_columns) {
    Shape sizes = covariances_shape(shape);
    std::ranges::copy(std::array{n_rows, n_columns}, sizes.end() - 2);
    return to_array(std::move(values), sizes);
  };
  const Index n_rest = n_features - n_given;
  return py::make_tuple(
      stacked(parts.given_factors, n_given, n_given), stacked(parts.rest_factors, n_rest, n_rest),
      stacked(parts.covariances, n_rest, n_rest), stacked(parts.slopes, n_rest, n_given));
}

py::tuple regress_rows(const py::str& covariance_type, const Doubles& weights, const Doubles& means,
                       const Doubles& precisions_cholesky, const Doubles& output_means,
                       const py::object& slopes, const py::object& variances, const py::array& x,
                       int n_threads) {
  const MixtureView mixture = to_view(covariance_type, weights, means, precisions_cholesky);
  const Rows rows = to_rows(x);
  const ComponentRegressions regressions{output_means.shape(1), to_span(output_means),
                                         borrowed_doubles(slopes), borrowed_doubles(variances)};
  py::array result(x.dtype(), Shape{rows.n_samples, regressions.n_outputs});
  py::array deviations(x.dtype(),
                       Shape{variances.is_none() ? 0 : rows.n_samples, regressions.n_outputs});
  void* values = result.mutable_data();
  void* spreads = variances.is_none() ? nullptr : deviations.mutable_data();
  without_gil(
      [&] { regress(mixture, regressions, rows, values, spreads, to_execution(n_threads)); });
  return py::make_tuple(result, deviations);
}

/// Binds the distribution function or its inverse.
template <auto Function>
Doubles map_values(const py::str& covariance_type, const Doubles& weights, const Doubles& means,
                   const Doubles& precisions_cholesky, const Doubles& values, int n_threads) {
  const MixtureView mixture = to_view(covariance_type, weights, means, precisions_cholesky);
  const auto input = to_span(values);
  Doubles result(Shape(values.shape(), values.shape() + values.ndim()));
  double* output = result.mutable_data();
  without_gil([&] { Function(mixture, input, output, to_execution(n_threads)); });
  return result;
}

py::tuple from_statistics(Statistics statistics, bool matrices) {
  const Index k = statistics.n_components;
  const Index d = statistics.n_features;
  return py::make_tuple(
      to_array(std::move(statistics.counts), {k}), to_array(std::move(statistics.means), {k, d}),
      to_array(std::move(statistics.scatter), matrices ? Shape{k, d, d} : Shape{k, d}),
      statistics.log_likelihood);
}

Statistics to_statistics(const py::tuple& parts) {
  const auto means = parts[1].cast<Doubles>();
  const auto scatter = parts[2].cast<Doubles>();
  const Index k = means.shape(0);
  const Index d = means.shape(1);
  return {k,
          d,
          to_vector(sized(parts[0].cast<Doubles>(), k)),
          to_vector(to_span(means)),
          to_vector(sized(scatter, scatter.ndim() == 3 ? k * d * d : k * d)),
          parts[3].cast<double>()};
}

py::tuple mixture_statistics(const py::str& covariance_type, const Doubles& weights,
                             const Doubles& means, const Doubles& precisions_cholesky,
                             const Doubles& covariances, const py::array& x,
                             const py::object& sample_weight, int n_threads) {
  const MixtureView view = to_view(covariance_type, weights, means, precisions_cholesky);
  const Mixture mixture{view, to_vector(view.weights), to_vector(view.means),
                        to_vector(sized(covariances, precisions_cholesky.size())),
                        to_vector(view.precisions_cholesky)};
  const Rows rows = to_rows(x, sample_weight);
  return from_statistics(
      without_gil([&] { return statistics(mixture, rows, to_execution(n_threads)); }),
      mixture.has_matrices());
}

py::tuple merge_statistics(const py::tuple& first, const py::tuple& second) {
  Statistics merged = to_statistics(first);
  merged.merge(to_statistics(second));
  return from_statistics(std::move(merged), first[2].cast<py::array>().ndim() == 3);
}

py::dict m_step(const py::str& covariance_type, Index n_components, const py::array& x,
                const py::object& sample_weight, const py::array& assignment, double reg_covar,
                int n_threads) {
  const Rows rows = to_rows(x, sample_weight);
  const MixtureShape shape{to_covariance_type(covariance_type), n_components, rows.n_features};
  const auto from = [&](const auto& given) {
    return from_mixture(without_gil(
        [&] { return maximise(shape, rows, given, reg_covar, to_execution(n_threads)); }));
  };
  if (assignment.ndim() == 2) return from(to_rows(assignment));
  const auto labels = assignment.cast<py::array_t<Label, py::array::c_style>>();
  if (labels.size() != rows.n_samples) throw py::value_error("expected one label for each row");
  return from(labels.data());
}

py::array draw(const py::str& covariance_type, const Doubles& means, const Doubles& roots,
               const py::array_t<std::int64_t, py::array::c_style>& counts, std::uint64_t seed,
               int n_threads) {
  const MixtureShape shape = shape_of(covariance_type, means);
  const std::span<const std::int64_t> each(counts.data(), counts.size());
  if (std::ssize(each) != shape.n_components)
    throw py::value_error("expected one count for each component");
  const auto factors = sized(roots, shape.n_covariances() * shape.covariance_size());
  Doubles rows(Shape{std::accumulate(each.begin(), each.end(), Index{0}), shape.n_features});
  double* destination = rows.mutable_data();
  without_gil([&] {
    draw_rows(shape, to_span(means), factors, each, seed, destination, to_execution(n_threads));
  });
  return rows;
}

py::tuple draw_mixed(const py::str& covariance_type, const Doubles& weights, const Doubles& means,
                     const Doubles& roots, Index n_samples, std::uint64_t seed, int n_threads) {
  const MixtureShape shape = shape_of(covariance_type, means);
  const auto shares = sized(weights, shape.n_components);
  const auto factors = sized(roots, shape.n_covariances() * shape.covariance_size());
  Doubles rows(Shape{n_samples, shape.n_features});
  py::array_t<std::int64_t> labels(n_samples);
  double* destination = rows.mutable_data();
  std::int64_t* components = labels.mutable_data();
  without_gil([&] {
    draw_mixed_rows(shape, shares, to_span(means), factors, n_samples, seed, destination,
                    components, to_execution(n_threads));
  });
  return py::make_tuple(rows, labels);
}

/// Binds one of the core's conversions between forms of a covariance.
template <auto Convert>
py::array convert(const py::str& covariance_type, Index n_components, Index n_features,
                  const Doubles& values, int n_threads) {
  const MixtureShape shape{to_covariance_type(covariance_type), n_components, n_features};
  const auto input = sized(values, shape.n_covariances() * shape.covariance_size());
  auto output = without_gil([&] { return Convert(shape, input, to_execution(n_threads)); });
  return to_array(output.empty() ? to_vector(input) : std::move(output), covariances_shape(shape));
}

}  // namespace

CovarianceType to_covariance_type(const py::handle& name) {
  return to_enum<CovarianceType>(name, {"full", "tied", "diag", "spherical"});
}

Missing to_missing(const py::handle& name) {
  return to_enum<Missing>(name, {"None", "raise", "marginalize"});
}

RowOutput to_row_output(const py::handle& name) {
  return to_enum<RowOutput>(name, {"totals", "log_density", "responsibilities",
                                   "squared_mahalanobis", "log_joint", "label"});
}

Criterion to_criterion(const py::handle& name) {
  return to_enum<Criterion>(name, {"bic", "aic", "icl"});
}

std::array<double, 5> score_summary(const Score& score, double n_parameters) {
  return {score.log_likelihood, score.total_weight,
          information_criterion(Criterion::bic, score, n_parameters),
          information_criterion(Criterion::aic, score, n_parameters),
          information_criterion(Criterion::icl, score, n_parameters)};
}

Shape covariances_shape(const MixtureShape& shape) {
  const Index k = shape.n_components;
  const Index d = shape.n_features;
  if (shape.covariance_type == CovarianceType::full) return {k, d, d};
  if (shape.covariance_type == CovarianceType::tied) return {d, d};
  return shape.covariance_type == CovarianceType::diag ? Shape{k, d} : Shape{k};
}

py::dict from_mixture(Mixture mixture) {
  const Shape shape = covariances_shape(mixture);
  py::dict result;
  result["weights"] = to_array(std::move(mixture.weights), {mixture.n_components});
  result["means"] = to_array(std::move(mixture.means), {mixture.n_components, mixture.n_features});
  result["covariances"] = to_array(std::move(mixture.covariances), shape);
  result["precisions_cholesky"] = to_array(std::move(mixture.precisions_cholesky), shape);
  return result;
}

void register_mixture(py::module_& module) {
  module.def("score", score);
  module.def("impute", impute_rows);
  module.def("conditionals", split_covariances);
  module.def("regress", regress_rows);
  module.def("cdf", map_values<cdf>);
  module.def("quantiles", map_values<quantiles>);
  module.def("statistics", mixture_statistics);
  module.def("merge_statistics", merge_statistics);
  module.def("m_step", m_step);
  module.def("draw_rows", draw);
  module.def("draw_mixed_rows", draw_mixed);
  module.def("require_probabilities", [](const py::array& r, const std::string& name) {
    require_probabilities(to_rows(r), name);
  });
  module.def("roots_from_covariances", convert<roots_from_covariances>);
  module.def("cholesky_from_covariances", convert<cholesky_from_covariances>);
  module.def("cholesky_from_precisions", convert<cholesky_from_precisions>);
  module.def("refactor_as_upper", convert<refactor_as_upper>);
}

}  // namespace gmmfast::bindings
