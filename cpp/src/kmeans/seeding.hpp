// Choosing rows to start from. Both functions draw in proportion to weight, and repeat a row only
// when there is no other left to choose.
#pragma once

#include <vector>

#include "dataset.hpp"
#include "random.hpp"
#include "team.hpp"

namespace gmmfast {

std::vector<Index> draw_distinct_rows(const Dataset& rows, Index count, Random random);

/// Greedy k-means++: each step draws 3 + 1.5 ln(count) rows in proportion to their squared
/// distance from those chosen, and keeps the one that lowers the inertia most. That is half as many
/// again as is usual, which measurably lowers the final inertia. Long rows get fewer at first, and
/// a second round if those gain little. It is quicker if it knows that the rows are `sorted` by
/// their first feature.
std::vector<Index> kmeans_plus_plus(const Dataset& rows, Index count, Random random,
                                    const Team& team, bool sorted = false);

}  // namespace gmmfast
