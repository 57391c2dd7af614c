#pragma once

#include "gaussian/source.hpp"
#include "gmmfast/gaussian_mixture.hpp"

namespace gmmfast {

/// The public fit_gaussian_mixture, for any source and for callers that already have a team.
GaussianMixtureFit fit_gaussian_mixture(const Source& source, const GaussianMixtureOptions& options,
                                        const Team& team, const Observer<Mixture>& observer = {});

/// The same for rows in memory.
GaussianMixtureFit fit_gaussian_mixture(const Dataset& rows, const GaussianMixtureOptions& options,
                                        const Team& team, const Observer<Mixture>& observer = {});

}  // namespace gmmfast
