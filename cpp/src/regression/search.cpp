#include "regression/search.hpp"

#include <cmath>
#include <limits>

namespace gmmfast {
namespace {

/// The ratio of neighbouring ridges in a scan. It is also a climb's first stride, so that a climb
/// from where the scan saw a peak cannot step over it.
constexpr double kSpacing = 2;

struct Probe {
  double ridge;
  double uphill;

  Probe(const Evidence& evidence, double at) : ridge(at), uphill(evidence.uphill(at)) {}

  [[nodiscard]] bool rises() const { return uphill > 0; }
  [[nodiscard]] bool is_level() const { return !(std::abs(uphill) > 1e-13); }
};

/// The ridge of the peak uphill of `ridge`.
double peak_from(const Evidence& evidence, double ridge) {
  constexpr int kMostProbes = 200;
  constexpr double kLongestStride = 4;
  Probe behind(evidence, ridge);
  Probe ahead = behind;
  int n_probes = 0;
  for (double stride = std::log(kSpacing); !ahead.is_level() && ahead.rises() == behind.rises();
       stride = std::min(2 * stride, kLongestStride)) {
    if (++n_probes > kMostProbes) return ahead.ridge;
    behind = ahead;
    ahead = Probe(evidence, behind.ridge * std::exp(behind.rises() ? stride : -stride));
  }
  // False position on ln(ridge). Halving an end that stays put keeps it from stalling.
  while (!ahead.is_level() && ++n_probes <= kMostProbes) {
    const double share = ahead.uphill / (ahead.uphill - behind.uphill);
    const Probe next(evidence, ahead.ridge * std::pow(behind.ridge / ahead.ridge, share));
    if (next.ridge == ahead.ridge) break;
    if (next.rises() == ahead.rises()) {
      behind.uphill /= 2;
    } else {
      behind = ahead;
    }
    ahead = next;
  }
  return ahead.ridge;
}

/// One ridge beside each peak.
std::vector<double> slopes(const Evidence& evidence) {
  // A direction's share of the fit changes only while the ridge is near its eigenvalue.
  constexpr double kMargin = 100;
  constexpr double kWidestRange = 1e60;
  const Eigen::ArrayXd& values = evidence.spectrum().eigenvalues;
  const double largest = values.size() > 0 ? values.maxCoeff() : 0;
  if (largest == 0) return {evidence.mackay_update({}).ridge()};
  const double least = (values > largest / kWidestRange).select(values, largest).minCoeff();

  std::vector<double> found;
  Probe probe(evidence, std::max(least / kMargin, std::numeric_limits<double>::min()));
  if (!probe.rises()) found.push_back(probe.ridge);
  while (probe.ridge < largest * kMargin) {
    const Probe next(evidence, probe.ridge * kSpacing);
    if (probe.rises() && !next.rises()) found.push_back(next.ridge);
    probe = next;
  }
  if (probe.rises()) found.push_back(probe.ridge);
  return found;
}

}  // namespace

Precisions scan_for_start(const Evidence& evidence, const std::function<double(double)>& rounding) {
  const std::vector<double> ridges = slopes(evidence);
  if (ridges.size() == 1) return evidence.best_for(ridges[0]);
  return evidence.best_for(std::ranges::max(ridges, {}, [&](double ridge) {
    const double peak = peak_from(evidence, ridge);
    Evidence charged = evidence;
    charged.add_to_residual(rounding(peak));
    return charged.at(charged.best_for(peak_from(charged, peak)));
  }));
}

Precisions climb(const Evidence& evidence, Precisions start) {
  // On a plateau the slope still points to the peak after the heights have stopped differing.
  constexpr double kRounding = 1e-12;
  const Precisions peak = evidence.best_for(peak_from(evidence, start.ridge()));
  const double height = evidence.at(start);
  const auto n_terms = static_cast<double>(evidence.spectrum().eigenvalues.size());
  return evidence.at(peak) >= height - kRounding * (std::abs(height) + n_terms) ? peak : start;
}

}  // namespace gmmfast
