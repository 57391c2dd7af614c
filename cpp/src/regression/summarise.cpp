// The one pass over the rows.
//
// Centring is a reflection too. New rows join earlier ones of weight W0 and mean m0, to give W1 and
// m1; taken about (√W0 m0 + √W1 m1) / (√W0 + √W1), their scatter is all that the total gains. One
// row starts that off, so N rows leave N - 1, with no rounding error where the mean used to be.
#include <bit>
#include <cmath>
#include <numeric>
#include <string_view>

#include "dataset.hpp"
#include "errors.hpp"
#include "machine.hpp"
#include "regression/summary.hpp"

namespace gmmfast {
namespace {

/// How far from the old mean to the new one the point lies that new rows are taken about.
double pivot_share(double old_weight, double new_weight) {
  return std::sqrt(new_weight) / (std::sqrt(old_weight) + std::sqrt(new_weight));
}

class Summariser {
 public:
  Summariser(const Dataset& rows, const Rows& targets, const Team& team)
      : rows_(rows), targets_(targets), team_(team), n_weighted_(rows.n_samples) {
    if (rows.weights != nullptr) {
      const std::span weights(rows.weights, rows.n_samples);
      origin_row_ = std::ranges::max_element(weights) - weights.begin();
      n_weighted_ -= std::ranges::count(weights, 0.0);
    }
    origin_.resize((panels_for(rows.n_features) + panels_for(targets.n_features)) * kPanelColumns);
    for (Index j = 0; j < n_columns(); ++j) origin_[padded(j)] = at(origin_row_, j);
  }

  [[nodiscard]] RegressionSummary run() const {
    // The summary, a fit's working copy of it, and the triangles or reflections in between.
    constexpr double kCopies = 4;
    require_memory(kCopies * sizeof(double) * double(std::min(n_weighted_, rows_.n_features)) *
                       double(n_columns()),
                   "The regression");
    RegressionSummary summary = n_weighted_ <= rows_.n_features ? keep_rows() : triangulate();
    for (Index j = 0; j < n_columns(); ++j) summary.means[j] += origin_[padded(j)];
    require_in_range(summary);
    return summary;
  }

 private:
  [[nodiscard]] Index n_columns() const { return rows_.n_features + targets_.n_features; }

  [[nodiscard]] double at(Index row, Index j) const {
    return j < rows_.n_features ? rows_.at(row, j) : targets_.at(row, j - rows_.n_features);
  }

  /// Where column j of [X y] lies when y starts a new panel.
  [[nodiscard]] Index padded(Index j) const {
    const Index d = rows_.n_features;
    return j < d ? j : j - d + round_up(d, kPanelColumns);
  }

  [[nodiscard]] RegressionSummary empty_summary() const {
    return {.n_features = rows_.n_features,
            .n_targets = targets_.n_features,
            .means = std::vector<double>(n_columns()),
            .residuals = std::vector<double>(targets_.n_features)};
  }

  /// Wide data is its own smallest summary.
  [[nodiscard]] RegressionSummary keep_rows() const {
    RegressionSummary summary = empty_summary();
    summary.total_weight = rows_.total_weight;
    summary.factor = centred(rows_, origin_.data(), summary.means.data());
    summary.projections =
        centred(targets_, &origin_[padded(rows_.n_features)], &summary.means[rows_.n_features]);
    return summary;
  }

  std::vector<double> centred(const Rows& source, const double* origin, double* means) const {
    constexpr Index kSlice = 64;
    const Index d = source.n_features;
    const double pivot = pivot_share(rows_.weight(origin_row_), rows_.total_weight);
    std::vector<double> values((n_weighted_ - 1) * d);
    team_.for_each(ceil_div(d, kSlice), 4.0 * double(kSlice * source.n_samples), [&](Index slice) {
      const Index end = std::min(d, (slice + 1) * kSlice);
      for (Index row = 0; row < source.n_samples; ++row) {
        const double share = rows_.weight(row) / rows_.total_weight;
        for (Index j = slice * kSlice; j < end; ++j) {
          means[j] += share * (source.at(row, j) - origin[j]);
        }
      }
      for (Index row = 0, kept = 0; row < source.n_samples; ++row) {
        if (row == origin_row_ || rows_.weight(row) == 0) continue;
        const double scale = std::sqrt(rows_.weight(row));
        for (Index j = slice * kSlice; j < end; ++j) {
          values[kept * d + j] = scale * ((source.at(row, j) - origin[j]) - pivot * means[j]);
        }
        ++kept;
      }
    });
    return values;
  }

  /// Calls task(i, its team). Triangles too few to occupy the team take turns with all of it.
  template <class Task>
  void for_each_triangle(const Team& team, Index count, const Task& task) const {
    const bool in_turn =
        count < std::min<Index>(Triangle::useful_threads(rows_.n_features), team.size());
    const Team inner = in_turn ? team : team.alone();
    (in_turn ? team.alone() : team).for_each(count, [&](Index i) { task(i, inner); });
  }

  /// Stretches of rows become triangles, which merge in pairs. The shape alone sets their number.
  [[nodiscard]] RegressionSummary triangulate() const {
    constexpr Index kMostStretches = 64;
    constexpr Index kLeastRows = 1024;
    // A merge costs as much as a third of n_features rows, and a triangle is that many rows big.
    const Index wanted = rows_.n_samples / std::max(4 * rows_.n_features, kLeastRows);
    const auto count = static_cast<Index>(
        std::bit_floor(static_cast<std::size_t>(std::clamp<Index>(wanted, 1, kMostStretches))));
    std::vector<RegressionSummary> parts(count);
    for_each_triangle(team_, count, [&](Index i, const Team& team) {
      const Index first = rows_.n_samples * i / count;
      parts[i] = triangulate({first, rows_.n_samples * (i + 1) / count - first}, team);
    });
    const double merge_cycles = std::pow(double(rows_.n_features), 3) / 16;
    for (Index gap = 1; gap < count; gap *= 2) {
      const Index n_pairs = count / (2 * gap);
      for_each_triangle(team_.for_work(merge_cycles * double(n_pairs)), n_pairs,
                        [&](Index pair, const Team& team) {
                          RegressionSummary& left = parts[2 * pair * gap];
                          const RegressionSummary right = std::move(parts[(2 * pair + 1) * gap]);
                          // A stretch without weight is dropped, but not the news of a NaN in it.
                          for (Index j = 0; j < n_columns(); ++j)
                            left.means[j] += 0 * right.means[j];
                          merge_into(left, right, team);
                        });
    }
    return std::move(parts[0]);
  }

  [[nodiscard]] RegressionSummary triangulate(RowRange stretch, const Team& team) const {
    RegressionSummary summary = empty_summary();
    Triangle triangle(rows_.n_features, targets_.n_features);
    std::vector<double> means(origin_.size());
    const auto pack = [&](RowRange range, Lanes* slab) {
      pack_panels(rows_, range, origin_.data(), slab);
      pack_panels(targets_, range, &origin_[padded(rows_.n_features)],
                  slab + triangle.feature_panels() * range.count);
      centre(range, slab, summary.total_weight, means);
    };
    triangle.absorb(stretch, pack, team);
    adopt(triangle, summary);
    for (Index j = 0; j < n_columns(); ++j) summary.means[j] = means[padded(j)];
    return summary;
  }

  /// Centres and weights a slab, and brings the running weight and means up to date.
  void centre(RowRange range, Lanes* slab, double& total_weight, std::vector<double>& means) const {
    double weights[kSlabRows];
    double roots[kSlabRows];
    const double old_weight = total_weight;
    if (rows_.weights == nullptr) {
      std::fill_n(weights, range.count, 1.0);
      std::fill_n(roots, range.count, 1.0);
      total_weight += static_cast<double>(range.count);
    } else {
      std::copy_n(rows_.weights + range.first, range.count, weights);
      for (Index i = 0; i < range.count; ++i) roots[i] = std::sqrt(weights[i]);
      total_weight += std::accumulate(weights, weights + range.count, 0.0);
    }
    const double divisor = total_weight > 0 ? total_weight : 1;
    const double pivot = pivot_share(old_weight, divisor);
    for (Index j = 0; j < std::ssize(means); j += kPanelColumns, slab += range.count) {
      const Lanes mean = load<double>(&means[j]);
      const Lanes shift = sum_terms(range.count,
                                    [&](Index i, Lanes sum) {
                                      return mul_add(broadcast(weights[i]), slab[i] - mean, sum);
                                    }) /
                          divisor;
      const Lanes point = mean + shift * pivot;
      for (Index i = 0; i < range.count; ++i) slab[i] = (slab[i] - point) * roots[i];
      store(&means[j], mean + shift);
    }
  }

  void require_in_range(const RegressionSummary& summary) const {
    const Index d = rows_.n_features;
    double squares = 0;
    for (const double value : summary.factor) squares += value * value;
    for (Index j = 0; j < d; ++j) squares += 0 * summary.means[j];
    require_in_range("X", {0, d}, squares);
    const std::vector<double> each = target_squares(summary);
    for (Index t = 0; t < summary.n_targets; ++t) {
      require_in_range("y", {d + t, 1}, each[t] + 0 * summary.means[d + t]);
    }
  }

  /// `squares` is the columns' scatter. If it is odd, this looks for the reason.
  void require_in_range(std::string_view name, RowRange columns, double squares) const {
    constexpr double kLeast = 1e-240;
    constexpr double kMost = 1e280;
    if (squares >= kLeast && squares <= kMost) return;
    bool varies = false;
    for (Index row = 0; row < rows_.n_samples; ++row) {
      for (Index j = columns.first; j < columns.end(); ++j) {
        const double value = at(row, j);
        if (!std::isfinite(value)) {
          reject(name, " contains ", std::isnan(value) ? "NaN" : "infinity", " at row ", row,
                 ", column ", j < rows_.n_features ? j : j - rows_.n_features, ".");
        }
        varies = varies || (rows_.weight(row) > 0 && value != origin_[padded(j)]);
      }
      if (row % kSlabRows == 0) team_.checkpoint();
    }
    if (squares < kLeast && !varies) return;
    reject("The squares of ", name, squares < kLeast ? " underflow" : " overflow",
           " float64. Rescale ", name, rows_.weights != nullptr ? " or sample_weight." : ".");
  }

  const Dataset& rows_;
  const Rows& targets_;
  const Team& team_;
  Index n_weighted_;
  /// The heaviest row is taken off all others first, which makes a constant column exactly zero.
  Index origin_row_ = 0;
  std::vector<double> origin_;
};

}  // namespace

RegressionSummary summarise(const Rows& rows, const Rows& targets, const Execution& execution) {
  const Dataset dataset(rows);
  if (targets.n_samples != rows.n_samples || targets.n_features < 1) {
    reject("y must have one row for each row of X, and at least one column.");
  }
  Supervisor supervisor(execution);
  const Team team(supervisor);
  return Summariser(dataset, targets, team).run();
}

}  // namespace gmmfast
