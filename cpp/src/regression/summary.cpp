#include "regression/summary.hpp"

#include <cmath>

#include "errors.hpp"
#include "gmmfast/mixture.hpp"

namespace gmmfast {
namespace {

/// Rows to be added to a summary's.
struct ExtraRows {
  std::span<const double> features;
  std::span<const double> targets;
};

/// One row of features and then targets.
ExtraRows split(std::span<const double> row, Index n_features) {
  return {row.first(n_features), row.subspan(n_features)};
}

/// Stacks rows under a summary's, and makes them a triangle once there are enough.
void append(RegressionSummary& summary, std::initializer_list<ExtraRows> extras, const Team& team) {
  const Index d = summary.n_features;
  Index n_rows = summary.n_rows();
  for (const ExtraRows& extra : extras) n_rows += std::ssize(extra.features) / d;
  if (n_rows < d) {
    for (const auto& [features, targets] : extras) {
      summary.factor.insert(summary.factor.end(), features.begin(), features.end());
      summary.projections.insert(summary.projections.end(), targets.begin(), targets.end());
    }
    return;
  }
  Triangle triangle(d, summary.n_targets);
  const auto absorb = [&](const ExtraRows& extra) {
    const Index count = std::ssize(extra.features) / d;
    triangle.absorb(Rows::contiguous(extra.features.data(), count, d),
                    Rows::contiguous(extra.targets.data(), count, summary.n_targets), team);
  };
  if (summary.is_wide()) {
    absorb({summary.factor, summary.projections});
  } else {
    triangle.assign(summary.factor.data(), summary.projections.data());
  }
  for (const ExtraRows& extra : extras) absorb(extra);
  adopt(triangle, summary);
}

Statistics without_scatter(const RegressionSummary& summary) {
  return {.n_components = 1,
          .n_features = std::ssize(summary.means),
          .counts = {summary.total_weight},
          .means = summary.means};
}

}  // namespace

void require_consistent(const RegressionSummary& summary) {
  const Index d = summary.n_features;
  const Index t = summary.n_targets;
  if (d < 1 || t < 1 || !(summary.total_weight > 0) || summary.n_rows() > d ||
      std::ssize(summary.means) != d + t || std::ssize(summary.residuals) != t ||
      std::ssize(summary.factor) != summary.n_rows() * d ||
      std::ssize(summary.projections) != summary.n_rows() * t) {
    reject("The parts of this regression summary do not fit together.");
  }
}

void adopt(const Triangle& triangle, RegressionSummary& summary) {
  summary.factor = triangle.factor();
  summary.projections = triangle.projections();
  for (Index t = 0; t < summary.n_targets; ++t) summary.residuals[t] += triangle.residual(t);
}

void merge_into(RegressionSummary& summary, const RegressionSummary& other, const Team& team) {
  if (other.total_weight == 0) return;
  Statistics joint = without_scatter(summary);
  joint.merge(without_scatter(other));
  // The scatter of the two means about the joint one is that of one more row.
  const double scale = std::sqrt(summary.total_weight * (other.total_weight / joint.counts[0]));
  std::vector<double> gap(summary.means.size());
  for (Index j = 0; j < std::ssize(gap); ++j) gap[j] = scale * (other.means[j] - summary.means[j]);
  append(summary, {{other.factor, other.projections}, split(gap, summary.n_features)}, team);
  for (Index t = 0; t < summary.n_targets; ++t) summary.residuals[t] += other.residuals[t];
  summary.total_weight = joint.counts[0];
  summary.means = std::move(joint.means);
}

RegressionSummary uncentred(RegressionSummary summary, const Team& team) {
  std::vector<double> row(summary.means.size());
  row.swap(summary.means);
  for (double& value : row) value *= std::sqrt(summary.total_weight);
  append(summary, {split(row, summary.n_features)}, team);
  return summary;
}

std::vector<double> target_squares(const RegressionSummary& summary) {
  std::vector<double> squares = summary.residuals;
  for (Index i = 0; i < summary.n_rows(); ++i) {
    const double* row = &summary.projections[i * summary.n_targets];
    for (Index t = 0; t < summary.n_targets; ++t) squares[t] += row[t] * row[t];
  }
  return squares;
}

RegressionSummary merge(const RegressionSummary& first, const RegressionSummary& second,
                        const Execution& execution) {
  require_consistent(first);
  require_consistent(second);
  if (first.n_features != second.n_features || first.n_targets != second.n_targets) {
    reject("Rows with ", second.n_features, " features and ", second.n_targets,
           " targets cannot join rows with ", first.n_features, " features and ", first.n_targets,
           " targets.");
  }
  Supervisor supervisor(execution);
  RegressionSummary merged = first;
  merge_into(merged, second, Team(supervisor));
  return merged;
}

}  // namespace gmmfast
