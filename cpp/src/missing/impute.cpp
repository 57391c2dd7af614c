#include <cmath>
#include <vector>

#include "blocks.hpp"
#include "gaussian/scoring.hpp"
#include "gmmfast/distribution.hpp"
#include "kernels/log_sum_exp.hpp"
#include "missing/completed_strip.hpp"

namespace gmmfast {
namespace {

using Lanes = MarginalDensity::Lanes;

constexpr int kRows = CompletedStrip::kRows;

/// Copies some rows, and returns the indices of those that have gaps.
template <class T>
std::vector<Index> copy_rows(const Dataset& rows, RowRange range, T* copy) {
  const Index d = rows.n_features;
  const Index step = rows.column_stride;
  std::vector<Index> incomplete(range.count);
  Index count = 0;
  for (Index row = range.first; row < range.end(); ++row) {
    const T* values = static_cast<const T*>(rows.data) + row * rows.row_stride;
    int n_gaps = 0;
    int n_infinite = 0;
    for (Index j = 0; j < d; ++j) {
      const T value = values[j * step];
      copy[row * d + j] = value;
      n_gaps += static_cast<int>(std::isnan(value));
      n_infinite += static_cast<int>(std::isinf(value));
    }
    if (n_infinite > 0) rows.reject_non_finite();
    incomplete[count] = row;
    count += static_cast<Index>(n_gaps > 0);
  }
  incomplete.resize(count);
  return incomplete;
}

/// The means of a strip's missing values, over all components.
class Imputer {
 public:
  Imputer(const MarginalDensity& density, Index n_components)
      : density_(&density), n_components_(n_components), strip_(density) {
    shares_.reserve(density.n_groups() * kRows);
  }

  /// `completed` points at the first row of all.
  template <class T>
  void fill_gaps(const Dataset& rows, RowSelection selection, T* completed) {
    weigh_components(rows, selection);
    for (const CompletedStrip::Run& run : strip_.runs()) {
      for (int r = run.first; r < std::min<Index>(run.end, selection.count); ++r) {
        T* row = completed + selection[r] * rows.n_features;
        for (const Index j : run.missing) row[j] = static_cast<T>(mean(r, j));
      }
    }
  }

 private:
  void weigh_components(const Dataset& rows, RowSelection selection) {
    strip_.load(rows, selection);
    Column<double> peak;
    exponentiate(strip_.log2_terms(), n_components_, peak, totals_);
    for (int r = 0; r < kRows; ++r) {
      if (!std::isfinite(peak.values()[r] + totals_.values()[r])) rows.reject_non_finite();
    }
    for (Index group = 0; group < density_->n_groups(); ++group)
      strip_.by_row(strip_.log2_terms(), group, shares_.data() + group * kRows);
  }

  /// Of the conditional means of row r's column j, by responsibility.
  [[nodiscard]] double mean(int r, Index j) const {
    Lanes sum{};
    for (Index group = 0; group < density_->n_groups(); ++group) {
      const Lanes value = density_->means(group)[j] + strip_.deviations(group)[j * kRows + r];
      sum = mul_add(shares_.data()[group * kRows + r], value, sum);
    }
    return sum_lanes(sum) / totals_.values()[r];
  }

  Column<double> totals_{};
  const MarginalDensity* density_;
  Index n_components_;
  CompletedStrip strip_;
  Buffer<Lanes> shares_;  ///< (n_groups, kRows) responsibilities times `totals_`.
};

}  // namespace

void impute(const MixtureView& mixture, const Rows& rows, void* completed,
            const Execution& execution) {
  require_valid(mixture);
  Dataset data(rows);
  data.missing = Missing::marginalize;
  data.require_features(mixture.n_features);
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const MarginalDensity density(mixture, team);
  // Only a block's last strip is partly idle, so blocks should hold several.
  const Index least_rows = std::min<Index>(Index{16} * kRows, rows.n_samples / 16);
  Blocks(rows.n_samples, density.cycles_per_row(), kRows, least_rows)
      .for_each(team, [&](RowRange block) {
        with_precision(rows.precision, [&]<class T>(T) {
          const std::vector<Index> incomplete = copy_rows(data, block, static_cast<T*>(completed));
          const FlushSubnormals flush;
          Imputer imputer(density, mixture.n_components);
          RowRange{0, std::ssize(incomplete)}.in_pieces(kRows, [&](RowRange piece) {
            imputer.fill_gaps(data, {piece.first, piece.count, incomplete.data()},
                              static_cast<T*>(completed));
          });
        });
      });
}

}  // namespace gmmfast
