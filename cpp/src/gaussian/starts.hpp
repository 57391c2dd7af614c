// The parameters that EM begins from.
#pragma once

#include "gaussian/source.hpp"
#include "gmmfast/gaussian_mixture.hpp"
#include "random.hpp"

namespace gmmfast {

/// Combines the parts that `options` gives with what its start method finds in `rows`.
Mixture starting_mixture(const Dataset& rows, const GaussianMixtureOptions& options, Random random,
                         const Team& team);

}  // namespace gmmfast
