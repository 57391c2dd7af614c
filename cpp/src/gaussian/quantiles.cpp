// The distribution function of a mixture with one feature, and its inverse.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "blocks.hpp"
#include "errors.hpp"
#include "gaussian/covariance.hpp"
#include "gaussian/erfc.hpp"
#include "gaussian/scoring.hpp"
#include "gmmfast/distribution.hpp"

namespace gmmfast {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kCyclesPerComponent = 100;

/// The lower tail of sign * x. Small probabilities keep their digits, so each tail gets its own.
class Tail {
 public:
  Tail(const MixtureView& mixture, double sign) {
    require_valid(mixture);
    if (mixture.n_features != 1) {
      reject("cdf and ppf need a mixture with 1 feature, but this has ", mixture.n_features,
             ". Take a marginal first.");
    }
    // This many standard deviations out, a normal tail is below the smallest double.
    constexpr double kReach = 40;
    for (Index k = 0; k < mixture.n_components; ++k) {
      const double mean = sign * mixture.means[k];
      const double scale = mixture.precisions_cholesky[variance_index(mixture, k, 0)];
      components_.push_back({mixture.weights[k], mean, scale / std::numbers::sqrt2});
      total_ += mixture.weights[k];
      lowest_ = std::min(lowest_, mean - kReach / scale);
      highest_ = std::max(highest_, mean + kReach / scale);
    }
  }

  /// Of one value, or of a vector of them.
  template <class Values>
  [[nodiscard]] Values probability(Values x) const {
    Values sum{};
    for (const auto& [weight, mean, scale] : components_) {
      if constexpr (std::is_same_v<Values, double>) {
        sum += weight * (std::erfc((mean - x) * scale) / 2);
      } else {
        sum += weight * (lane_erfc((mean - x) * scale) / 2);
      }
    }
    return sum / total_;
  }

  /// Newton's method on the logarithm, which is nearly quadratic in a tail. It falls back on
  /// bisection wherever its steps do not shrink, as in the gaps between components.
  [[nodiscard]] double quantile(double wanted) const {
    if (wanted == 0) return -kInfinity;
    constexpr double kRounding = 2 * std::numeric_limits<double>::epsilon();
    double low = lowest_;
    double high = highest_;
    double last_step = high - low;
    double x = std::midpoint(low, high);
    while (low < x && x < high) {
      const double reached = probability(x);
      if (std::abs(reached - wanted) <= kRounding * wanted) break;
      (reached < wanted ? low : high) = x;
      const double step = std::log(wanted / reached) * (reached / density(x));
      const double next = x + step;
      if (std::abs(step) <= kRounding * std::abs(x)) return next;
      const bool trusted = low < next && next < high && std::abs(step) <= last_step / 2;
      last_step = trusted ? std::abs(step) : high - low;
      x = trusted ? next : std::midpoint(low, high);
    }
    return x;
  }

 private:
  struct Component {
    double weight;
    double mean;
    double scale;  ///< Turns a deviation into erfc's argument.
  };

  [[nodiscard]] double density(double x) const {
    double sum = 0;
    for (const auto& [weight, mean, scale] : components_) {
      const double z = (x - mean) * scale;
      sum += weight * scale * std::exp(-z * z);
    }
    return sum * std::numbers::inv_sqrtpi / total_;
  }

  std::vector<Component> components_;
  double total_ = 0;
  double lowest_ = kInfinity;
  double highest_ = -kInfinity;
};

}  // namespace

void cdf(const MixtureView& mixture, std::span<const double> x, double* probabilities,
         const Execution& execution) {
  const Tail lower(mixture, 1);
  for (Index i = 0; i < std::ssize(x); ++i) {
    if (std::isnan(x[i])) reject("x contains NaN at position ", i, ".");
  }
  Supervisor supervisor(execution);
  constexpr Index kWidth = kLanes<double>;
  const double cycles = kCyclesPerComponent * static_cast<double>(mixture.n_components) / kWidth;
  Blocks(std::ssize(x), cycles, kWidth).for_each(Team(supervisor), [&](RowRange block) {
    block.in_pieces(kWidth, [&](RowRange piece) {
      const auto count = static_cast<int>(piece.count);
      store_first(probabilities + piece.first,
                  lower.probability(load_first<double>(&x[piece.first], count)), count);
    });
  });
}

void quantiles(const MixtureView& mixture, std::span<const double> probabilities, double* x,
               const Execution& execution) {
  const Tail lower(mixture, 1);
  const Tail upper(mixture, -1);
  for (Index i = 0; i < std::ssize(probabilities); ++i) {
    if (!(probabilities[i] >= 0 && probabilities[i] <= 1))
      reject("q must be between 0 and 1, but has ", probabilities[i], " at position ", i, ".");
  }
  constexpr double kUsualSteps = 10;
  const double cycles =
      kUsualSteps * kCyclesPerComponent * static_cast<double>(mixture.n_components);
  Supervisor supervisor(execution);
  Team(supervisor).for_each(std::ssize(probabilities), cycles, [&](Index i) {
    const double q = probabilities[i];
    x[i] = q <= 0.5 ? lower.quantile(q) : -upper.quantile(1 - q);
  });
}

}  // namespace gmmfast
