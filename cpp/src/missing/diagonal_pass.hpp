#pragma once

#include "gaussian/moment_pass.hpp"

namespace gmmfast {

/// The expected means and variances of some rows under diagonal or spherical covariances. A gap
/// then only drops a term, so rows lie along the lanes whatever their patterns. Rows with no
/// observed value count for nothing.
Statistics diagonal_pass(const Dataset& rows, RowSelection selection, const MomentRequest& request,
                         const Team& team);

}  // namespace gmmfast
