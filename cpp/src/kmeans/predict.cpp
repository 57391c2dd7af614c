// Applying fitted centres to rows.
#include "kmeans/predict.hpp"

#include <cmath>

#include "blocks.hpp"
#include "errors.hpp"
#include "gmmfast/kmeans.hpp"
#include "kernels/row_distance.hpp"
#include "kmeans/nearest.hpp"
#include "kmeans/points.hpp"

namespace gmmfast {
namespace {

Index count_centres(std::span<const double> centres, const Dataset& rows) {
  if (centres.empty() || std::ssize(centres) % rows.n_features != 0) {
    reject("The centres do not have the ", rows.n_features, " features of X.");
  }
  bool finite = true;
  for (const double value : centres) finite &= std::isfinite(value);
  if (!finite) reject("cluster_centers_ is not finite.");
  return std::ssize(centres) / rows.n_features;
}

/// Sums visit(batch, labels) over batches of rows with their nearest centres.
template <class Visit>
double sum_over_nearest(std::span<const double> centres, const Dataset& rows, const Team& team,
                        const Visit& visit) {
  const Blocks blocks(rows.n_samples, nearest_cycles(count_centres(centres, rows), rows),
                      kStripRows<float>);
  const NearestCentres nearest(centres, rows, team);
  double total = 0;
  blocks.sum(team, {&total, 1}, [&](RowRange block, double* partial) {
    block.in_pieces(NearestCentres::kBatch, [&](RowRange batch) {
      Label labels[NearestCentres::kBatch];
      nearest.find({batch.first, batch.count}, labels, nullptr);
      *partial += visit(batch, labels);
    });
  });
  return total;
}

/// Works in T and writes Out. Returns false if T's range was too small.
template <class T, class Out>
bool write_distances(std::span<const double> centres, const Dataset& rows, Out* destination,
                     const Team& team) {
  const Index n_centres = count_centres(centres, rows);
  Points<T> points(rows.n_features, n_centres);
  points.assign(centres);
  const Blocks blocks(rows.n_samples, 2 * nearest_cycles(n_centres, rows), kStripRows<T>);
  double total = 0;
  blocks.sum(team, {&total, 1}, [&](RowRange block, double* partial) {
    thread_local Buffer<Column<T>> buffer;
    Column<T>* distances = buffer.reserve(n_centres);
    Column<T> sums{};
    block.in_pieces(kStripRows<T>, [&](RowRange strip) {
      Tile<T> tile = points.tile(rows, strip);
      points.measure(tile, 0, [&](Index k, int v, Vec<T> squared) {
        sums[v] += distances[k][v] = lane_sqrt(squared);
      });
      unpack_strip(distances, n_centres, strip.count, destination + strip.first * n_centres);
    });
    *partial = sums.total();
  });
  constexpr double kLeastMeanInFloat = 1e-12;
  const bool underflowed =
      std::is_same_v<T, float> && total < kLeastMeanInFloat * double(rows.n_samples * n_centres);
  return std::isfinite(total) && !underflowed;
}

}  // namespace

void nearest_centres(std::span<const double> centres, const Dataset& rows, Label* labels,
                     const Team& team) {
  sum_over_nearest(centres, rows, team, [&](RowRange batch, const Label* found) {
    std::copy_n(found, batch.count, labels + batch.first);
    return 0.0;
  });
}

void nearest_centres(std::span<const double> centres, const Rows& rows, Label* labels,
                     const Execution& execution) {
  Supervisor supervisor(execution);
  nearest_centres(centres, Dataset(rows), labels, Team(supervisor));
}

double inertia(std::span<const double> centres, const Rows& rows, const Execution& execution) {
  Supervisor supervisor(execution);
  const Dataset dataset(rows);
  const double total = sum_over_nearest(
      centres, dataset, Team(supervisor), [&](RowRange batch, const Label* labels) {
        double sum = 0;
        for (Index i = 0; i < batch.count; ++i) {
          const Index row = batch.first + i;
          sum += rows.weight(row) * row_distance(rows, row, &centres[labels[i] * rows.n_features]);
        }
        return sum;
      });
  if (!std::isfinite(total)) dataset.reject_non_finite();
  return total;
}

void centre_distances(std::span<const double> centres, const Rows& rows, void* destination,
                      const Execution& execution) {
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const Dataset dataset(rows);
  const bool succeeded = with_precision(rows.precision, [&]<class Out>(Out) {
    auto* out = static_cast<Out*>(destination);
    const bool exact =
        std::ranges::all_of(centres, [](double x) { return static_cast<Out>(x) == x; });
    return (exact && write_distances<Out>(centres, dataset, out, team)) ||
           write_distances<double>(centres, dataset, out, team);
  });
  if (!succeeded) dataset.reject_non_finite();
}

}  // namespace gmmfast
