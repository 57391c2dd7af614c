#pragma once

#include "options.hpp"

namespace gmmfast::bench {

struct Timing {
  double seconds_per_iteration = 0;
  /// Of the dense algorithm. Work that gmmfast proves it can skip still counts.
  double flops_per_iteration = 0;
  double objective = 0;  ///< At the end, so that runs can be checked against each other.
};

/// Times the model's public fit on overlapping synthetic clusters, from a given start.
Timing time_workload(const Options& options, Shape shape);

}  // namespace gmmfast::bench
