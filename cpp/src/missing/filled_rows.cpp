#include "missing/filled_rows.hpp"

#include <algorithm>
#include <cmath>

#include "blocks.hpp"
#include "errors.hpp"
#include "kernels/log_sum_exp.hpp"
#include "missing/completed_strip.hpp"

namespace gmmfast {

FilledRows::FilledRows(const Dataset& rows, const Patterns& patterns, Random random,
                       const Team& team)
    : observed_(&rows), patterns_(&patterns), copy_(rows, patterns.all(), team) {
  std::vector<double> donors;
  for (Index j = 0; j < rows.n_features; ++j) {
    team.checkpoint();
    donors.clear();
    for (Index row = 0; row < rows.n_samples; ++row) {
      const double value = rows.at(row, j);
      if (!std::isnan(value) && rows.weight(row) > 0) donors.push_back(value);
    }
    if (donors.empty()) {
      reject("Column ", j, " of X has no observed value",
             rows.weights != nullptr ? " in a row of positive weight" : "",
             ", so nothing can be learnt about it. Drop the column.");
    }
    const auto [lowest, highest] = std::ranges::minmax(donors);
    ranges_.push_back({lowest, highest});
    for (Index i = std::ssize(patterns.complete()); i < copy_.view().n_samples; ++i) {
      if (std::isnan(copy_.view().at(i, j))) copy_.set(i, j, donors[random.bits() % donors.size()]);
    }
  }
}

void FilledRows::redraw(const Mixture& pilot, Random random, const Team& team) {
  const Index d = pilot.n_features;
  const MarginalDensity density(pilot.view(), team);
  const Patterns& patterns = *patterns_;
  const Blocks blocks(std::ssize(patterns.incomplete()), density.cycles_per_row(),
                      CompletedStrip::kRows);
  blocks.for_each(team, [&](RowRange block) {
    CompletedStrip strip(density);
    block.in_pieces(CompletedStrip::kRows, [&](RowRange range) {
      const Index first = std::ssize(patterns.complete()) + range.first;
      strip.load(*observed_, {first, range.count, patterns.all().data()});
      Column<double>* shares = strip.log2_terms();
      Column<double> peak;
      Column<double> total;
      exponentiate(shares, pilot.n_components, peak, total);
      for (int r = 0; r < range.count; ++r) {
        Random draws = random.fork(first + r);
        double target = draws.uniform() * total.values()[r];
        Index k = 0;
        while (k + 1 < pilot.n_components && (target -= shares[k].values()[r]) >= 0) ++k;
        for (Index j = 0; j < d; ++j) {
          if (!std::isnan(strip.value(r, j))) continue;
          const double value =
              pilot.means[k * d + j] + std::sqrt(pilot.covariances[k * d + j]) * draws.normal();
          // Clamping also keeps a constant column constant.
          copy_.set(first + r, j, std::clamp(value, ranges_[j].lowest, ranges_[j].highest));
        }
      }
    });
  });
}

}  // namespace gmmfast
