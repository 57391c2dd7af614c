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

/// About how many cycles it takes to factorise one covariance.
double factorisation_cycles(const MixtureShape& shape);

/// Writes the precision's Cholesky factor for one covariance. Returns the smallest share of a
/// feature's variance that the features before it leave unexplained; 0 if it is not positive
/// definite.
double factorise(const MixtureShape& shape, const double* covariance, double* precision_cholesky);

/// The inverse of `factorise`, for all covariances.
std::vector<double> covariances_from_cholesky(const MixtureShape& shape,
                                              std::span<const double> precisions_cholesky,
                                              const Team& team);

}  // namespace gmmfast
