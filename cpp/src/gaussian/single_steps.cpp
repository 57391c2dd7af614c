// The public entry points for taking EM one step at a time.
#include <cmath>

#include "errors.hpp"
#include "gaussian/em_step.hpp"
#include "gmmfast/mixture.hpp"

namespace gmmfast {
namespace {

Mixture maximise_given(const MixtureShape& shape, const Rows& rows, const Assignment& assignment,
                       double reg_covar, const Execution& execution) {
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const MemorySource source{Dataset(rows)};
  source.sample_rows().require_features(shape.n_features);
  const Columns columns(source);
  EmStep step({&source, &columns, shape, reg_covar}, team);
  return step.maximise(assignment, overall_mean_for_each(source, shape.n_components, team)).mixture;
}

}  // namespace

void require_probabilities(const Rows& responsibilities, std::string_view name) {
  for (Index row = 0; row < responsibilities.n_samples; ++row) {
    double total = 0;
    for (Index k = 0; k < responsibilities.n_features; ++k) {
      const double value = responsibilities.at(row, k);
      if (!(value >= 0)) {
        reject(name, " must hold probabilities, but has ", value, " at row ", row, ", column ", k,
               ".");
      }
      total += value;
    }
    // Loose enough for a table printed to two places.
    constexpr double kTolerance = 0.02;
    if (std::abs(total - 1) > kTolerance) {
      reject("Each row of ", name, " must add up to 1, but row ", row, " adds up to ", total,
             ". Pass row weights as sample_weight.");
    }
  }
}

Statistics statistics(const Mixture& mixture, const Rows& rows, const Execution& execution) {
  Supervisor supervisor(execution);
  const MemorySource source{Dataset(rows)};
  source.sample_rows().require_features(mixture.n_features);
  // Each component's own scatter must be precise, not only what the covariance type keeps of it.
  const MixtureShape shape{mixture.has_matrices() ? CovarianceType::full : CovarianceType::diag,
                           mixture.n_components, mixture.n_features};
  const bool same_layout = shape.covariance_type == mixture.covariance_type;
  return Measurer(source, shape, 0, Team(supervisor))
      .measure(mixture.view(), mixture.means,
               same_layout ? std::span(mixture.covariances) : std::span<const double>())
      .statistics;
}

Mixture maximise(const MixtureShape& shape, const Rows& rows, const Rows& responsibilities,
                 double reg_covar, const Execution& execution) {
  if (responsibilities.n_samples != rows.n_samples ||
      responsibilities.n_features != shape.n_components) {
    reject("r must have one row for each row of X and one column for each component.");
  }
  require_probabilities(responsibilities, "r");
  return maximise_given(shape, rows, responsibilities, reg_covar, execution);
}

Mixture maximise(const MixtureShape& shape, const Rows& rows, const Label* labels, double reg_covar,
                 const Execution& execution) {
  for (Index row = 0; row < rows.n_samples; ++row) {
    if (labels[row] < 0 || labels[row] >= shape.n_components) {
      reject("r has label ", labels[row], " at row ", row, "; labels must be in 0..",
             shape.n_components - 1, ".");
    }
  }
  return maximise_given(shape, rows, labels, reg_covar, execution);
}

}  // namespace gmmfast
