#include "gaussian/converging_em.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/sum_of.hpp"

namespace gmmfast {

ConvergingEm::ConvergingEm(EmStep& step, Estimate start, Settings settings)
    : step_(&step),
      settings_(settings),
      next_(std::move(start)),
      may_be_rough_(settings.accelerate && step.problem().has_rough_steps) {}

double ConvergingEm::step() {
  restarted_ = false;
  if (!try_leap()) take_plain_step();
  return highest_ * step_->report_scale();
}

void ConvergingEm::run(Index most_steps) {
  for (Index i = 0; i < most_steps && !converged_; ++i) {
    step();
    step_->team().checkpoint();
  }
}

double ConvergingEm::noise() const {
  const auto d = static_cast<double>(current_.mixture.n_features);
  // Five to ten times the largest error seen from 2 to 300 features.
  if (was_rough_) return 5e-7 * (d + 4);
  const bool single = step_->problem().source->sample_rows().precision == Precision::float32;
  return 2e-7 * (single ? std::abs(objective_) + d : 1);
}

bool ConvergingEm::try_leap() {
  if (direction_.empty() || !slope_) return false;
  const Team& team = step_->team();
  // Shortening a leap until its covariances are positive definite costs no pass.
  constexpr int kMostShortenings = 6;
  Estimate trial{{}, current_.floors, current_.excused, {}};
  for (int i = 0;; ++i, length_ /= 3) {
    if (i == kMostShortenings) return false;
    trial.mixture = moved(current_.mixture, direction_, length_);
    if (step_->admit(current_, trial)) break;
  }
  Update update;
  try {
    update = (*step_)(trial, may_be_rough_);
  } catch (const SingularCovariance&) {
    return false;
  }
  if (update.widened) return false;
  Slope slope(trial.mixture, update.next.mixture, team);
  const double gain_by_slopes = quasi_newton_.learn(*slope_, slope);
  const double difference = update.objective - objective_;
  const double gain = std::abs(difference) > noise() ? difference : gain_by_slopes;
  if (!(gain > 0)) return false;

  length_ = std::min(1.0, 2 * length_);
  accept(std::move(trial), std::move(update), std::move(slope), gain);
  return true;
}

void ConvergingEm::take_plain_step() {
  if (!direction_.empty()) length_ /= 2;
  Update update = (*step_)(next_, may_be_rough_);
  double gain = update.objective - objective_;
  if (n_steps_ == 0 || gain < -noise()) {
    // Only a new floor or a numeric ridge can lower the objective.
    restarted_ = settings_.accelerate;
    highest_ = -std::numeric_limits<double>::infinity();
    quasi_newton_.forget();
    length_ = 1;
  }
  if (n_steps_ == 0) gain = std::numeric_limits<double>::infinity();

  // Slopes cost a few matrix products, and help only once the gains are small.
  constexpr double kSmallGain = 3e-3;
  const bool slow = std::abs(gain) < 10 * std::max(noise(), settings_.tolerance) ||
                    (n_steps_ > 1 && gain < kSmallGain);
  std::optional<Slope> slope;
  if ((slow || slope_) && !update.widened)
    slope.emplace(next_.mixture, update.next.mixture, step_->team());
  if (slope && slope_ && settings_.accelerate && !restarted_) quasi_newton_.learn(*slope_, *slope);
  if (slope_ && std::abs(gain) <= noise()) gain = slope_->em_gain;
  accept(std::move(next_), std::move(update), std::move(slope), std::abs(gain));
}

void ConvergingEm::accept(Estimate estimate, Update update, std::optional<Slope> slope,
                          double gain) {
  const double last_em_gain = slope_ ? slope_->em_gain : 0;
  // Where rounding is larger than the gains, the slopes never vanish; but no new height is reached.
  constexpr Index kMostStalledSteps = 40;
  if (n_steps_ == 0 || widened_ || update.objective > record_ + settings_.tolerance / 10) {
    record_ = update.objective;
    record_step_ = n_steps_;
  }
  widened_ = update.widened;
  converged_ = n_steps_ - record_step_ >= kMostStalledSteps;
  current_ = std::move(estimate);
  next_ = std::move(update.next);
  slope_ = std::move(slope);
  objective_ = update.objective;
  was_rough_ = update.rough;
  const bool too_rough_to_end = was_rough_ && noise() > settings_.tolerance;
  may_be_rough_ = too_rough_to_end ? gain > 2 * noise() : was_rough_;
  highest_ = std::max(highest_, objective_ - (was_rough_ ? noise() : 0));
  const double gain_before = std::exchange(last_gain_, gain);
  ++n_steps_;
  direction_.clear();
  if (!slope_ || converged_) return;

  const double em_gain = slope_->em_gain;
  // If EM's gains go on shrinking at this rate, they add up to this.
  double to_come = em_gain < last_em_gain ? em_gain / (1 - em_gain / last_em_gain) : 1;
  bool steady = true;
  if (settings_.accelerate && last_em_gain > 0) {
    direction_ = quasi_newton_.direction(current_.mixture, *slope_, step_->team());
    to_come = dot(direction_.data(), slope_->gradient.data(), std::ssize(direction_));
    steady = gain + gain_before < 10 * settings_.tolerance;
  }
  // Estimates of the gain to come miss directions that no step has explored, so EM's own gain must
  // also be so small that thousands of its steps would not matter.
  constexpr double kStationary = 1e-5;
  // A long run may be passing a saddle, which one or two more steps would show.
  constexpr Index kLongRun = 20;
  const double slow_em = n_steps_ > kLongRun ? 0.001 : 0.03;
  const bool settled = em_gain < slow_em * settings_.tolerance && to_come < settings_.tolerance;
  converged_ =
      !too_rough_to_end && (em_gain < kStationary * settings_.tolerance || (settled && steady));
}

}  // namespace gmmfast
