// What all iteratively fitted models have in common.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "gmmfast/rows.hpp"

namespace gmmfast {

enum class Ending : std::uint8_t { converged, out_of_iterations, stopped_by_observer };

struct Trace {
  std::vector<double> objectives;  ///< One for each iteration, before that iteration's update.
  Ending ending = Ending::out_of_iterations;
};

/// Called after each iteration (counted from 1). Returning true ends the fit, restarts included.
template <class Parameters>
using Observer = std::function<bool(Index iteration, double objective, const Parameters&)>;

enum class ComponentOrder : std::uint8_t {
  as_fitted,
  by_mean,    ///< Ascending by the first feature, ties by the next.
  by_weight,  ///< Heaviest first.
};

}  // namespace gmmfast
