// The automatic start: short fits from varied starts, halved until one is left, which then tries
// moving components that EM has left in the wrong place.
#pragma once

#include <vector>

#include "gaussian/estimate.hpp"
#include "random.hpp"

namespace gmmfast {

/// The best start, then a few runners-up. The problem's rows must be in memory.
std::vector<Estimate> search_starts(const Problem& problem, Random random, const Team& team);

}  // namespace gmmfast
