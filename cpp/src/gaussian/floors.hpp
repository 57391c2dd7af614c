// Keeping collapsed components finite without touching healthy ones.
//
// A covariance is the maximum-likelihood one until it collapses. From then on it has a floor along
// each column that collapsed, and is the likeliest covariance above those floors. So EM stays
// monotone, except in the step that sets a floor.
#pragma once

#include <vector>

#include "gaussian/estimate.hpp"

namespace gmmfast {

/// Lifts each covariance to its floors and factorises it. Returns each one's thinness.
std::vector<double> lift_and_factorise(Estimate& estimate, const Team& team);

/// Sets floors where a variance has shrunk onto one value of its column. Returns whether any.
bool floor_spikes(const Problem& problem, Estimate& estimate, const Team& team);

/// Sets floors where covariances are too thin for the rows' precision. Returns whether any. Later
/// attempts floor more.
bool floor_thin(const Problem& problem, const std::vector<double>& thinness, int attempt,
                Estimate& estimate, const Team& team);

/// Marks the components that are empty, held up by a floor or the ridge, or narrower than the
/// rounding of a column's values.
std::vector<char> degenerate_components(const Problem& problem, const Estimate& estimate,
                                        const Team& team);

}  // namespace gmmfast
