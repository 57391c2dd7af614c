// Checking and rounding arrays of parameters. Done in NumPy, this would take as long as a small
// fit.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

Shape shape_of(const py::array& array) { return {array.shape(), array.shape() + array.ndim()}; }

template <class... Values>
[[noreturn]] void reject(const char* format, const Values&... values) {
  throw py::value_error(py::str(format).format(values...).template cast<std::string>());
}

bool is_finite(const Doubles& values) {
  return std::ranges::all_of(to_span(values), [](double value) { return std::isfinite(value); });
}

/// Finite mixing weights, made to add up to 1 along the last axis.
Doubles normalised(const Doubles& weights, const py::str& name) {
  // Weights printed to two places, such as three times 0.33, may miss 1 by this much.
  constexpr double kRounding = 0.0101;
  // Weights that are right to the last few bits keep those bits.
  constexpr double kExact = 1e-13;
  const Index n_components = weights.shape(weights.ndim() - 1);
  Doubles result(shape_of(weights), weights.data());
  for (Index first = 0; first < result.size(); first += n_components) {
    const std::span<double> each(result.mutable_data() + first, n_components);
    if (const double least = std::ranges::min(each); least < 0)
      reject("{} must not be negative, but includes {}.", name, least);
    const double total = std::accumulate(each.begin(), each.end(), 0.0);
    if (std::abs(total - 1) > kRounding)
      reject("{} must add up to 1, but adds up to {}.", name, total);
    if (std::abs(total - 1) <= kExact) continue;
    for (double& weight : each) weight /= total;
  }
  return result;
}

/// Rounds fitted values to the data's precision, unless they are beyond its range.
py::array in_precision(const Doubles& values, const py::dtype& dtype, std::string_view name) {
  const bool single = dtype.itemsize() == sizeof(float);
  const double largest =
      single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  // A NaN passes: it is a batch's mark for a failed fit.
  if (std::ranges::any_of(to_span(values), [=](double value) { return std::abs(value) > largest; }))
    reject("The fitted {} overflow {}. Rescale X{}.", name, dtype,
           single ? ", or pass it as float64" : "");
  if (!single) return values;
  py::array_t<float> rounded(shape_of(values));
  std::ranges::transform(to_span(values), rounded.mutable_data(),
                         [](double value) { return static_cast<float>(value); });
  return rounded;
}

/// The estimator's arrays for a fit's result, or for a stack of results.
py::dict mixture_attributes(const py::str& covariance_type, const py::dict& result,
                            const py::dtype& dtype, int n_threads) {
  const auto means = result["means"].cast<Doubles>();
  const auto factors = result["precisions_cholesky"].cast<Doubles>();
  MixtureShape stack{to_covariance_type(covariance_type), 1, means.shape(means.ndim() - 1)};
  if (stack.has_matrices()) stack.covariance_type = CovarianceType::full;
  stack.n_components = factors.size() / stack.covariance_size();
  const auto all = to_span(factors);
  const py::array precisions = to_array(
      without_gil([&] { return precisions_from_cholesky(stack, all, to_execution(n_threads)); }),
      shape_of(factors));

  py::dict attributes;
  const auto add = [&](const std::string& name, const py::handle& values) {
    attributes[py::str(name + "_")] = in_precision(values.cast<Doubles>(), dtype, name);
  };
  add("weights", result["weights"]);
  add("means", means);
  add("covariances", result["covariances"]);
  add("precisions", precisions);
  add("precisions_cholesky", factors);
  attributes["degenerate_"] = result["degenerate"];
  return attributes;
}

}  // namespace

void register_parameters(py::module_& module) {
  module.def("is_finite", is_finite);
  module.def("normalised", normalised);
  module.def("in_precision", in_precision);
  module.def("mixture_attributes", mixture_attributes);
}

}  // namespace gmmfast::bindings
