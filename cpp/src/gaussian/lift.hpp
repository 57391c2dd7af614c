#pragma once

#include "gmmfast/rows.hpp"

namespace gmmfast {

/// Replaces a (size, size) scatter by the likeliest covariance that is at least diag(floors).
/// Returns in how many directions it had to grow.
Index lift_matrix(double* covariance, const double* floors, Index size);

}  // namespace gmmfast
