// Limited-memory BFGS over a mixture's parameters, with the EM step as its preconditioner.
//
// An EM step is the gradient times the inverse of the complete-data information, so every pass
// gives the gradient for nothing. Where components overlap, that step falls far short along a few
// directions; the gradients' history shows which, and by how much.
#pragma once

#include <deque>
#include <vector>

#include "gmmfast/mixture.hpp"
#include "team.hpp"

namespace gmmfast {

/// Log weights, then means, then covariances.
using Coordinates = std::vector<double>;

/// A mixture, and the gradient of the objective there.
struct Slope {
  /// `next` is the EM update of `mixture`.
  Slope(const Mixture& mixture, const Mixture& next, const Team& team);

  Coordinates position;
  Coordinates gradient;
  /// What the objective would gain along the EM step if it were linear: about twice the true gain
  /// where EM is quick, and the true gain where it is slow.
  double em_gain = 0;
};

class QuasiNewton {
 public:
  /// Learns from a move. Returns its gain as the two gradients give it, which unlike a difference
  /// of objectives is not lost in rounding.
  double learn(const Slope& from, const Slope& to);

  void forget() { moves_.clear(); }

  /// The step that would reach the top if the objective were quadratic.
  [[nodiscard]] Coordinates direction(const Mixture& mixture, const Slope& slope,
                                      const Team& team) const;

 private:
  struct Move {
    Coordinates step;
    Coordinates gradient_drop;
    double curvature;
  };

  std::deque<Move> moves_;  ///< The latest first.
};

/// The weights (not normalised), means and covariances that lie `length` times `direction` on.
Mixture moved(const Mixture& mixture, const Coordinates& direction, double length);

}  // namespace gmmfast
