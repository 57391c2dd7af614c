// Searches along the ridge, the ratio of the two precisions, with their common scale at its best.
//
// The evidence can have several peaks, and plain updates crawl towards one that lies at a cap or
// that many weights leave undetermined.
#pragma once

#include <functional>

#include "regression/evidence.hpp"

namespace gmmfast {

/// Precisions on the slope of the highest peak that a coarse scan finds.
///
/// Dependent rows or columns leave singular values that are only rounding, and huge coefficients
/// along them can fit anything. So each peak is charged `rounding(ridge)`: the summed squared error
/// that rounding can put into the fitted values there.
Precisions scan_for_start(const Evidence& evidence, const std::function<double(double)>& rounding);

/// The peak that lies uphill of `start`, or `start` itself if that peak is no higher.
Precisions climb(const Evidence& evidence, Precisions start);

}  // namespace gmmfast
