// One EM iteration: a trusted pass, then the M-step's update.
#pragma once

#include <optional>
#include <stdexcept>

#include "gaussian/estimate.hpp"
#include "gaussian/measurement.hpp"
#include "gaussian/variational.hpp"

namespace gmmfast {

/// A covariance lost its rank, and the numeric ridge was too small to stand in.
struct SingularCovariance : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

struct Update {
  Estimate next;
  /// The mean log-likelihood, or variational bound, of the estimate that the step began with.
  double objective = 0;
  /// What scikit-learn records. If variational, the total bound after the update.
  double reported = 0;
  bool widened = false;  ///< A new floor was set, so the next objective may be lower.
  bool rough = false;    ///< It took float64 rows in float32.
};

class EmStep {
 public:
  EmStep(const Problem& problem, const Team& team);

  /// Throws std::bad_alloc if steps on this shape cannot fit in memory.
  static void require_memory_for(const MixtureShape& shape);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Team& team() const { return team_; }
  /// What turns an Update's objective into the units of its `reported`.
  [[nodiscard]] double report_scale() const { return variational_ ? total_weight_ : 1; }

  Update operator()(const Estimate& current, bool may_be_rough = false);

  /// The M-step alone. A component without rows gets its anchor, the covariance of all the data,
  /// and weight zero.
  Estimate maximise(const Assignment& assignment, std::span<const double> anchors);

  /// Completes an estimate whose weights, means and covariances were made up from `current`.
  /// Returns false if it is not a usable mixture.
  bool admit(const Estimate& current, Estimate& proposal) const;

  /// For a variational problem, turns a maximum-likelihood start into a posterior.
  void add_prior(Estimate& start) const;

 private:
  /// `measure` is repeated in float64 if the covariances are too thin for float32's sums.
  template <class Measure, class Complete>
  Update update(const Estimate& current, const Measure& measure, const Complete& complete);
  /// Applies and sets floors, and factorises. Returns whether it set any; or nothing, at once, if
  /// some covariance is thinner than `give_up_below`.
  std::optional<bool> settle(Estimate& estimate, double give_up_below) const;
  void hold_fixed(const Mixture& current, Mixture& next, bool about_held_means) const;

  Problem problem_;
  Team team_;
  Measurer measurer_;
  double total_weight_;
  std::optional<Variational> variational_;
};

}  // namespace gmmfast
