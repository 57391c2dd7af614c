// The variational mixture's own arithmetic (Bishop, Pattern Recognition and Machine Learning,
// section 10.2). Its pass over the rows is the ordinary one, with other log weights.
#pragma once

#include <vector>

#include "gaussian/estimate.hpp"

namespace gmmfast {

/// `pilot` is a maximum-likelihood start, needed only where the options adapt to it.
Prior choose_prior(const Problem& problem, const PriorOptions& options, const Estimate& pilot,
                   const Team& team);

class Variational {
 public:
  Variational(const Prior& prior, double total_weight)
      : prior_(&prior), total_weight_(total_weight) {}

  [[nodiscard]] Posterior posterior(const Mixture& mixture) const;

  /// Turns maximum-likelihood means and covariances into the posterior's.
  void add_prior(Mixture& mixture) const;

  /// How much the prior adds to each variance, as Measurer::set_slack wants it.
  [[nodiscard]] std::vector<double> slack(const Mixture& mixture) const;

  /// The lower bound, less its constants, for a mixture and the total that its E-step gave.
  [[nodiscard]] double bound(const Mixture& mixture, double log_likelihood) const;

  /// The same after the M-step that gave `next`, from the entropy of the responsibilities.
  [[nodiscard]] double bound_after_update(const Mixture& next, double entropy) const;

 private:
  const Prior* prior_;
  double total_weight_;
};

/// The entropy of the responsibilities that `mixture` gave, from their moments: `measured` holds
/// the unregularised maximum-likelihood update.
double responsibility_entropy(const MixtureView& mixture, const Mixture& measured,
                              double log_likelihood, double total_weight);

/// The posterior means of the weights.
std::vector<double> expected_weights(const Posterior& posterior);

}  // namespace gmmfast
