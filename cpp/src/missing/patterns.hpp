#pragma once

#include <vector>

#include "dataset.hpp"
#include "team.hpp"

namespace gmmfast {

/// Rows grouped by the columns that they miss.
struct Patterns {
  /// Complete rows come first. Rows with no observed value are left out.
  std::vector<Index> rows;
  Index n_complete = 0;
};

bool has_missing_values(const Dataset& rows, const Team& team);

/// Refuses infinity.
Patterns group_by_pattern(const Dataset& rows, const Team& team);

}  // namespace gmmfast
