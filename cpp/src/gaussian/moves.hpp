// Jumps that EM cannot make by itself. Each keeps the mixture's overall mean and covariance, as far
// as the covariance type allows, and leaves the factors for EmStep::admit to complete.
#pragma once

#include <vector>

#include "gaussian/estimate.hpp"
#include "random.hpp"

namespace gmmfast {

struct ComponentPair {
  Index kept;  ///< The heavier.
  Index freed;
  double distance;  ///< Bhattacharyya's, from the variances alone.
  double loss;      ///< About how much mean log-likelihood merging them costs.
};

/// Each component with the one that it is cheapest to merge with, cheapest first.
std::vector<ComponentPair> mergeable_pairs(const Mixture& mixture);

/// Leaves `pair.freed` with weight zero.
void merge(Estimate& estimate, const ComponentPair& pair);

/// Puts components[i] in place i.
void reorder(Estimate& estimate, const std::vector<Index>& components);

/// How many kinds of split there are.
inline constexpr Index kCuts = 4;

/// Divides component k between itself and `freed`, whose weight must be negligible. Successive
/// attempts cut across other directions.
void split(Estimate& estimate, Index k, Index freed, const std::vector<double>& column_variances,
           Index attempt, Random& random);

/// Gives `freed`, whose weight must be negligible, this mean, this weight, and component k's shape.
void plant(Estimate& estimate, Index k, Index freed, const double* mean, double weight);

}  // namespace gmmfast
