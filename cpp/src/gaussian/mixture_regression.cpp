// Regression by a mixture: the components' linear models, averaged by responsibility.
#include <cmath>

#include "blocks.hpp"
#include "errors.hpp"
#include "gaussian/density.hpp"
#include "gaussian/scoring.hpp"
#include "gmmfast/distribution.hpp"
#include "kernels/log_sum_exp.hpp"
#include "kernels/matrix_products.hpp"

namespace gmmfast {
namespace {

using Lanes = Vec<double>;

/// One thread's work on a strip at a time.
class Regressor {
 public:
  Regressor(const MixtureView& mixture, const ComponentRegressions& regressions,
            const Density<double>& density)
      : mixture_(&mixture),
        regressions_(&regressions),
        density_(&density),
        shares_(storage_.reserve(mixture.n_components + mixture.n_features +
                                 2 * regressions.n_outputs)),
        gaps_(shares_ + mixture.n_components),
        means_(gaps_ + mixture.n_features),
        deviations_(means_ + regressions.n_outputs) {}

  /// (n_outputs,) for a strip of rows.
  const Column<double>* means(const Dataset& rows, RowRange strip) {
    Tile<double> tile(rows, {strip.first, strip.count}, density_->origin());
    density_->log2_terms(tile, shares_);
    x_ = tile.columns();
    Column<double> peak;
    Column<double> total;
    exponentiate(shares_, mixture_->n_components, peak, total);
    if (!std::isfinite(peak.total() + total.total())) rows.reject_non_finite();
    for (Index k = 0; k < mixture_->n_components; ++k) {
      for (int v = 0; v < kStripVectors; ++v) shares_[k][v] /= total[v];
    }
    average(means_, [](Index, Index, int, Lanes value) { return value; });
    return means_;
  }

  /// For the rows of the last `means`. A second pass, about those means, cancels no digits.
  const Column<double>* deviations() {
    const Index n_outputs = regressions_->n_outputs;
    average(deviations_, [&](Index k, Index j, int v, Lanes value) {
      const Lanes gap = value - means_[j][v];
      return mul_add(gap, gap, broadcast(regressions_->variances[k * n_outputs + j]));
    });
    for (Index j = 0; j < n_outputs; ++j) {
      for (int v = 0; v < kStripVectors; ++v) deviations_[j][v] = lane_sqrt(deviations_[j][v]);
    }
    return deviations_;
  }

 private:
  /// Of term(k, j, v, component k's prediction of output j), by responsibility.
  template <class Term>
  void average(Column<double>* sums, const Term& term) {
    const Index d = mixture_->n_features;
    const Index n_outputs = regressions_->n_outputs;
    std::fill_n(sums, n_outputs, Column<double>{});
    for (Index k = 0; k < mixture_->n_components; ++k) {
      const Column<double> share = shares_[k];
      if (share.total() == 0) continue;
      const double* mean = &regressions_->means[k * n_outputs];
      const auto add = [&](Index j, int v, Lanes shift) __attribute__((always_inline)) {
        sums[j][v] = mul_add(share[v], term(k, j, v, shift + mean[j]), sums[j][v]);
      };
      if (regressions_->slopes.empty()) {
        for (Index j = 0; j < n_outputs; ++j) {
          for (int v = 0; v < kStripVectors; ++v) add(j, v, Lanes{});
        }
        continue;
      }
      for (Index j = 0; j < d; ++j) {
        const double centre = mixture_->means[k * d + j] - density_->origin().values[j];
        for (int v = 0; v < kStripVectors; ++v) gaps_[j][v] = x_[j][v] - centre;
      }
      const double* slopes = &regressions_->slopes[k % mixture_->n_covariances() * n_outputs * d];
      for_each_panel(n_outputs, [&](Index first, auto height) {
        strip_products<height>(gaps_, slopes + first * d, d, d,
                               [&](int j, int v, Lanes shift) { add(first + j, v, shift); });
      });
    }
  }

  const MixtureView* mixture_;
  const ComponentRegressions* regressions_;
  const Density<double>* density_;
  Buffer<Column<double>> storage_;
  Column<double>* shares_;  ///< (n_components,)
  Column<double>* gaps_;    ///< (n_features,) the rows less one component's mean.
  Column<double>* means_;
  Column<double>* deviations_;
  const Column<double>* x_ = nullptr;
};

}  // namespace

void regress(const MixtureView& mixture, const ComponentRegressions& regressions, const Rows& rows,
             void* means, void* deviations, const Execution& execution) {
  require_valid(mixture);
  const Dataset data(rows);
  data.require_features(mixture.n_features);
  const Index n_outputs = regressions.n_outputs;
  const Index size = mixture.n_components * n_outputs;
  const Index n_slopes = std::ssize(regressions.slopes);
  if (n_outputs < 1 || std::ssize(regressions.means) != size ||
      (n_slopes != 0 && n_slopes != mixture.n_covariances() * n_outputs * rows.n_features) ||
      (deviations != nullptr && std::ssize(regressions.variances) != size)) {
    reject("The components' regressions do not have the shapes of the mixture.");
  }
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const Density<double> density(mixture, {}, team);
  const double cycles = e_step_cycles(mixture, Precision::float64) +
                        double(size) * (1 + (n_slopes != 0 ? double(rows.n_features) / 16 : 0));
  Blocks(rows.n_samples, cycles, kStripRows<double>).for_each(team, [&](RowRange block) {
    const FlushSubnormals flush;
    Regressor regressor(mixture, regressions, density);
    block.in_pieces(kStripRows<double>, [&](RowRange strip) {
      const auto write = [&](const Column<double>* values, void* destination) {
        with_precision(rows.precision, [&]<class T>(T) {
          unpack_strip(values, n_outputs, strip.count,
                       static_cast<T*>(destination) + strip.first * n_outputs);
        });
      };
      write(regressor.means(data, strip), means);
      if (deviations != nullptr) write(regressor.deviations(), deviations);
    });
  });
}

}  // namespace gmmfast
