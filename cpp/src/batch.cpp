#include "gmmfast/batch.hpp"

#include <stdexcept>

#include "gaussian/fit.hpp"
#include "gaussian/scoring.hpp"
#include "jobs.hpp"
#include "kmeans/fit.hpp"
#include "kmeans/nearest.hpp"
#include "kmeans/predict.hpp"

namespace gmmfast {
namespace {

/// Calls run(job, rows, team) for every job. cycles_per_row(job, rows) guides the scheduler.
template <class Cycles, class Run>
void run_batch(const Batch& batch, const Execution& execution, const Cycles& cycles_per_row,
               const Run& run) {
  Supervisor supervisor(execution);
  constexpr double kOverheadCycles = 1000;
  run_jobs(
      Team(supervisor), batch.size,
      [&](Index job) {
        const Rows rows = batch.rows(job);
        return kOverheadCycles + cycles_per_row(job, rows) * static_cast<double>(rows.n_samples);
      },
      [&](Index job, const Team& team) {
        try {
          run(job, Dataset(batch.rows(job)), team);
        } catch (const std::invalid_argument& error) {
          batch.on_error(job, error.what());
        }
      });
}

}  // namespace

void fit_gaussian_mixtures(
    const Batch& batch, const std::function<GaussianMixtureOptions(Index)>& options, bool scored,
    const std::function<void(Index, GaussianMixtureFit, const Score&)>& on_fit,
    const Execution& execution) {
  const auto cycles = [&](Index job, const Rows& rows) {
    const GaussianMixtureOptions wanted = options(job);
    return pass_cycles({wanted.covariance_type, wanted.n_components, rows.n_features},
                       rows.precision);
  };
  run_batch(batch, execution, cycles, [&](Index job, const Dataset& rows, const Team& team) {
    const GaussianMixtureOptions wanted = options(job);
    GaussianMixtureFit fit = fit_gaussian_mixture(rows, wanted, team);
    MixtureView fitted = fit.mixture.view();
    fitted.missing = wanted.missing;
    const Score score = scored ? score_rows(fitted, rows, RowOutput::none, nullptr, team) : Score{};
    on_fit(job, std::move(fit), score);
  });
}

void fit_kmeans_batch(const Batch& batch, const std::function<KMeansOptions(Index)>& options,
                      const std::function<void(Index, KMeansFit, const Label*)>& on_fit,
                      const Execution& execution) {
  const auto cycles = [&](Index job, const Rows& rows) {
    return nearest_cycles(options(job).n_clusters, rows);
  };
  run_batch(batch, execution, cycles, [&](Index job, const Dataset& rows, const Team& team) {
    Buffer<Label> labels;
    KMeansFit fit = fit_kmeans(rows, options(job), labels.reserve(rows.n_samples), team);
    on_fit(job, std::move(fit), labels.data());
  });
}

void score_batch(const Batch& batch, const std::function<MixtureView(Index)>& mixture,
                 RowOutput output,
                 const std::function<void(Index, const void*, const Score&)>& on_result,
                 const Execution& execution) {
  const auto cycles = [&](Index job, const Rows& rows) {
    return pass_cycles(mixture(job), rows.precision);
  };
  run_batch(batch, execution, cycles, [&](Index job, const Dataset& rows, const Team& team) {
    const MixtureView model = mixture(job);
    require_valid(model);
    const bool wide = output != RowOutput::log_density && output != RowOutput::label;
    Buffer<double> values;
    if (output != RowOutput::none) values.reserve(rows.n_samples * (wide ? model.n_components : 1));
    on_result(job, values.data(), score_rows(model, rows, output, values.data(), team));
  });
}

void nearest_centres_batch(const Batch& batch,
                           const std::function<std::span<const double>(Index)>& centres,
                           const std::function<void(Index, const Label*)>& on_result,
                           const Execution& execution) {
  const auto cycles = [&](Index job, const Rows& rows) {
    return nearest_cycles(std::ssize(centres(job)) / rows.n_features, rows);
  };
  run_batch(batch, execution, cycles, [&](Index job, const Dataset& rows, const Team& team) {
    Buffer<Label> labels;
    nearest_centres(centres(job), rows, labels.reserve(rows.n_samples), team);
    on_result(job, labels.data());
  });
}

}  // namespace gmmfast
