#include "missing/incomplete_rows.hpp"

#include <algorithm>
#include <cmath>

#include "blocks.hpp"
#include "gaussian/moment_sums.hpp"
#include "missing/completing_pass.hpp"
#include "missing/diagonal_pass.hpp"
#include "missing/tied_pass.hpp"

namespace gmmfast {
namespace {

/// A pattern is large if it has this share of the rows, or more.
constexpr Index kMostLargePatterns = 16;

/// With fewer rows, a pattern's marginal mixture costs more to prepare than it saves.
Index least_frequent_rows(Index n_features) {
  return std::clamp<Index>(n_features * n_features / 2, 48, 512);
}

bool is_diagonal(const MomentRequest& request) {
  return !std::get<MixtureView>(request.assignment).has_matrices() &&
         request.moment == Moment::variances;
}

/// For full or tied covariances.
Statistics pass_rare(const Dataset& rows, const MomentRequest& request, const Team& team) {
  if (request.moment == Moment::means) {
    if (auto pooled = tied_pass(rows, request, team)) return *std::move(pooled);
  }
  return completing_pass(rows, {0, rows.n_samples}, request, team);
}

}  // namespace

IncompleteRows::IncompleteRows(const Dataset& rows, CovarianceType usual_type, const Team& team)
    : rows_(rows), patterns_(rows, team) {
  const bool matrices = MixtureShape{usual_type}.has_matrices();
  const bool tied = usual_type == CovarianceType::tied;
  const auto has_weight = [&](std::span<const Index> listed) {
    return std::ranges::any_of(listed, [&](Index row) { return std::isnormal(rows.weight(row)); });
  };
  if (has_weight(patterns_.complete())) complete_.emplace(rows, patterns_.complete(), tied, team);
  std::vector<Index> rare;
  for (Index pattern = 1; pattern < patterns_.size(); ++pattern) {
    const std::span<const Index> listed = patterns_[pattern];
    if (!has_weight(listed)) continue;
    if (matrices && std::ssize(listed) >= least_frequent_rows(rows.n_features)) {
      const bool is_large = listed.size() * kMostLargePatterns >= patterns_.all().size();
      (is_large ? large_ : small_).emplace_back(rows, listed, tied, team);
      team.checkpoint();
    } else {
      rare.insert(rare.end(), listed.begin(), listed.end());
    }
  }
  if (!rare.empty()) rare_.emplace(rare_copy_.emplace(rows, rare, team).view());
}

Statistics IncompleteRows::pass(const MomentRequest& request, const Team& team) const {
  if (std::get<MixtureView>(request.assignment).has_matrices()) {
    Statistics statistics = pass_frequent(request, team);
    if (rare_) statistics.merge(pass_rare(*rare_, request, team));
    return statistics;
  }
  // The frequent patterns' copies lack their gaps, so those rows are read where they were.
  const std::span<const Index> listed = patterns_.incomplete();
  const auto pass_over = is_diagonal(request) ? diagonal_pass : completing_pass;
  Statistics statistics =
      rare_ && large_.empty() && small_.empty()
          ? pass_over(*rare_, {0, rare_->n_samples}, request, team)
          : pass_over(rows_, {0, std::ssize(listed), listed.data()}, request, team);
  if (complete_) statistics.merge(moment_pass(complete_->rows(), request, team));
  return statistics;
}

Statistics IncompleteRows::pass_frequent(const MomentRequest& request, const Team& team) const {
  const auto& mixture = std::get<MixtureView>(request.assignment);
  const MomentLayout layout{Moment::covariances, rows_.n_features};
  std::vector<double> sums(mixture.n_components * layout.size() + 1);
  if (complete_) complete_->add_moments(request, team, sums.data());
  for (const FrequentPattern& pattern : large_) pattern.add_moments(request, team, sums.data());
  Index n_rows = 0;
  for (const FrequentPattern& pattern : small_) n_rows += pattern.rows().n_samples;
  const double cycles = pass_cycles(mixture, request.precision) * static_cast<double>(n_rows);
  Blocks(std::ssize(small_), cycles / static_cast<double>(small_.size() + 1) + 1, 1)
      .sum(team, sums, [&](RowRange block, double* partial) {
        for (Index i = block.first; i < block.end(); ++i)
          small_[i].add_moments(request, team.alone(), partial);
      });
  return statistics_from_sums(layout, sums, 1, team, [&](Index k, Index j, double shift) {
    return request.anchors[k * rows_.n_features + j] + shift;
  });
}

Statistics expected_pass(const Dataset& rows, const MomentRequest& request, const Team& team) {
  if (is_diagonal(request)) return diagonal_pass(rows, {0, rows.n_samples}, request, team);
  const bool pooled = request.moment == Moment::means;
  return IncompleteRows(rows, pooled ? CovarianceType::tied : CovarianceType::full, team)
      .pass(request, team);
}

}  // namespace gmmfast
