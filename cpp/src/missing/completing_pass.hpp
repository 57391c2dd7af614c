#pragma once

#include <span>

#include "gaussian/moment_pass.hpp"

namespace gmmfast {

/// The expected moments of the `listed` rows, each completed by every component. It suits any
/// mixture and patterns, and is fastest if rows with one pattern are adjacent.
Statistics completing_pass(const Dataset& rows, std::span<const Index> listed,
                           const MomentRequest& request, const Team& team);

}  // namespace gmmfast
