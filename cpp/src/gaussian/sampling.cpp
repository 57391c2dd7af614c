#include "gmmfast/sampling.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

#include "blocks.hpp"
#include "gaussian/covariance.hpp"
#include "kernels/whiten.hpp"
#include "random.hpp"

namespace gmmfast {
namespace {

/// Standard normals by Box and Muller's transform, two features at a time. Each depends only on
/// its row and feature.
void draw_normals(const Random& random, Index first_row, Index n_features, Column<double>* strip) {
  for (Index j = 0; j < n_features; j += 2) {
    Column<double> radii;
    Column<double> angles;
    for (Index i = 0; i < kStripRows<double>; ++i) {
      const auto position = static_cast<std::uint64_t>(2 * ((first_row + i) * n_features + j));
      radii.values()[i] = 1 - random.uniform_after(position);
      angles.values()[i] = random.uniform_after(position + 1);
    }
    for (int v = 0; v < kStripVectors; ++v) {
      const Vec<double> radius = lane_sqrt(-2 * std::numbers::ln2 * lane_log2(radii[v]));
      const Vec<double> angle = 2 * std::numbers::pi * angles[v];
      strip[j][v] = radius * lane_cos(angle);
      if (j + 1 < n_features) strip[j + 1][v] = radius * lane_sin(angle);
    }
  }
}

/// Turns standard normals into the rows of any component.
class Sampler {
 public:
  Sampler(const MixtureShape& shape, std::span<const double> means, std::span<const double> roots,
          std::uint64_t seed)
      : shape_(shape),
        means_(means),
        roots_(roots),
        triangle_(shape.has_matrices() ? triangle_size(shape.n_features) : 0),
        packed_(shape.n_covariances() * triangle_),
        random_(seed) {
    const Index d = shape.n_features;
    for (Index k = 0; k < shape.n_covariances() && triangle_ > 0; ++k)
      pack_triangle(&roots[k * d * d], d, 1, &packed_[k * triangle_]);
  }

  [[nodiscard]] double cycles_per_row() const {
    return static_cast<double>(100 * shape_.n_features + triangle_) / 16;
  }

  /// Writes the draws numbered by `run`, as rows of component k.
  void draw(Index k, RowRange run, double* destination) const {
    const Index d = shape_.n_features;
    thread_local Buffer<Column<double>> buffer;
    Column<double>* normals = buffer.reserve(2 * d);
    Column<double>* rows = normals + d;
    const double* mean = &means_[k * d];
    run.in_pieces(kStripRows<double>, [&](RowRange strip) {
      draw_normals(random_, strip.first, d, normals);
      if (shape_.has_matrices()) {
        with_constant<kPanelWidth>(first_panel_width(d), [&](auto width) {
          whiten<width>(normals, d, &packed_[k % shape_.n_covariances() * triangle_], mean,
                        [=](Index j, int v, Vec<double> x) { rows[j][v] = x; });
        });
      } else {
        for (Index j = 0; j < d; ++j) {
          for (int v = 0; v < kStripVectors; ++v)
            rows[j][v] = normals[j][v] * roots_[variance_index(shape_, k, j)] + mean[j];
        }
      }
      unpack_strip(rows, d, strip.count, destination + (strip.first - run.first) * d);
    });
  }

 private:
  MixtureShape shape_;
  std::span<const double> means_;
  std::span<const double> roots_;
  Index triangle_;
  std::vector<double> packed_;
  Random random_;
};

/// Writes, for each row, the interval that its uniform draw falls into. It is a bisection that
/// takes each step for all rows, so that it has no branch to mispredict and can be vectorised.
void draw_labels(std::span<const double> ends, const Random& random, RowRange rows,
                 std::int64_t* __restrict labels) {
  constexpr Index kPiece = 256;
  const double* __restrict limits = ends.data();
  rows.in_pieces(kPiece, [&](RowRange piece) {
    double values[kPiece];
    std::int64_t* __restrict found = labels + piece.first;
    for (Index i = 0; i < piece.count; ++i) {
      values[i] = random.uniform_after(piece.first + i) * ends.back();
      found[i] = 0;
    }
    for (Index count = std::ssize(ends); count > 1; count -= count / 2) {
      const Index half = count / 2;
      for (Index i = 0; i < piece.count; ++i)
        found[i] += limits[found[i] + half - 1] <= values[i] ? half : 0;
    }
  });
}

}  // namespace

void draw_rows(const MixtureShape& shape, std::span<const double> means,
               std::span<const double> roots, std::span<const std::int64_t> counts,
               std::uint64_t seed, double* destination, const Execution& execution) {
  std::vector<Index> ends(counts.size());
  std::partial_sum(counts.begin(), counts.end(), ends.begin());
  if (ends.back() == 0) return;
  const Sampler sampler(shape, means, roots, seed);
  Supervisor supervisor(execution);
  const Blocks blocks(ends.back(), sampler.cycles_per_row(), kStripRows<double>);
  blocks.for_each(Team(supervisor), [&](RowRange block) {
    for (Index first = block.first; first < block.end();) {
      const Index k = std::ranges::upper_bound(ends, first) - ends.begin();
      const RowRange run{first, std::min(ends[k], block.end()) - first};
      sampler.draw(k, run, destination + first * shape.n_features);
      first = run.end();
    }
  });
}

// Each block draws its labels, then its rows component by component, and deals them out in cache.
void draw_mixed_rows(const MixtureShape& shape, std::span<const double> weights,
                     std::span<const double> means, std::span<const double> roots, Index n_samples,
                     std::uint64_t seed, double* destination, std::int64_t* labels,
                     const Execution& execution) {
  if (n_samples == 0) return;
  const Index d = shape.n_features;
  std::vector<double> ends(weights.size());
  std::partial_sum(weights.begin(), weights.end(), ends.begin());
  const Sampler sampler(shape, means, roots, seed);
  const Random choices = Random(seed).fork(0);
  // A component's last strip in a block is mostly waste.
  const Index least_rows = std::min(4 * kStripRows<double> * shape.n_components, n_samples / 2);
  Supervisor supervisor(execution);
  const Blocks blocks(n_samples, sampler.cycles_per_row() + 10, 1, least_rows);
  blocks.for_each(Team(supervisor), [&](RowRange block) {
    draw_labels(ends, choices, block, labels);
    std::vector<Index> places(shape.n_components);
    for (Index row = block.first; row < block.end(); ++row) ++places[labels[row]];
    Buffer<double> buffer;
    double* grouped = buffer.reserve(block.count * d);
    for (Index k = 0, first = 0; k < shape.n_components; ++k) {
      const Index count = std::exchange(places[k], first);
      sampler.draw(k, {block.first + first, count}, grouped + first * d);
      first += count;
    }
    const auto deal = [&, labels, destination](auto width) {
      Index* __restrict next = places.data();
      for (Index row = block.first, end = block.end(); row < end; ++row)
        std::copy_n(grouped + next[labels[row]]++ * width, Index{width}, destination + row * width);
    };
    // With the width known, a narrow row is one move.
    constexpr int kNarrow = 8;
    if (d <= kNarrow) {
      with_constant<kNarrow>(d, deal);
    } else {
      deal(d);
    }
  });
}

}  // namespace gmmfast
