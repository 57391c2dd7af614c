// The automatic start: short fits from varied starts, halved until one is left, which then tries
// moving components that EM has left in the wrong place.
#pragma once

#include <vector>

#include "gaussian/estimate.hpp"
#include "gmmfast/gaussian_mixture.hpp"
#include "random.hpp"

namespace gmmfast {

Estimate search_start(const Problem& problem, Random random, const Team& team);

/// A slower search, for when the start above led to a collapse. It follows each start to
/// convergence, and returns the best of those that stay healthy; there may be none.
std::vector<Estimate> search_healthy_starts(const Problem& problem,
                                            const GaussianMixtureFit& collapsed, Random random,
                                            const Team& team);

}  // namespace gmmfast
