// The algebra of one covariance, in float64, for all four types.
#pragma once

#include <span>
#include <vector>

#include "gmmfast/mixture.hpp"
#include "team.hpp"

namespace gmmfast {

/// Where component k's variance along `feature` is kept in an array of covariances.
inline Index variance_index(const MixtureShape& shape, Index k, Index feature) {
  const Index d = shape.n_features;
  switch (shape.covariance_type) {
    case CovarianceType::full:
      return k * d * d + feature * (d + 1);
    case CovarianceType::tied:
      return feature * (d + 1);
    case CovarianceType::diag:
      return k * d + feature;
    case CovarianceType::spherical:
      break;
  }
  return k;
}

/// Where the covariance that component k uses begins.
inline Index covariance_offset(const MixtureShape& shape, Index k) {
  return shape.covariance_type == CovarianceType::tied ? 0 : k * shape.covariance_size();
}

/// About how many cycles it takes to factorise one covariance.
double factorisation_cycles(const MixtureShape& shape);

/// Writes the precision's Cholesky factor for one covariance. Returns its thinness: the smallest
/// share of a feature's variance that the other features leave unexplained; 0 if it is not
/// positive definite.
double factorise(const MixtureShape& shape, const double* covariance, double* precision_cholesky);

/// The precision U Uᵀ for one factor.
void write_precision(const MixtureShape& shape, const double* precision_cholesky,
                     double* precision);

/// Half the log determinant of the precision.
double log_root_determinant(const MixtureShape& shape, const double* precision_cholesky);

// Below, a, b and `out` are symmetric matrices, each stored like one covariance.

/// out += scale * v vᵀ, or the nearest to that which the covariance type can hold.
void add_outer_product(const MixtureShape& shape, double scale, const double* v, double* out);
/// product = a v
void multiply(const MixtureShape& shape, const double* a, const double* v, double* product);
/// out = scale * a b a. `out` may be `b`.
void sandwich(const MixtureShape& shape, double scale, const double* a, const double* b,
              double* out);
/// trace(a b)
double trace_of_product(const MixtureShape& shape, const double* a, const double* b);
/// vᵀ a v
double quadratic_form(const MixtureShape& shape, const double* a, const double* v);

/// The inverse of `factorise`, for all covariances.
std::vector<double> covariances_from_cholesky(const MixtureShape& shape,
                                              std::span<const double> precisions_cholesky,
                                              const Team& team);

}  // namespace gmmfast
