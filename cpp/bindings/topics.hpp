#pragma once

#include "conversions.hpp"
#include "gmmfast/gaussian_mixture.hpp"
#include "gmmfast/kmeans.hpp"

namespace gmmfast::bindings {

void register_mixture(py::module_& module);
void register_gaussian_mixture(py::module_& module);
void register_kmeans(py::module_& module);
void register_bayesian_ridge(py::module_& module);
void register_general_em(py::module_& module);

// Conversions that one topic defines and others use.

CovarianceType to_covariance_type(const py::handle& name);
RowOutput to_row_output(const py::handle& name);
/// An uninitialised array for `output`, whose leading axes are `rows`.
py::array make_row_output(RowOutput output, const py::dtype& dtype, Shape rows, Index n_components);
Shape covariances_shape(const MixtureShape& shape);
/// "weights", "means", "covariances" and "precisions_cholesky".
py::dict from_mixture(Mixture mixture);
/// The result refers to arrays in `options`.
GaussianMixtureOptions to_mixture_options(const py::dict& options);
KMeansOptions to_kmeans_options(const py::dict& options);

}  // namespace gmmfast::bindings
