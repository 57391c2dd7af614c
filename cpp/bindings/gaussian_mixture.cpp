#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

py::dict fit(const py::array& x, const py::object& sample_weight, const py::dict& settings,
             const py::object& observer, int n_threads) {
  const Rows rows = to_rows(x, sample_weight);
  const GaussianMixtureOptions options = to_mixture_options(settings);
  const auto watch = to_observer<Mixture>(observer, from_mixture);
  GaussianMixtureFit fitted = without_gil(
      [&] { return fit_gaussian_mixture(rows, options, to_execution(n_threads), watch); });
  return from_fit(std::move(fitted), options);
}

/// For any number of posteriors, with the components along the last axis.
py::array log_weights_of(const Doubles& concentration, const Doubles& rest_concentration,
                         const Doubles& mean_precision, const Doubles& degrees_of_freedom,
                         Index n_features) {
  const Index size = concentration.size();
  if (concentration.ndim() == 0 || mean_precision.size() != size ||
      degrees_of_freedom.size() != size ||
      (rest_concentration.size() != size && rest_concentration.size() != 0)) {
    throw py::value_error("the shapes of the posterior's attributes do not agree");
  }
  const Index k = concentration.shape(concentration.ndim() - 1);
  std::vector<double> result;
  for (Index first = 0; first < size; first += k) {
    const auto part = [&](const Doubles& all) {
      return all.size() == 0 ? std::vector<double>()
                             : std::vector(all.data() + first, all.data() + first + k);
    };
    const auto logs = expected_log_weights({part(concentration), part(rest_concentration),
                                            part(mean_precision), part(degrees_of_freedom)},
                                           n_features);
    result.insert(result.end(), logs.begin(), logs.end());
  }
  return to_array(std::move(result),
                  Shape(concentration.shape(), concentration.shape() + concentration.ndim()));
}

std::optional<PriorOptions> to_prior_options(const py::object& value) {
  if (value.is_none()) return {};
  const auto options = value.cast<py::dict>();
  return PriorOptions{.weights = to_enum<WeightPrior>(
                          options["weights"], {"dirichlet_process", "dirichlet_distribution"}),
                      .concentration = optional_value<double>(options, "concentration"),
                      .mean_precision = optional_value<double>(options, "mean_precision"),
                      .degrees_of_freedom = optional_value<double>(options, "degrees_of_freedom"),
                      .mean = optional_span(options, "mean"),
                      .covariance = optional_span(options, "covariance"),
                      .adapt_mean_precision = options["adapt_mean_precision"].cast<bool>(),
                      .adapt_covariance = options["adapt_covariance"].cast<bool>()};
}

}  // namespace

py::dict from_fit(GaussianMixtureFit fitted, const GaussianMixtureOptions& options) {
  py::dict result = from_mixture(std::move(fitted.mixture));
  result["total_weight"] = fitted.total_weight;
  if (options.variational) {
    for (const auto& [name, values] : values_of(fitted)) {
      if (!result.contains(name)) result[name] = Doubles(std::ssize(values), values.data());
    }
  }
  result["degenerate"] =
      py::array(py::dtype::of<bool>(), options.n_components, fitted.degenerate.data());
  add_trace(std::move(fitted.trace), result);
  return result;
}

std::array<NamedValues, 14> values_of(const GaussianMixtureFit& fit) {
  return {{{"weights", fit.mixture.weights},
           {"means", fit.mixture.means},
           {"covariances", fit.mixture.covariances},
           {"precisions_cholesky", fit.mixture.precisions_cholesky},
           {"total_weight", {&fit.total_weight, 1}},
           {"concentration", fit.posterior.concentration},
           {"rest_concentration", fit.posterior.rest_concentration},
           {"mean_precision", fit.posterior.mean_precision},
           {"degrees_of_freedom", fit.posterior.degrees_of_freedom},
           {"weight_concentration_prior", {&fit.prior.concentration, 1}},
           {"mean_precision_prior", {&fit.prior.mean_precision, 1}},
           {"degrees_of_freedom_prior", {&fit.prior.degrees_of_freedom, 1}},
           {"mean_prior", fit.prior.mean},
           {"covariance_prior", fit.prior.covariance}}};
}

GaussianMixtureOptions to_mixture_options(const py::dict& options) {
  return {.n_components = options["n_components"].cast<Index>(),
          .covariance_type = to_covariance_type(options["covariance_type"]),
          .tol = optional_value<double>(options, "tol"),
          .reg_covar = optional_value<double>(options, "reg_covar"),
          .max_iter = optional_value<Index>(options, "max_iter"),
          .n_init = options["n_init"].cast<Index>(),
          .start = to_enum<MixtureStart>(
              options["start"], {"auto", "kmeans", "k-means++", "random_from_data", "random"}),
          .order = to_order(options["order"]),
          .seed = options["seed"].cast<std::uint64_t>(),
          .weights_init = optional_span(options, "weights_init"),
          .means_init = optional_span(options, "means_init"),
          .precisions_cholesky_init = optional_span(options, "precisions_cholesky_init"),
          .covariances_init = optional_span(options, "covariances_init"),
          .resumes = options["resumes"].cast<bool>(),
          .previous_objective = options["previous_objective"].cast<double>(),
          .fixed = {optional_span(options, "fixed_weights"), optional_span(options, "fixed_means"),
                    optional_span(options, "fixed_covariances")},
          .variational = to_prior_options(options["prior"]),
          .missing = to_missing(options["missing"])};
}

void register_gaussian_mixture(py::module_& module) {
  module.def("fit_gaussian_mixture", fit);
  module.def("expected_log_weights", log_weights_of);
}

}  // namespace gmmfast::bindings
