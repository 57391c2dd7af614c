#pragma once

#include "dataset.hpp"
#include "gmmfast/mixture.hpp"
#include "team.hpp"

namespace gmmfast {

/// Refuses parameters that users may have edited into nonsense.
void require_valid(const MixtureView& mixture);

/// The public score_rows, for callers that already have a team.
Score score_rows(const MixtureView& mixture, const Dataset& rows, RowOutput output,
                 void* destination, const Team& team);

}  // namespace gmmfast
