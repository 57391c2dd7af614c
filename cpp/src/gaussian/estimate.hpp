// What a mixture fit works on, and what it carries from step to step.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "gaussian/columns.hpp"
#include "gaussian/measurement.hpp"
#include "gmmfast/gaussian_mixture.hpp"

namespace gmmfast {

struct Problem {
  const Source* source;
  const Columns* columns;
  MixtureShape shape;
  std::optional<double> reg_covar;  ///< Empty for floors.
  FixedParameters fixed;
  const Prior* prior = nullptr;  ///< Makes it variational.
  bool has_rough_steps = false;  ///< Accelerated EM may take its first steps in float32.

  /// A component with less weight than this is empty; or, if variational, switched off.
  [[nodiscard]] double unused_weight() const {
    return prior == nullptr ? kEmptyShare : std::min(0.5 / source->total_weight(), 1e-3);
  }

  /// Infinite where passes must take turns on the calling thread.
  [[nodiscard]] double cycles_per_pass() const {
    if (!source->is_in_memory()) return std::numeric_limits<double>::infinity();
    const Dataset& rows = source->sample_rows();
    return pass_cycles(shape, rows.precision) * static_cast<double>(rows.n_samples);
  }
};

/// In a variational fit, the mixture's weights are the components' shares of the rows, and its
/// means and precisions are the posterior's expectations.
struct Estimate {
  Mixture mixture;
  /// (n_covariances, n_variances) least variances, zero where there is none; empty before any.
  std::vector<double> floors;
  std::vector<char>
      excused;  ///< (n_variances,) columns that are floored through no component's fault.
  std::vector<char> held;  ///< (n_covariances,) whether another floor holds the covariance up.
};

}  // namespace gmmfast
