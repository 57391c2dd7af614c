// EM for a model that the caller supplies, on the loop that the library's own models use.
#pragma once

#include <functional>

#include "gmmfast/execution.hpp"
#include "gmmfast/iteration.hpp"

namespace gmmfast {

/// The caller keeps the data, the parameters and the expectations. All run on the calling thread.
struct EmSteps {
  std::function<double()> expect;  ///< Returns the log-likelihood of the current parameters.
  std::function<void()> maximise;
  /// The largest fall of the log-likelihood, relative to its size, that is put down to rounding.
  std::function<double()> rounding = [] { return 1e-9; };
};

struct EmOptions {
  double tol = 1e-6;  ///< Stop once an iteration gains less than this; 0 never stops.
  Index max_iter = 1000;
};

/// Throws std::invalid_argument if the log-likelihood falls or is not finite.
Trace run_em(const EmSteps& steps, const EmOptions& options, const Execution& execution = {},
             const Observer<EmSteps>& observer = {});

}  // namespace gmmfast
