// What a mixture says about values that were not observed.
#pragma once

#include <span>

#include "gmmfast/mixture.hpp"

namespace gmmfast {

/// Copies the rows to `completed`, with each NaN replaced by its mean given the rest of its row.
/// `deviations`, unless null, gets the standard deviations about those means, and zero for values
/// that were observed. Both are C-ordered, and have the rows' shape and precision.
void impute(const MixtureView& mixture, const Rows& rows, void* completed, void* deviations,
            const Execution& execution = {});

/// The distribution function of a mixture with one feature, at each of `x`.
void cdf(const MixtureView& mixture, std::span<const double> x, double* probabilities,
         const Execution& execution = {});

/// Its inverse, for probabilities in [0, 1].
void quantiles(const MixtureView& mixture, std::span<const double> probabilities, double* x,
               const Execution& execution = {});

}  // namespace gmmfast
