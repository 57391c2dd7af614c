#pragma once

#include <span>

#include "dataset.hpp"
#include "team.hpp"

namespace gmmfast {

/// The public nearest_centres, for callers that already have a team.
void nearest_centres(std::span<const double> centres, const Dataset& rows, Label* labels,
                     const Team& team);

}  // namespace gmmfast
