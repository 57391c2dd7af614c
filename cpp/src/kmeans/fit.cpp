#include "kmeans/fit.hpp"

#include <optional>

#include "em_loop.hpp"
#include "errors.hpp"
#include "kmeans/intervals.hpp"
#include "kmeans/labelled_rows.hpp"
#include "kmeans/lloyd.hpp"
#include "kmeans/predict.hpp"
#include "kmeans/seeding.hpp"
#include "machine.hpp"
#include "ordering.hpp"

namespace gmmfast {
namespace {

/// Sorting costs about as much as this many cycles a row of ordinary iterations.
bool sorting_pays(const Dataset& rows, const KMeansOptions& options) {
  constexpr double kSortCycles = 60;
  // Few clusters converge in few iterations.
  const Index iterations = std::min(options.max_iter, 2 * options.n_clusters) * options.n_init;
  return rows.n_features == 1 &&
         static_cast<double>(iterations) * nearest_cycles(options.n_clusters, rows) > kSortCycles;
}

}  // namespace

std::vector<double> starting_centres(const Dataset& rows, bool sorted, const KMeansOptions& options,
                                     Index start, const Team& team) {
  if (!options.centres_init.empty()) {
    const Index size = options.n_clusters * rows.n_features;
    const auto given = options.centres_init.subspan(start * size, size);
    return {given.begin(), given.end()};
  }
  const Random random = Random(options.seed).fork(start);
  return rows.gather(options.start == KMeansStart::random_rows
                         ? draw_distinct_rows(rows, options.n_clusters, random)
                         : kmeans_plus_plus(rows, options.n_clusters, random, team, sorted));
}

KMeansFit in_order(KMeansFit fit, ComponentOrder order) {
  if (order == ComponentOrder::as_fitted) return fit;
  const auto clusters = sorted_components(order, fit.weights, fit.centres);
  rearrange(fit.centres, clusters);
  rearrange(fit.weights, clusters);
  return fit;
}

void require_valid(const Dataset& rows, const KMeansOptions& options) {
  rows.require_rows_for(options.n_clusters, "n_clusters");
  if (options.n_init < 1) reject("n_init must be at least 1.");
  const Index size = options.n_clusters * rows.n_features;
  if (!options.centres_init.empty() && std::ssize(options.centres_init) != options.n_init * size) {
    reject("init does not match n_clusters and the ", rows.n_features, " features of X.");
  }
  constexpr double kCopies = 8;
  require_memory(kCopies * sizeof(double) * static_cast<double>(size) +
                     2 * sizeof(Label) * static_cast<double>(rows.n_samples),
                 "k-means with this n_clusters and this many rows and features");
}

KMeansFit run_lloyd(Partition&& partition, std::vector<double> centres, Precision precision,
                    const KMeansOptions& options, const Team& team,
                    const Observer<std::vector<double>>& observer) {
  Lloyd lloyd(partition, std::move(centres), precision, options.tol);
  Observer<std::vector<double>> ordered_observer;
  if (observer) {
    ordered_observer = [&](Index iteration, double objective, const std::vector<double>& now) {
      return observer(iteration, objective,
                      in_order({now, lloyd.weights()}, options.order).centres);
    };
  }
  return lloyd.finish(iterate(lloyd, options.max_iter, team, ordered_observer));
}

KMeansFit cluster(const Dataset& rows, const KMeansOptions& options, Label* labels,
                  const Team& team, const Observer<std::vector<double>>& observer) {
  require_valid(rows, options);
  std::optional<SortedRows> sorted;
  if (sorting_pays(rows, options)) sorted.emplace(rows, team);
  const bool labels_in_place =
      !sorted && options.n_init == 1 && options.order == ComponentOrder::as_fitted;

  const auto run = [&](Index start, const Team& job_team) {
    auto centres = starting_centres(sorted ? sorted->rows() : rows, sorted.has_value(), options,
                                    start, job_team);
    const auto run_on = [&](Partition&& partition) {
      return run_lloyd(std::move(partition), std::move(centres), rows.precision, options, job_team,
                       observer);
    };
    if (sorted) return run_on(Intervals(rows, *sorted, options.n_clusters, job_team));
    Buffer<Label> own_labels;
    return run_on(LabelledRows(rows, options.n_clusters,
                               labels_in_place ? labels : own_labels.reserve(rows.n_samples),
                               job_team));
  };
  KMeansFit fit =
      best_of_starts(options.n_init,
                     nearest_cycles(options.n_clusters, rows) * static_cast<double>(rows.n_samples),
                     static_cast<bool>(observer), team, run, is_tighter);

  fit = in_order(std::move(fit), options.order);
  if (!labels_in_place) nearest_centres(fit.centres, rows, labels, team);
  return fit;
}

KMeansFit fit_kmeans(const Dataset& rows, const KMeansOptions& options, Label* labels,
                     const Team& team, const Observer<std::vector<double>>& observer) {
  KMeansFit fit = cluster(rows, options, labels, team, observer);
  rows.require_no_underflow();
  return fit;
}

KMeansFit fit_kmeans(const Rows& rows, const KMeansOptions& options, Label* labels,
                     const Execution& execution, const Observer<std::vector<double>>& observer) {
  Supervisor supervisor(execution);
  return fit_kmeans(Dataset(rows), options, labels, Team(supervisor), observer);
}

}  // namespace gmmfast
