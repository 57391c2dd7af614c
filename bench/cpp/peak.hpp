#pragma once

#include "gmmfast/rows.hpp"

namespace gmmfast::bench {

/// The floating-point operations a second that this many threads reach on multiply-adds alone.
double measure_peak_flops(Precision precision, int n_threads);

}  // namespace gmmfast::bench
