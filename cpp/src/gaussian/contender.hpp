// Short fits that compete: the currency of the search for a start, and of retries.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "gaussian/converging_em.hpp"

namespace gmmfast {

struct Contender {
  Estimate estimate;
  double objective = -std::numeric_limits<double>::infinity();  ///< As it stays if the fit fails.
  Index n_degenerate = std::numeric_limits<Index>::max();
  bool converged = false;
  double last_gain = 0;

  [[nodiscard]] bool is_valid() const { return !estimate.mixture.weights.empty(); }

  /// A collapsed fit can reach any likelihood, so it never beats a healthy one.
  [[nodiscard]] bool beats(const Contender& other, double margin = 0) const {
    if ((n_degenerate == 0) != (other.n_degenerate == 0)) return n_degenerate == 0;
    if (n_degenerate != other.n_degenerate) return n_degenerate < other.n_degenerate;
    return objective > other.objective + margin;
  }
};

/// Ranks an estimate whose objective is known.
Contender judge(const EmStep& step, Estimate estimate, double objective);

/// Fits from start(0, step) ... start(n - 1, step), side by side, for up to `n_steps` each. A start
/// that is empty, or a fit that fails, gives an invalid contender.
std::vector<Contender> run_contenders(const Problem& problem, Index n,
                                      const std::function<Estimate(Index, EmStep&)>& start,
                                      Index n_steps, double tolerance, const Team& team);

}  // namespace gmmfast
