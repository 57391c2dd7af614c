#include "gmmfast/general_em.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "em_loop.hpp"
#include "errors.hpp"

namespace gmmfast {
namespace {

class CheckedModel {
 public:
  CheckedModel(const EmSteps& steps, double tol) : steps_(&steps), tol_(tol) {}

  double step() {
    const double log_likelihood = steps_->expect();
    ++iteration_;
    require_finite(log_likelihood);
    if (iteration_ > 1) {
      require_no_fall(log_likelihood);
      converged_ = tol_ > 0 && log_likelihood - previous_ < tol_;
    }
    steps_->maximise();
    return previous_ = log_likelihood;
  }

  [[nodiscard]] bool converged() const { return converged_; }
  [[nodiscard]] const EmSteps& parameters() const { return *steps_; }

 private:
  void require_finite(double log_likelihood) const {
    if (std::isfinite(log_likelihood)) return;
    reject("The log-likelihood from e_step is ",
           std::isnan(log_likelihood) ? "NaN" : sentence(log_likelihood), " at iteration ",
           iteration_, ", but must be finite. Check ",
           iteration_ == 1
               ? "the data and the starting parameters."
               : "what m_step returned: a probability or a variance may have reached 0.");
  }

  void require_no_fall(double log_likelihood) const {
    // Near zero, a total is still made of terms that are not.
    const double size = std::max(std::abs(previous_), 1.0);
    if (previous_ - log_likelihood <= steps_->rounding() * size) return;
    reject(std::setprecision(12), "The log-likelihood fell from ", previous_, " to ",
           log_likelihood, " at iteration ", iteration_,
           ". EM never lowers it, so e_step and m_step disagree: check that m_step maximises the "
           "expected log-likelihood, and that any prior or penalty is in both. If the arithmetic "
           "is only this precise, raise rounding.");
  }

  const EmSteps* steps_;
  double tol_;
  Index iteration_ = 0;
  double previous_ = 0;
  bool converged_ = false;
};

}  // namespace

Trace run_em(const EmSteps& steps, const EmOptions& options, const Execution& execution,
             const Observer<EmSteps>& observer) {
  Supervisor supervisor(execution);
  CheckedModel model(steps, options.tol);
  return iterate(model, options.max_iter, Team(supervisor), observer);
}

}  // namespace gmmfast
