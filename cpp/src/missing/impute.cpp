#include <cmath>

#include "blocks.hpp"
#include "gaussian/scoring.hpp"
#include "gmmfast/distribution.hpp"
#include "kernels/log_sum_exp.hpp"
#include "missing/completed_strip.hpp"

namespace gmmfast {
namespace {

using Lanes = MarginalDensity::Lanes;

constexpr int kRows = CompletedStrip::kRows;

/// The moments of a strip's missing values, over all components.
class Imputer {
 public:
  Imputer(const MarginalDensity& density, Index n_components)
      : density_(&density), n_components_(n_components), strip_(density) {
    shares_.reserve(density.n_groups() * kRows);
    variances_.reserve(density.n_groups());
  }

  /// `completed` and `deviations` point at the first row of all.
  template <class T>
  void write(const Dataset& rows, RowRange range, T* completed, T* deviations) {
    const Index d = rows.n_features;
    weigh_components(rows, range);
    for (int r = 0; r < range.count; ++r) {
      for (Index j = 0; j < d; ++j) {
        completed[(range.first + r) * d + j] = static_cast<T>(strip_.value(r, j));
        if (deviations != nullptr) deviations[(range.first + r) * d + j] = 0;
      }
    }
    for (const CompletedStrip::Run& run : strip_.runs()) {
      for (Index a = 0; a < std::ssize(run.missing); ++a) {
        const Index j = run.missing[a];
        for (Index group = 0; deviations != nullptr && group < density_->n_groups(); ++group)
          variances_.data()[group] = strip_.conditional_covariance(run, group, a)[0];
        for (int r = run.first; r < std::min<Index>(run.end, range.count); ++r) {
          const Index entry = (range.first + r) * d + j;
          const double mean = average(r, j, [](Index, Lanes value) { return value; });
          completed[entry] = static_cast<T>(mean);
          if (deviations == nullptr) continue;
          const double variance = average(r, j, [&](Index group, Lanes value) {
            return mul_add(value - mean, value - mean, variances_.data()[group]);
          });
          deviations[entry] = static_cast<T>(std::sqrt(variance));
        }
      }
    }
  }

 private:
  void weigh_components(const Dataset& rows, RowRange range) {
    strip_.load(rows, {range.first, range.count});
    Column<double> peak;
    exponentiate(strip_.log2_terms(), n_components_, peak, totals_);
    for (int r = 0; r < kRows; ++r) {
      if (!std::isfinite(peak.values()[r] + totals_.values()[r])) rows.reject_non_finite();
    }
    for (Index group = 0; group < density_->n_groups(); ++group)
      strip_.by_row(strip_.log2_terms(), group, shares_.data() + group * kRows);
  }

  /// Of term(group, the conditional means of row r's column j), by responsibility.
  template <class Term>
  [[nodiscard]] double average(int r, Index j, const Term& term) const {
    Lanes sum{};
    for (Index group = 0; group < density_->n_groups(); ++group) {
      const Lanes value = density_->means(group)[j] + strip_.deviations(group)[j * kRows + r];
      sum = mul_add(shares_.data()[group * kRows + r], term(group, value), sum);
    }
    return sum_lanes(sum) / totals_.values()[r];
  }

  Column<double> totals_{};
  const MarginalDensity* density_;
  Index n_components_;
  CompletedStrip strip_;
  Buffer<Lanes> shares_;     ///< (n_groups, kRows) responsibilities times `totals_`.
  Buffer<Lanes> variances_;  ///< (n_groups,) of one missing column.
};

}  // namespace

void impute(const MixtureView& mixture, const Rows& rows, void* completed, void* deviations,
            const Execution& execution) {
  require_valid(mixture);
  Dataset data(rows);
  data.missing = Missing::marginalize;
  data.require_features(mixture.n_features);
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const MarginalDensity density(mixture, team);
  Blocks(rows.n_samples, density.cycles_per_row(), kRows).for_each(team, [&](RowRange block) {
    const FlushSubnormals flush;
    Imputer imputer(density, mixture.n_components);
    with_precision(rows.precision, [&]<class T>(T) {
      block.in_pieces(kRows, [&](RowRange range) {
        imputer.write(data, range, static_cast<T*>(completed), static_cast<T*>(deviations));
      });
    });
  });
}

}  // namespace gmmfast
