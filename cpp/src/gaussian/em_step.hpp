// One EM iteration: a trusted pass, then the M-step's update.
#pragma once

#include "gaussian/measurement.hpp"
#include "gmmfast/mixture.hpp"

namespace gmmfast {

struct Update {
  Mixture mixture;
  double objective = 0;  ///< The mean log-likelihood of the mixture that the step began with.
};

class EmStep {
 public:
  EmStep(const Source& source, const MixtureShape& shape, double reg_covar, const Team& team);

  Update operator()(const Mixture& current);

  /// The M-step alone. A component without rows gets its anchor, the covariance of all the data,
  /// and weight zero.
  Mixture maximise(const Assignment& assignment, std::span<const double> anchors);

 private:
  /// `measure` is repeated in float64 if the covariances are too thin for float32's sums.
  template <class Measure, class Keep>
  Update update(const Measure& measure, const Keep& keep_empty);

  const Source* source_;
  MixtureShape shape_;
  double reg_covar_;
  Team team_;
  Measurer measurer_;
};

}  // namespace gmmfast
