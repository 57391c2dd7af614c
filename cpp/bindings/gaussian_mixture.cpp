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
  py::dict result = from_mixture(std::move(fitted.mixture));
  add_trace(std::move(fitted.trace), result);
  return result;
}

}  // namespace

GaussianMixtureOptions to_mixture_options(const py::dict& options) {
  return {.n_components = options["n_components"].cast<Index>(),
          .covariance_type = to_covariance_type(options["covariance_type"]),
          .tol = options["tol"].cast<double>(),
          .reg_covar = options["reg_covar"].cast<double>(),
          .max_iter = options["max_iter"].cast<Index>(),
          .n_init = options["n_init"].cast<Index>(),
          .start = to_enum<MixtureStart>(options["start"],
                                         {"kmeans", "k-means++", "random_from_data", "random"}),
          .order = to_order(options["order"]),
          .seed = options["seed"].cast<std::uint64_t>(),
          .weights_init = optional_span(options, "weights_init"),
          .means_init = optional_span(options, "means_init"),
          .precisions_cholesky_init = optional_span(options, "precisions_cholesky_init"),
          .previous_objective = options["previous_objective"].cast<double>()};
}

void register_gaussian_mixture(py::module_& module) { module.def("fit_gaussian_mixture", fit); }

}  // namespace gmmfast::bindings
