#pragma once

#include <cstdint>
#include <span>

#include "gmmfast/mixture.hpp"

namespace gmmfast {

/// Writes counts[0] random rows of component 0, then those of component 1, and so on. `roots` are
/// shaped like the covariances: upper triangular R with covariance RᵀR, or standard deviations.
void draw_rows(const MixtureShape& shape, std::span<const double> means,
               std::span<const double> roots, std::span<const std::int64_t> counts,
               std::uint64_t seed, double* destination, const Execution& execution = {});

/// Writes `n_samples` independent rows, and to `labels` the component that each was drawn from.
/// The weights must be finite, not negative and not all zero.
void draw_mixed_rows(const MixtureShape& shape, std::span<const double> weights,
                     std::span<const double> means, std::span<const double> roots, Index n_samples,
                     std::uint64_t seed, double* destination, std::int64_t* labels,
                     const Execution& execution = {});

}  // namespace gmmfast
