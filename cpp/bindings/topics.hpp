#pragma once

#include <array>

#include "conversions.hpp"
#include "gmmfast/gaussian_mixture.hpp"
#include "gmmfast/kmeans.hpp"

namespace gmmfast::bindings {

void register_parameters(py::module_& module);
void register_mixture(py::module_& module);
void register_mixture_stream(py::module_& module);
void register_kmeans_stream(py::module_& module);
void register_gaussian_mixture(py::module_& module);
void register_kmeans(py::module_& module);
void register_batch_fit(py::module_& module);
void register_batch_apply(py::module_& module);
void register_bayesian_ridge(py::module_& module);
void register_general_em(py::module_& module);

// Conversions that one topic defines and others use.

CovarianceType to_covariance_type(const py::handle& name);
/// None is for models that have no such option.
Missing to_missing(const py::handle& name);
RowOutput to_row_output(const py::handle& name);
Criterion to_criterion(const py::handle& name);
/// The log-likelihood, the total weight, and the three criteria.
std::array<double, 5> score_summary(const Score& score, double n_parameters);
Shape covariances_shape(const MixtureShape& shape);
/// "weights", "means", "covariances" and "precisions_cholesky".
py::dict from_mixture(Mixture mixture);
struct NamedValues {
  const char* name;
  std::span<const double> values;
};
/// Everything of a fit that has a fixed size, with the mixture's four arrays first.
std::array<NamedValues, 14> values_of(const GaussianMixtureFit& fit);
py::dict from_fit(GaussianMixtureFit fitted, const GaussianMixtureOptions& options);
/// `shape` is that of the centres.
py::dict from_fit(KMeansFit fitted, const Shape& shape, const py::object& labels);
/// The result refers to arrays in `options`.
GaussianMixtureOptions to_mixture_options(const py::dict& options);
KMeansOptions to_kmeans_options(const py::dict& options);

}  // namespace gmmfast::bindings
