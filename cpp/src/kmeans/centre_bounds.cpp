#include "kmeans/centre_bounds.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <utility>

#include "blocks.hpp"
#include "kernels/lane_lists.hpp"
#include "kernels/row_distance.hpp"
#include "kmeans/allowance.hpp"
#include "kmeans/byte_products.hpp"
#include "kmeans/row_screen.hpp"

namespace gmmfast {
namespace {

constexpr int kWidth = kLanes<float>;
constexpr Index kRows = kStripRows<float>;
constexpr Index kCentresPerVector = Index{2} * kWidth;
constexpr unsigned kHalfBits = 16;
constexpr std::uint32_t kLowHalf = 0xFFFF;
/// Beyond every distance and drift. The sum of two still fits half a word.
constexpr std::int32_t kFar = 0x7FFF;

Index vectors_for(Index n_centres) { return ceil_div(n_centres, kCentresPerVector); }

Index rows_with_bounds(const Rows& rows, Index n_centres) {
  return rows_within_allowance(rows, vectors_for(n_centres) * Index{sizeof(Words)});
}

template <class V>
GMMFAST_INLINE V load_lanes(const std::int32_t* values) {
  V lanes;
  std::memcpy(&lanes, values, sizeof(lanes));
  return lanes;
}

GMMFAST_INLINE IntVec<float> distances_from(Words squared) {
  return std::bit_cast<IntVec<float>>(to_integer_sums(lane_sqrt(quarters_of(squared))));
}

/// With more rivals than this, measuring all centres at once is cheaper. A rival costs twice as
/// much for each feature, and as much as 150 features to list and to record.
Index most_rivals(Index n_centres, Index n_features) {
  return vectors_for(n_centres) * kCentresPerVector * n_features / (2 * (n_features + 150));
}

}  // namespace

/// The work on a strip of rows.
struct CentreBounds::Strip {
  RowSelection rows;
  const LatticePoints& points;
  LatticePair* pairs;  ///< The rivals to measure. It has room for all.
  Index n_pairs = 0;
  Index crowded[kRows];  ///< The rows with too many rivals.
  Index n_crowded = 0;
  /// A centre whose bound exceeds another's distance by more than this is truly the farther.
  Distance margins[kRows];
};

bool CentreBounds::may_pay(const Rows& rows, Index n_centres) {
  constexpr Index kLeastCentres = 64;
  constexpr Index kLeastFeatures = 192;
  constexpr Index kLeastProducts = 20'000;
  // RowScreen is quicker on its best shapes, unless the rows have much structure.
  if (rows.n_features >= 512 && RowScreen::pays(rows, n_centres)) return false;
  // VNNI measures all centres in about the time that it takes to choose among them.
  return !has_wide_byte_sums() && n_centres >= kLeastCentres && n_centres <= kPairRow / 2 &&
         rows.n_features >= kLeastFeatures && n_centres * rows.n_features >= kLeastProducts &&
         5 * rows_with_bounds(rows, n_centres) >= rows.n_samples;
}

std::unique_ptr<CentreBounds> CentreBounds::make(const Dataset& rows,
                                                 std::span<const double> centres,
                                                 double typical_distance, const Team& team) {
  const Index d = rows.n_features;
  const Index n_centres = std::ssize(centres) / d;
  std::vector<double> mean(d);
  for (Index k = 0; k < n_centres; ++k) {
    for (Index j = 0; j < d; ++j) mean[j] += centres[k * d + j] / static_cast<double>(n_centres);
  }
  Rows unweighted = rows;
  unweighted.weights = nullptr;  // Every row gets a label.
  std::optional<Lattice> lattice = Lattice::around(std::move(mean), unweighted, team);
  // Margins come to about the root of the number of features, in steps.
  constexpr double kMarginsPerDistance = 100;
  if (!lattice || !(kMarginsPerDistance * std::sqrt(d) * lattice->step() < typical_distance))
    return nullptr;
  return std::make_unique<CentreBounds>(rows, n_centres, *std::move(lattice), team);
}

CentreBounds::CentreBounds(const Dataset& rows, Index n_centres, Lattice lattice, const Team& team)
    : rows_(&rows),
      team_(team),
      n_centres_(n_centres),
      n_vectors_(vectors_for(n_centres)),
      n_rows_(rows_with_bounds(rows, n_centres)),
      most_rivals_(most_rivals(n_centres, rows.n_features)),
      lattice_(std::move(lattice)),
      drift_(n_vectors_ * kCentresPerVector),
      key_offsets_(n_vectors_ * kCentresPerVector, kFar << kHalfBits | kLowHalf) {
  bounds_.reserve(n_rows_ * n_vectors_);
  team_.for_each(n_rows_, static_cast<double>(8 * n_vectors_),
                 [&](Index row) { std::fill_n(bounds_of(row), n_vectors_, Words{}); });
}

/// The first pass measures every centre. If nearly every row needs that again in the second, the
/// rows have too little structure for bounds, and bytes measure all centres faster.
bool CentreBounds::lose_to_bytes() const {
  constexpr Index kMostFeatures = 512;  // Longer such rows leave bytes too many contenders.
  constexpr double kNearlyAll = 0.97;
  return n_passes_ == 2 && rows_->n_features <= kMostFeatures &&
         ByteProducts::pay(n_centres_, rows_->n_features) &&
         static_cast<double>(n_crowded_) > kNearlyAll * static_cast<double>(n_rows_);
}

bool CentreBounds::move_to(std::span<const double> centres) {
  if (lose_to_bytes()) return false;
  ++n_passes_;
  n_crowded_ = 0;

  const Index d = rows_->n_features;
  const Rows view = Rows::contiguous(centres.data(), n_centres_, d);
  const LatticePoints before = std::exchange(points_, {});
  const Index n_places = n_vectors_ * kCentresPerVector;
  points_.reserve(n_places, d);
  std::atomic<bool> all_held = true;
  team_.for_each(strips_for<float>(n_places), static_cast<double>(kRows * d), [&](Index strip) {
    const RowSelection part = RowSelection{0, n_centres_}.part(strip * kRows, kRows);
    lattice_.round<Lattice::Errors::measure>(view, part, points_, strip * kRows);
    for (Index i = 0; i < part.count; ++i) {
      if (!lattice_.holds(view, part[i])) all_held = false;
    }
  });
  if (!all_held) return false;
  panels_.assign(points_, 2 * n_vectors_);
  largest_error_ = *std::max_element(points_.errors(), points_.errors() + n_centres_);

  Distance largest = 0;
  for (Index first = 0; first < n_centres_ && !centres_.empty(); first += kWidth) {
    LatticePair pairs[kWidth];
    for (int i = 0; i < kWidth; ++i)
      pairs[i] = static_cast<LatticePair>(first + i) * (kPairRow + 1);
    const Words shifts = distances_of_pairs(before, points_, pairs);
    for (int i = 0; i < std::min<Index>(kWidth, n_centres_ - first); ++i) {
      const auto shift = static_cast<Distance>(std::ceil(std::sqrt(shifts[i]) / 2));
      drift_[first + i] += shift;
      largest = std::max(largest, shift);
    }
  }
  constexpr Distance kPassesAhead = 6;
  horizon_ = kPassesAhead * largest;
  if (std::ranges::max(drift_) >= kFar) return false;  // Farther than across all the rows.
  for (Label k = 0; k < n_centres_; ++k) key_offsets_[k] = k - (drift_[k] << kHalfBits);
  centres_ = centres;
  return true;
}

void CentreBounds::find(RowSelection selection, const Label* last_labels, Label* labels,
                        double* leads) const {
  thread_local LatticePoints points;
  thread_local Buffer<LatticePair> pairs;
  points.reserve(kRows, rows_->n_features);
  pairs.reserve((kRows + 1) * n_vectors_ * kCentresPerVector);
  Index n_crowded = 0;
  for (Index done = 0; done < selection.count; done += kRows) {
    Strip strip{selection.part(done, kRows), points, pairs.data()};
    const RowSelection next = selection.after(done, kRows);
    lattice_.round<Lattice::Errors::measure>(*rows_, strip.rows, points);
    list_rivals(strip, last_labels);
    n_crowded += strip.n_crowded;
    for (Index i = 0; i < next.count; ++i)
      prefetch<kSecondLevel>(bounds_.data(), next[i] * n_vectors_, n_vectors_);
    const Index n_blocks = ceil_div(strip.n_crowded, kLatticeRows) * n_vectors_;
    PacedRows ahead(*rows_, next, n_blocks + ceil_div(strip.n_pairs, kWidth));
    measure_pairs(strip, ahead);
    measure_all(strip, ahead);
    choose(strip, labels + done, leads + done);
  }
  n_crowded_ += n_crowded;
}

GMMFAST_INLINE void CentreBounds::set_bound(Words* bounds, Index k, Distance distance) const {
  const auto place = static_cast<std::size_t>(k);
  const std::size_t half =
      place / kCentresPerVector * kCentresPerVector + place % kWidth * 2 + place / kWidth % 2;
  const auto stored = static_cast<std::uint16_t>(distance + drift_[k]);
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(reinterpret_cast<char*>(bounds) + half * sizeof(stored), &stored, sizeof(stored));
}

/// Calls visit(first centre, keys) for each panel. Places beyond the last centre are at kFar.
template <class Visit>
GMMFAST_INLINE void CentreBounds::for_each_key(const Words* bounds, const Visit& visit) const {
  const std::int32_t* offsets = key_offsets_.data();
  const Words* end = bounds + n_vectors_;
  for (Label k = 0; bounds != end; ++bounds, k += kCentresPerVector) {
    const Words both = *bounds;
    visit(k, std::bit_cast<Keys>((both << kHalfBits) + load_lanes<Words>(offsets + k)));
    visit(k + kWidth,
          std::bit_cast<Keys>((both & ~kLowHalf) + load_lanes<Words>(offsets + k + kWidth)));
  }
}

/// Lists `first` plus each centre whose bound is at most `limit`, in order, and returns how many.
GMMFAST_INLINE Index CentreBounds::list_within(const Words* bounds, Distance limit,
                                               LatticePair first, LatticePair* listed) const {
  const std::int32_t end = std::min(limit + 1, kFar) << kHalfBits;
  Index count = 0;
  for_each_key(bounds, [&](Label k, Keys keys) __attribute__((always_inline)) {
    count += list_lanes<float>(lanes_where(keys < end), first + k, listed + count);
  });
  return count;
}

/// Measures each row against its last centre, and lists the others that might be as near.
void CentreBounds::list_rivals(Strip& strip, const Label* last_labels) const {
  LatticePair own[kRows];
  for (int i = 0; i < kRows; ++i) {
    own[i] = i * kPairRow + last_labels[strip.rows[std::min<Index>(i, strip.rows.count - 1)]];
    // Rounding may have moved each of the two distances by a row's and a centre's error, which are
    // in single steps. The rest is for rounding down, here and in the distance.
    constexpr Distance kSlack = 3;
    strip.margins[i] = static_cast<Distance>(strip.points.errors()[i] + largest_error_) + kSlack;
  }
  for (Index i = 0; i < strip.rows.count; ++i)
    set_bound(bounds_of(strip.rows[i]), point_of(own[i]), kFar);  // It is not its own rival.
  Keys distances[kStripVectors];
  for (Index v = 0; v < kStripVectors; ++v)
    distances[v] = distances_from(distances_of_pairs(strip.points, points_, own + v * kWidth));

  for (int i = 0; i < strip.rows.count; ++i) {
    Words* bounds = bounds_of(strip.rows[i]);
    const Distance distance = distances[i / kWidth][i % kWidth];
    // A bound only just above the distance would leave the row no lead, and it would be read again
    // in every pass. Renewing those is worth a few more rivals.
    constexpr Distance kDistancesPerHorizon = 32;
    const Distance limit =
        distance + strip.margins[i] + std::min(horizon_, distance / kDistancesPerHorizon);
    const Index n_rivals = list_within(bounds, limit, i * kPairRow, strip.pairs + strip.n_pairs);
    set_bound(bounds, point_of(own[i]), distance);
    const bool crowded = n_rivals > most_rivals_;
    strip.crowded[strip.n_crowded] = i;
    strip.n_crowded += static_cast<Index>(crowded);
    strip.n_pairs += crowded ? 0 : n_rivals;
  }
  // The kernels take whole groups, and measuring twice does no harm.
  std::fill_n(strip.pairs + strip.n_pairs, kWidth, own[0]);
  for (Index i = strip.n_crowded; i % kLatticeRows != 0; ++i) strip.crowded[i] = strip.crowded[0];
}

void CentreBounds::measure_pairs(const Strip& strip, PacedRows& ahead) const {
  Words* bounds[kRows];
  for (Index i = 0; i < strip.rows.count; ++i) bounds[i] = bounds_of(strip.rows[i]);
  for (Index done = 0; done < strip.n_pairs; done += kWidth) {
    const LatticePair* pairs = strip.pairs + done;
    ahead.step();
    const Keys distances = distances_from(distances_of_pairs(strip.points, points_, pairs));
    GMMFAST_UNROLL
    for (int i = 0; i < kWidth; ++i)
      set_bound(bounds[row_of(pairs[i])], point_of(pairs[i]), distances[i]);
  }
}

void CentreBounds::measure_all(const Strip& strip, PacedRows& ahead) const {
  for (Index vector = 0; vector < n_vectors_ && strip.n_crowded > 0; ++vector) {
    const Index first = vector * kCentresPerVector;
    const auto stored = [&](Words squared, Index k) __attribute__((always_inline)) {
      const Keys is_centre = load_lanes<Keys>(&key_offsets_[k]) < kFar << kHalfBits;
      return std::bit_cast<Words>((distances_from(squared) + load_lanes<Keys>(&drift_[k])) &
                                  is_centre);
    };
    for (Index done = 0; done < strip.n_crowded; done += kLatticeRows) {
      ahead.step();
      distances_to_panels<2>(
          strip.points, strip.crowded + done, panels_, 2 * vector, [] {},
          [&](Index i, const Words* squared) __attribute__((always_inline)) {
            bounds_of(strip.rows[i])[vector] =
                stored(squared[0], first) | stored(squared[1], first + kWidth) << kHalfBits;
          });
    }
  }
}

/// By now, every bound that could be the least is a distance.
void CentreBounds::choose(const Strip& strip, Label* labels, double* leads) const {
  const auto lower = [](Keys a, Keys b) __attribute__((always_inline)) { return a < b ? a : b; };
  const double unit = 2 * lattice_.step();
  for (Index first = 0; first < strip.rows.count; first += kWidth) {
    const RowSelection rows = strip.rows.part(first, kWidth);
    Keys bests[kWidth];
    Keys seconds[kWidth];
    for (Index i = 0; i < kWidth; ++i) {
      Keys best = Keys{} + std::numeric_limits<std::int32_t>::max();
      Keys second = best;
      for_each_key(bounds_of(rows[std::min(i, rows.count - 1)]),
                   [&](Label, Keys keys) __attribute__((always_inline)) {
                     second = lower(second, best < keys ? keys : best);
                     best = lower(best, keys);
                   });
      bests[i] = best;
      seconds[i] = second;
    }
    const Keys best = fold_lanes_of_each<kWidth>(bests, lower);
    for (int i = 0; i < kWidth; ++i) seconds[i] = bests[i] == best[i] ? seconds[i] : bests[i];
    const Keys limits = (best >> kHalfBits) + load_lanes<Keys>(strip.margins + first);
    const Keys gaps = (fold_lanes_of_each<kWidth>(seconds, lower) >> kHalfBits) - limits;
    for (int i = 0; i < rows.count; ++i) {
      labels[first + i] = gaps[i] > 0 ? static_cast<Label>(best[i] & kLowHalf)
                                      : settle(strip, first + i, limits[i]);
      leads[first + i] = std::max(gaps[i], 0) * unit;
    }
  }
}

Label CentreBounds::settle(const Strip& strip, Index i, Distance limit) const {
  const Index row = strip.rows[i];
  Label leader = 0;
  double least = HUGE_VAL;
  for (const Label k : std::span(strip.pairs, list_within(bounds_of(row), limit, 0, strip.pairs))) {
    const double distance = row_distance(*rows_, row, &centres_[k * rows_->n_features]);
    leader = distance < least ? k : leader;
    least = std::min(least, distance);
  }
  return leader;
}

}  // namespace gmmfast
