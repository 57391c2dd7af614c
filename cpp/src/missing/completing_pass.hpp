#pragma once

#include "gaussian/moment_pass.hpp"

namespace gmmfast {

/// The expected moments of some rows, each completed by every component. It suits any
/// mixture and patterns, and is fastest if rows with one pattern are adjacent.
Statistics completing_pass(const Dataset& rows, RowSelection selection,
                           const MomentRequest& request, const Team& team);

}  // namespace gmmfast
