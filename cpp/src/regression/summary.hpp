// Combining summaries. Making them from rows is in summarise.cpp.
#pragma once

#include "gmmfast/bayesian_ridge.hpp"
#include "regression/triangle.hpp"
#include "team.hpp"

namespace gmmfast {

/// Refuses a summary whose arrays do not fit together.
void require_consistent(const RegressionSummary& summary);

/// Moves a triangle's contents into `summary`, adding to its residuals.
void adopt(const Triangle& triangle, RegressionSummary& summary);

/// Adds `other` to `summary`. Either may have no weight.
void merge_into(RegressionSummary& summary, const RegressionSummary& other, const Team& team);

/// The same rows about zero, for a fit without an intercept. Its means are zeros.
RegressionSummary uncentred(RegressionSummary summary, const Team& team);

/// Each target's summed squares.
std::vector<double> target_squares(const RegressionSummary& summary);

}  // namespace gmmfast
