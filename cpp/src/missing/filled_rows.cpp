#include "missing/filled_rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "blocks.hpp"
#include "errors.hpp"
#include "kernels/log_sum_exp.hpp"
#include "missing/completed_strip.hpp"

namespace gmmfast {

std::vector<FilledRows::Observed> FilledRows::survey(const Dataset& rows, const Team& team) {
  constexpr Index kDonors = 4096;
  const Index d = rows.n_features;
  std::map<Index, std::vector<Observed>> by_first_row;
  std::mutex mutex;
  Blocks(rows.n_samples, 4 * static_cast<double>(d), 1, kDonors)
      .for_each(team, [&](RowRange block) {
        std::vector<Observed> columns(d);
        const Index share = ceil_div(kDonors * block.count, rows.n_samples);
        for (Index row = block.first; row < block.end(); ++row) {
          if (rows.weight(row) == 0) continue;
          for (Index j = 0; j < d; ++j) {
            const double value = rows.at(row, j);
            Observed& column = columns[j];
            // These keep their first argument against a NaN.
            column.lowest = std::min(column.lowest, value);
            column.highest = std::max(column.highest, value);
            if (std::ssize(column.donors) < share && !std::isnan(value))
              column.donors.push_back(value);
          }
        }
        const std::scoped_lock lock(mutex);
        by_first_row[block.first] = std::move(columns);
      });
  std::vector<Observed> columns(d);
  for (const auto& [first, part] : by_first_row) {
    for (Index j = 0; j < d; ++j) {
      Observed& column = columns[j];
      column.lowest = std::min(column.lowest, part[j].lowest);
      column.highest = std::max(column.highest, part[j].highest);
      column.donors.insert(column.donors.end(), part[j].donors.begin(), part[j].donors.end());
    }
  }
  return columns;
}

FilledRows::FilledRows(const Dataset& rows, const Patterns& patterns, Random random,
                       const Team& team)
    : observed_(&rows),
      patterns_(&patterns),
      copy_(rows, patterns.all(), team),
      columns_(survey(rows, team)) {
  const Index d = rows.n_features;
  for (Index j = 0; j < d; ++j) {
    if (!columns_[j].donors.empty()) continue;
    reject("Column ", j, " of X has no observed value",
           rows.weights != nullptr ? " in a row of positive weight" : "",
           ", so nothing can be learnt about it. Drop the column.");
  }
  team.for_each(std::ssize(patterns.incomplete()), 4 * static_cast<double>(d), [&](Index i) {
    const Index row = std::ssize(patterns.complete()) + i;
    Random draws = random.fork(row);
    for (Index j = 0; j < d; ++j) {
      const std::vector<double>& donors = columns_[j].donors;
      if (std::isnan(copy_.view().at(row, j)))
        copy_.set(row, j, donors[draws.bits() % donors.size()]);
    }
  });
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
          copy_.set(first + r, j, std::clamp(value, columns_[j].lowest, columns_[j].highest));
        }
      }
    });
  });
}

}  // namespace gmmfast
