#pragma once

#include <optional>

#include "gaussian/contender.hpp"

namespace gmmfast {

/// ConvergingEm that does not settle for a wasted component. Before it declares convergence, one
/// that is empty or nearly coincides with another is moved, and the move kept if it gains.
///
/// A variational fit also tries doing without a component, which EM alone is very slow to find.
class RetryingEm {
 public:
  RetryingEm(EmStep& step, Estimate start, bool accelerate);

  double step();
  [[nodiscard]] bool converged() const { return converged_; }
  [[nodiscard]] bool restarted() const { return restarted_; }
  Estimate& parameters() { return em_.parameters(); }

 private:
  std::optional<Estimate> retry();

  EmStep* step_;
  ConvergingEm::Settings settings_;
  ConvergingEm em_;
  std::optional<Estimate> better_;
  Index retries_left_;
  Index n_waited_ = 0;
  Index patience_ = 20;
  double last_objective_ = 0;
  bool converged_ = false;
  bool restarted_ = false;
};

}  // namespace gmmfast
