// What the predictive means and deviations share.
#pragma once

#include <Eigen/Core>
#include <atomic>

#include "blocks.hpp"
#include "dataset.hpp"

namespace gmmfast {

/// Below this many rows, a strip would be mostly padding.
inline constexpr Index kFewRows = 5;

/// Runs fill(block) on all rows, which writes `width` values for each, and refuses non-finite ones.
template <class Fill>
void fill_checked(const Dataset& rows, const Blocks& blocks, const double* destination, Index width,
                  const Execution& execution, const Fill& fill) {
  Supervisor supervisor(execution);
  std::atomic<bool> finite = true;
  blocks.for_each(Team(supervisor), [&](RowRange block) {
    fill(block);
    if (!Eigen::ArrayXd::Map(destination + block.first * width, block.count * width).allFinite()) {
      finite = false;
    }
  });
  if (!finite) rows.reject_non_finite();
}

}  // namespace gmmfast
