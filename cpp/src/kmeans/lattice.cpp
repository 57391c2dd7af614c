#include "kmeans/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "blocks.hpp"
#include "kernels/row_distance.hpp"
#include "kernels/tile.hpp"
#include "kmeans/placer.hpp"
#include "kmeans/points.hpp"

namespace gmmfast {
namespace {

/// The largest squared distance of a row of positive weight. Infinite if any is not finite.
double farthest_from(std::span<const double> origin, const Rows& rows, const Team& team) {
  constexpr Index kRows = kStripRows<double>;
  Points<double> point(rows.n_features, 1);
  point.assign(origin);
  double overall = 0;
  std::mutex mutex;
  Blocks(rows.n_samples, static_cast<double>(rows.n_features), kRows)
      .for_each(team, [&](RowRange block) {
        double farthest = 0;
        block.in_pieces(kRows, [&](RowRange strip) {
          Tile<double> tile = point.tile(rows, {strip.first, strip.count});
          Column<double> distances;
          point.measure(tile, 0, [&](Index, int v, Vec<double> found) { distances[v] = found; });
          for (Index i = 0; i < strip.count; ++i) {
            const double distance = distances.values()[i];
            if (rows.weight(strip.first + i) > 0)
              farthest = std::max(farthest, std::isnan(distance) ? HUGE_VAL : distance);
          }
        });
        const std::scoped_lock lock(mutex);
        overall = std::max(overall, farthest);
      });
  return overall;
}

}  // namespace

std::optional<Lattice> Lattice::around(std::vector<double> origin, const Rows& rows,
                                       const Team& team) {
  // Rounding adds up to half the root of this to a length, which must stay below 2^15.
  constexpr Index kMostFeatures = 1'000'000;
  if (rows.n_features > kMostFeatures) return {};
  const bool single = rows.precision == Precision::float32;
  for (double& value : origin) value = single ? static_cast<float>(value) : value;
  const double reach = std::sqrt(farthest_from(origin, rows, team));
  const double longest = single ? 1e30 : 1e100;
  if (!(reach < longest && reach > 1 / longest)) return {};
  return Lattice(std::move(origin), reach);
}

Lattice::Lattice(std::vector<double> origin, double reach)
    : origin_(std::move(origin)),
      origin_as_float_(origin_.begin(), origin_.end()),
      zeros_(round_up(std::ssize(origin_), kLanes<float>),
             round_up(std::ssize(origin_), kLanes<double>)),
      per_step_(kShortLength / reach) {}

bool Lattice::holds(const Rows& rows, Index row) const {
  // A mean of the farthest rows may be a little beyond them, by its rounding.
  constexpr double kLongest = kShortLength + 100;
  return std::sqrt(row_distance(rows, row, origin_.data())) <= kLongest * step();
}

/// Two rows share each load of the origin. Their `squares` and `errors` are still to be summed
/// across the lanes.
template <Lattice::Errors Wanted, class Stored>
GMMFAST_INLINE void Lattice::round_two(const Stored* const* rows, Vec<float>* out, Words* squares,
                                       Vec<float>* errors) const {
  // Copies stay in registers.
  const Index n_vectors = short_vectors_for(std::ssize(origin_));
  const Stored* values[] = {rows[0], rows[1]};
  const Placer place{origin_.data(), origin_as_float_.data(), per_step_};
  const Vec<float> scale =
      broadcast(std::is_same_v<Stored, float> ? static_cast<float>(per_step_) : 1.0F);
  Vec<float> square_sums[2] = {};
  Vec<float> error_sums[2][2] = {};
  place.for_each_word(std::ssize(origin_), [&](const auto& placed) __attribute__((always_inline)) {
    const std::array halves{placed(values[0]), placed(values[1])};
    GMMFAST_UNROLL
    for (int i = 0; i < 2; ++i) {
      const Vec<float> word = to_short_pairs<Words>(halves[i][0], halves[i][1], scale);
      out[i * n_vectors] = word;
      square_sums[i] = add_short_pairs(square_sums[i], word, word);
      GMMFAST_UNROLL
      for (int half = 0; half < (Wanted == Errors::measure ? 2 : 0); ++half) {
        const Vec<float> error = short_rounding_error(halves[i][half], scale);
        error_sums[i][half] = mul_add(error, error, error_sums[i][half]);
      }
    }
    ++out;
  });
  GMMFAST_UNROLL
  for (int i = 0; i < 2; ++i) {
    squares[i] = std::bit_cast<Words>(square_sums[i]);
    errors[i] = error_sums[i][0] + error_sums[i][1];
  }
}

template <Lattice::Errors Wanted>
void Lattice::round(const Rows& rows, RowSelection strip, const LatticePoints& points,
                    Index first) const {
  Words squares[kStripRows<float>];
  Vec<float> errors[kStripRows<float>];
  with_precision(rows.precision, [&]<class T>(T) {
    for (Index done = 0; done < kStripRows<float>; done += kStripRows<T>) {
      RowSelection part = strip.part(done, kStripRows<T>);
      RowView<T> view{static_cast<const T*>(rows.data), rows.row_stride};
      if (rows.column_stride != 1) {
        view = Tile<T>(rows, part, {std::get<std::vector<T>>(zeros_).data()}).view();
        part = {0, part.count};
      }
      for (Index i = 0; i < kStripRows<T>; i += 2) {
        const T* two[] = {view[part[std::min(i, part.count - 1)]],
                          view[part[std::min(i + 1, part.count - 1)]]};
        round_two<Wanted>(two, points[first + done + i], squares + done + i, errors + done + i);
      }
    }
  });
  for (Index i = 0; i < kStripRows<float>; i += kLanes<float>) {
    const Words norms = fold_lanes_of_each<kLanes<float>>(squares + i, std::plus<>{});
    std::memcpy(points.squared_norms() + first + i, &norms, sizeof(norms));
    if constexpr (Wanted == Errors::measure)
      store(points.errors() + first + i, lane_sqrt(sum_lanes_of_each<float>(errors + i)));
  }
}

template void Lattice::round<Lattice::Errors::ignore>(const Rows&, RowSelection,
                                                      const LatticePoints&, Index) const;
template void Lattice::round<Lattice::Errors::measure>(const Rows&, RowSelection,
                                                       const LatticePoints&, Index) const;

}  // namespace gmmfast
