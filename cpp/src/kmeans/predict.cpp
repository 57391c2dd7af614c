// Applying fitted centres to rows.
#include "kmeans/predict.hpp"

#include <cmath>

#include "blocks.hpp"
#include "errors.hpp"
#include "gmmfast/kmeans.hpp"
#include "kernels/row_distance.hpp"
#include "kmeans/nearest.hpp"
#include "kmeans/points.hpp"
#include "row_reader.hpp"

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

/// Calls visit(source, batch, first, labels, sum) on batches of rows, as RowReader::read does, with
/// their nearest centres. Returns the total of what it adds to `sum`.
template <class Visit>
double sum_over_nearest(std::span<const double> centres, const RowReader& reader, const Team& team,
                        const Visit& visit) {
  const Dataset& rows = reader.shape();
  const Blocks blocks(rows.n_samples, nearest_cycles(count_centres(centres, rows), rows),
                      kStripRows<float>);
  const NearestCentres nearest(centres, rows, team);
  double total = 0;
  blocks.sum(team, {&total, 1}, [&](RowRange block, double* partial) {
    reader.read(block, [&](const Dataset& source, RowRange part, Index first) {
      part.in_pieces(NearestCentres::kBatch, [&](RowRange batch) {
        Label labels[NearestCentres::kBatch];
        nearest.find(source, {batch.first, batch.count}, labels, nullptr);
        visit(source, batch, first + batch.first - part.first, labels, *partial);
      });
    });
  });
  return total;
}

void write_labels(std::span<const double> centres, const RowReader& reader, Label* labels,
                  const Team& team) {
  sum_over_nearest(centres, reader, team,
                   [&](const Rows&, RowRange batch, Index first, const Label* found, double&) {
                     std::copy_n(found, batch.count, labels + first);
                   });
}

/// Works in T and writes Out. Returns false if T's range was too small.
template <class T, class Out>
bool write_distances(std::span<const double> centres, const RowReader& reader, Out* destination,
                     const Team& team) {
  const Dataset& rows = reader.shape();
  const Index n_centres = count_centres(centres, rows);
  Points<T> points(rows.n_features, n_centres);
  points.assign(centres);
  const Blocks blocks(rows.n_samples, 2 * nearest_cycles(n_centres, rows), kStripRows<T>);
  double total = 0;
  blocks.sum(team, {&total, 1}, [&](RowRange block, double* partial) {
    thread_local Buffer<Column<T>> buffer;
    Column<T>* distances = buffer.reserve(n_centres);
    Column<T> sums{};
    reader.read(block, [&](const Rows& source, RowRange part, Index first) {
      part.in_pieces(kStripRows<T>, [&](RowRange strip) {
        Tile<T> tile = points.tile(source, {strip.first, strip.count});
        points.measure(tile, 0, [&](Index k, int v, Vec<T> squared) {
          sums[v] += distances[k][v] = lane_sqrt(squared);
        });
        unpack_strip(distances, n_centres, strip.count,
                     destination + (first + strip.first - part.first) * n_centres);
      });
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
  write_labels(centres, RowReader(rows), labels, team);
}

void nearest_centres(std::span<const double> centres, const StoredRows& rows, Label* labels,
                     const Execution& execution) {
  Supervisor supervisor(execution);
  write_labels(centres, RowReader(rows), labels, Team(supervisor));
}

double inertia(std::span<const double> centres, const StoredRows& rows,
               const Execution& execution) {
  Supervisor supervisor(execution);
  const RowReader reader(rows);
  const double total = sum_over_nearest(
      centres, reader, Team(supervisor),
      [&](const Rows& source, RowRange batch, Index first, const Label* labels, double& partial) {
        // One running sum, so that no bit depends on where the reader cuts a block.
        double sum = partial;
        for (Index i = 0; i < batch.count; ++i) {
          sum += rows.view.weight(first + i) *
                 row_distance(source, batch.first + i, &centres[labels[i] * source.n_features]);
        }
        partial = sum;
      });
  if (!std::isfinite(total)) reader.shape().reject_non_finite();
  return total;
}

void centre_distances(std::span<const double> centres, const StoredRows& rows, void* destination,
                      const Execution& execution) {
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const RowReader reader(rows);
  const bool succeeded = with_precision(rows.view.precision, [&]<class Out>(Out) {
    auto* out = static_cast<Out*>(destination);
    const bool exact =
        std::ranges::all_of(centres, [](double x) { return static_cast<Out>(x) == x; });
    return (exact && write_distances<Out>(centres, reader, out, team)) ||
           write_distances<double>(centres, reader, out, team);
  });
  if (!succeeded) reader.shape().reject_non_finite();
}

}  // namespace gmmfast
