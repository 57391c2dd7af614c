#pragma once

#include <optional>

#include "gaussian/em_step.hpp"
#include "gaussian/quasi_newton.hpp"

namespace gmmfast {

/// EM that stops on the gain still to come, as a model for the EM loop.
///
/// Once plain steps slow down it tries quasi-Newton ones, and keeps only those that gain.
class ConvergingEm {
 public:
  struct Settings {
    bool accelerate = true;
    double tolerance = 1e-6;  ///< In nats a row.
  };

  ConvergingEm(EmStep& step, Estimate start, Settings settings);

  double step();
  [[nodiscard]] bool converged() const { return converged_; }
  [[nodiscard]] bool restarted() const { return restarted_; }
  /// The EM update of the estimate whose objective came last.
  Estimate& parameters() { return next_; }
  [[nodiscard]] double objective() const { return objective_; }

  [[nodiscard]] double last_gain() const { return last_gain_; }

  /// Takes up to this many steps, unobserved.
  void run(Index most_steps);

 private:
  bool try_leap();
  void take_plain_step();
  void accept(Estimate estimate, Update update, std::optional<Slope> slope, double gain);
  [[nodiscard]] double noise() const;

  EmStep* step_;
  Settings settings_;
  Estimate current_;
  Estimate next_;

  double objective_ = 0;
  double highest_ = 0;  ///< Of this run. Only rounding can put it above objective_.
  double record_ = 0;   ///< The highest since a floor was set, but for gains too small to count.
  Index record_step_ = 0;
  Index n_steps_ = 0;
  bool widened_ = false;  ///< Between current_ and next_.
  double last_gain_ = 0;
  bool may_be_rough_;
  bool was_rough_ = false;  ///< The step that measured objective_.

  std::optional<Slope> slope_;  ///< At current_, once plain steps have slowed down.
  QuasiNewton quasi_newton_;
  Coordinates direction_;
  double length_ = 1;  ///< Of the next leap, as a share of direction_.
  bool converged_ = false;
  bool restarted_ = false;
};

}  // namespace gmmfast
