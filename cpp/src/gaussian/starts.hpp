// The parameters that EM begins from.
#pragma once

#include <vector>

#include "gaussian/em_step.hpp"
#include "gmmfast/gaussian_mixture.hpp"
#include "random.hpp"

namespace gmmfast {

/// How the columns are scaled for k-means.
enum class Scaling : std::uint8_t { raw, standardised, whitened };

/// Weight zero is for ever, so a component that got no rows starts with one row's worth.
void revive_empty(Mixture& mixture, Index n_samples);

/// Whether the start comes from search.hpp.
bool is_searched(const GaussianMixtureOptions& options);

/// The M-step of a k-means clustering of the step's rows, which must be in memory.
Estimate kmeans_start(EmStep& step, Scaling scaling, std::uint64_t seed, Index max_iter);

/// Combines the parts that `options` gives with what its start method finds in the sample rows.
Estimate starting_estimate(const Problem& problem, const GaussianMixtureOptions& options,
                           Random random, const Team& team);

}  // namespace gmmfast
