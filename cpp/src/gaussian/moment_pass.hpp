// The fused pass: responsibilities and their moments, tile by tile, with no N x K array.
#pragma once

#include <span>
#include <variant>

#include "dataset.hpp"
#include "gmmfast/mixture.hpp"
#include "kernels/moments.hpp"
#include "random.hpp"
#include "team.hpp"

namespace gmmfast {

/// One component, responsible for every row.
struct AllRows {};

/// Where the responsibilities come from: an E-step, labels, a matrix, or uniform random draws.
using Assignment = std::variant<MixtureView, AllRows, const Label*, Rows, Random>;

struct MomentRequest {
  Assignment assignment;
  /// (n_components, n_features) points to take moments about. Digits cancel unless each is within
  /// a few standard deviations of its component's new mean.
  std::span<const double> anchors;
  Moment moment = Moment::covariances;
  /// Of the arithmetic. Only an E-step with full covariances may have less than the rows.
  Precision precision = Precision::float64;
  /// Give up the shortcuts that assume each new spread is about as wide as the old one.
  bool careful = false;
};

/// About how many cycles one row takes.
double pass_cycles(const MixtureShape& shape, Precision precision);

/// The mixture's overall mean, exact in a constant column.
std::vector<double> centroid_of(const MixtureView& mixture);

/// Whether a pass is faster if this many components have the very same anchor.
bool gains_from_shared_anchor(MomentLayout layout, Index n_components);

/// The result is non-finite if the rows are, or if the arithmetic overflows.
Statistics moment_pass(const Dataset& rows, const MomentRequest& request, const Team& team);

}  // namespace gmmfast
