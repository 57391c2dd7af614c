#pragma once

#include <optional>

#include "gaussian/moment_pass.hpp"

namespace gmmfast {

/// The expected means and the pooled scatter of rows under a tied covariance. Each
/// row is completed and whitened once, not once for each component. Gives nothing where that would
/// lose digits.
std::optional<Statistics> tied_pass(const Dataset& rows, const MomentRequest& request,
                                    const Team& team);

}  // namespace gmmfast
