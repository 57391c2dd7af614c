#pragma once

#include <span>

#include "gaussian/moment_pass.hpp"

namespace gmmfast {

/// moment_pass for an E-step over the `listed` rows, which may have missing values: the moments
/// are expectations given what was observed. It is fastest if rows with one pattern are adjacent.
Statistics expected_pass(const Dataset& rows, std::span<const Index> listed,
                         const MomentRequest& request, const Team& team);

}  // namespace gmmfast
