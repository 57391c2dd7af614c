#include "gmmfast/sampling.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "blocks.hpp"
#include "gaussian/covariance.hpp"
#include "kernels/whiten.hpp"
#include "random.hpp"

namespace gmmfast {
namespace {

/// Standard normals by Box and Muller's transform. Each depends only on its row and feature.
void draw_normals(const Random& random, Index first_row, Index n_features, Column<double>* strip) {
  for (Index j = 0; j < n_features; ++j) {
    Column<double> radii;
    Column<double> angles;
    for (Index i = 0; i < kStripRows<double>; ++i) {
      const auto position = static_cast<std::uint64_t>(2 * ((first_row + i) * n_features + j));
      radii.values()[i] = 1 - random.uniform_after(position);
      angles.values()[i] = random.uniform_after(position + 1);
    }
    for (int v = 0; v < kStripVectors; ++v) {
      strip[j][v] = lane_sqrt(-2 * std::numbers::ln2 * lane_log2(radii[v])) *
                    lane_cos(std::numbers::pi * angles[v]);
    }
  }
}

}  // namespace

void draw_rows(const MixtureShape& shape, std::span<const double> means,
               std::span<const double> roots, std::span<const std::int64_t> counts,
               std::uint64_t seed, double* destination, const Execution& execution) {
  const Index d = shape.n_features;
  std::vector<Index> ends(counts.size());
  std::partial_sum(counts.begin(), counts.end(), ends.begin());
  if (ends.back() == 0) return;
  const Index triangle = shape.has_matrices() ? triangle_size(d) : 0;
  std::vector<double> packed(shape.n_covariances() * triangle);
  for (Index k = 0; k < shape.n_covariances() && triangle > 0; ++k)
    pack_triangle(&roots[k * d * d], d, 1, &packed[k * triangle]);

  const Random random(seed);
  const auto draw_strip = [&](Index k, RowRange strip) {
    thread_local Buffer<Column<double>> buffer;
    Column<double>* normals = buffer.reserve(2 * d);
    Column<double>* rows = normals + d;
    const double* mean = &means[k * d];
    draw_normals(random, strip.first, d, normals);
    if (shape.has_matrices()) {
      with_constant<kPanelWidth>(first_panel_width(d), [&](auto width) {
        whiten<width>(normals, d, &packed[k % shape.n_covariances() * triangle], mean,
                      [=](Index j, int v, Vec<double> x) { rows[j][v] = x; });
      });
    } else {
      for (Index j = 0; j < d; ++j) {
        for (int v = 0; v < kStripVectors; ++v)
          rows[j][v] = normals[j][v] * roots[variance_index(shape, k, j)] + mean[j];
      }
    }
    unpack_strip(rows, d, strip.count, destination + strip.first * d);
  };
  Supervisor supervisor(execution);
  const Blocks blocks(ends.back(), static_cast<double>(160 * d + triangle) / 16,
                      kStripRows<double>);
  blocks.for_each(Team(supervisor), [&](RowRange block) {
    for (Index first = block.first; first < block.end();) {
      const Index k = std::ranges::upper_bound(ends, first) - ends.begin();
      const RowRange run{first, std::min(ends[k], block.end()) - first};
      run.in_pieces(kStripRows<double>, [&](RowRange strip) { draw_strip(k, strip); });
      first = run.end();
    }
  });
}

}  // namespace gmmfast
