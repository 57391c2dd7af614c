#include "kmeans/product_screen.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "kernels/dot_products.hpp"

namespace gmmfast {
namespace {

/// With more doubts than this in a strip, a finer screen is cheaper than settling them in float64.
constexpr Index kMostToSettle = kStripRows<float> / 4;

/// Fewer do not repay rounding the centres.
constexpr Index kLeastRowsForIntegers = 256;

Index count_unsettled(const Screening<float>& result) {
  Index count = 0;
  for (int v = 0; v < kStripVectors; ++v) count += std::popcount(result.unsettled(v));
  return count;
}

}  // namespace

ProductScreen::ProductScreen(std::span<const double> centres, const Rows& rows, const Team& team)
    : n_features_(rows.n_features),
      n_centres_(std::ssize(centres) / n_features_),
      float_panels_(round_up(n_centres_, kPanelWidth) * n_features_),
      bytes_(rows.n_samples >= kLeastRowsForIntegers && ByteProducts::pay(n_centres_, n_features_)
                 ? std::optional<Bytes>({{n_centres_, n_features_}, {n_centres_, n_features_}})
                 : std::nullopt),
      frame_(centres, rows, n_features_, team, std::bind_front(&ProductScreen::keep_centre, this)) {
  // Bytes with wide sums seldom fail, and a second set of panels would go unused.
  if ((!bytes_ || kNarrowByteSums) && rows.n_samples >= kLeastRowsForIntegers &&
      ShortProducts::pay(n_centres_, n_features_, frame_.longest()))
    shorts_.emplace(float_panels_, n_features_, frame_.longest());
}

float ProductScreen::keep_centre(Index k, Vec<float>* vectors, float squared_norm) {
  const auto* values = reinterpret_cast<const float*>(vectors);
  float* floats = &float_panels_[panel_position(k, 0, n_features_)];
  for (Index j = 0; j < n_features_; ++j) floats[j * kPanelWidth] = -2 * values[j];
  if (!bytes_) return 0;
  bytes_->contenders.keep_centre(k, vectors);
  return std::isfinite(squared_norm) ? bytes_->products.keep_centre(k, vectors) : 0;
}

void ProductScreen::pack(const Rows& rows, RowSelection strip, Column<float>* x) const {
  const Placer place = frame_.placer();
  if (rows.precision == Precision::float32) {
    pack_selection(rows, strip, place.origin_as_float, x);
    return;
  }
  if (rows.column_stride == 1 && n_features_ > kLanes<double>) {
    const double* starts[kStripRows<float>];
    for (Index i = 0; i < kStripRows<float>; ++i) {
      starts[i] = static_cast<const double*>(rows.data) +
                  strip[std::min(i, strip.count - 1)] * rows.row_stride;
    }
    transpose_into(x, n_features_, [&](Index i, Index j, int count) __attribute__((always_inline)) {
      prefetch(starts[std::min(i + kLanes<float>, kStripRows<float> - 1)] + j, 0, kLanes<float>);
      return place(starts[i], j, count);
    });
    return;
  }
  thread_local Buffer<Column<double>> buffer;
  Column<double>* low = buffer.reserve(2 * n_features_);
  Column<double>* high = low + n_features_;
  constexpr Index kHalf = kStripRows<double>;
  pack_selection(rows, strip.part(0, kHalf), place.origin, low);
  pack_selection(rows, strip.part(kHalf, kHalf), place.origin, high);
  const double scale = place.per_unit;
  for (Index j = 0; j < n_features_; ++j) {
    x[j] = {narrow(low[j][0] * scale, low[j][1] * scale),
            narrow(low[j][2] * scale, high[j][0] * scale),
            narrow(high[j][1] * scale, high[j][2] * scale)};
  }
}

ProductScreen::Packed ProductScreen::pack_and_measure(const Rows& rows, RowSelection strip) const {
  thread_local Buffer<Column<float>> buffer;
  const Index padded = round_up(n_features_, ByteProducts::kBytesPerWord);
  Column<float>* x = buffer.reserve(padded);
  pack(rows, strip, x);
  for (Index j = n_features_; j < padded; ++j) x[j] = {};
  Vec<float> squares[kStripVectors] = {};
  for (Index j = 0; j < n_features_; ++j) {
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) squares[v] = mul_add(x[j][v], x[j][v], squares[v]);
  }
  return {x, {squares[0], squares[1], squares[2]}};
}

void ProductScreen::screen(const Rows& rows, RowSelection strip, RowSelection next, Hints hints,
                           Column<float>* scores, Screening<float>& result) const {
  const Packed packed = pack_and_measure(rows, strip);
  std::optional<Column<float>> unlisted;
  if (hints.labels != nullptr) unlisted = list_neighbours(packed, strip, hints, scores, result);
  const std::optional<ShortProducts::Grid> grid =
      screen_listed(packed, {rows, next}, scores, result);
  for (int v = 0; unlisted && v < kStripVectors; ++v) {
    const Vec<float> score = (*unlisted)[v] - result.base[v];
    result.second[v] = score < result.second[v] ? score : result.second[v];
  }
  // Only now is it known which rows are unsettled.
  if (grid) grid->write_bounds(result, scores);
}

void ProductScreen::lower_bounds(const Rows& rows, RowSelection strip,
                                 std::span<const Label> listed, Column<float>* bounds,
                                 Index stride) const {
  const Packed packed = pack_and_measure(rows, strip);
  thread_local Buffer<Column<float>> buffer;
  Column<float>* scores = buffer.reserve(std::ssize(listed));
  Screening<float> result{listed};
  screen_floats(packed, {}, scores, result);
  for (Index i = 0; i < std::ssize(listed); ++i) {
    for (int v = 0; v < kStripVectors; ++v) {
      const Vec<float> bound = result.base[v] + scores[i][v];
      bounds[listed[i] * stride][v] =
          bound > 0 ? lane_min(bound, broadcast(std::numeric_limits<float>::max())) : Vec<float>{};
    }
  }
}

Column<float> ProductScreen::list_neighbours(const Packed& packed, RowSelection strip, Hints hints,
                                             Column<float>* scores,
                                             Screening<float>& result) const {
  // Twice a row's distance would do. The rest gives it a lead over the unlisted centres.
  constexpr float kReach = 2.25F;
  constexpr float kReachLessRounding = 2.2F;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  Label hinted[kStripRows<float> + 1];
  Column<float> hints_by_row;
  Index n_balls = 0;
  Label last = -1;
  for (Index i = 0; i < kStripRows<float>; ++i) {
    const Label label = hints.labels[strip[std::min(i, strip.count - 1)]];
    hints_by_row.values()[i] = static_cast<float>(label);
    hinted[n_balls] = label;
    n_balls += static_cast<Index>(label != std::exchange(last, label));
  }
  result.listed = std::span(hinted, n_balls);
  screen_floats(packed, {}, scores, result);

  Neighbourhoods::Ball balls[kStripRows<float>];
  Column<float> distances{};  // From each row to its hint, squared; at least.
  Column<float> radii{};      // The largest of those with the same hint.
  for (Index b = 0; b < n_balls; ++b) {
    const Vec<float> label = broadcast(static_cast<float>(hinted[b]));
    // The margin is for the leader, and this centre may be longer.
    const float length = frame_.lengths()[hinted[b]];
    const float allowance = 4 * frame_.rounding() * length * length;
    Vec<float> largest{};
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      const Vec<float> sum = scores[b][v] + allowance + (result.base[v] + 2 * result.margin[v]);
      const Vec<float> distance = sum >= 0 ? sum : broadcast(kInfinity);
      distances[v] = hints_by_row[v] == label ? distance : distances[v];
      largest = hints_by_row[v] == label ? lane_max(largest, distance) : largest;
    }
    const float radius = max_of_lanes(largest);
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v)
      radii[v] = hints_by_row[v] == label ? broadcast(radius) : radii[v];
    balls[b] = {hinted[b], kReach * kReach * radius};
  }

  thread_local Buffer<Label> buffer;
  Label* listed = buffer.reserve(n_centres_ + kLanes<float>);
  result.listed =
      std::span(listed, hints.neighbourhoods->list_within(std::span(balls, n_balls), listed));
  ++hints.work->n_strips;
  hints.work->n_listed += n_balls + std::ssize(result.listed);

  Column<float> unlisted;
  for (int v = 0; v < kStripVectors; ++v) {
    const Vec<float> distance = lane_sqrt(radii[v]) * kReachLessRounding - lane_sqrt(distances[v]);
    unlisted[v] = distance * distance;
  }
  return unlisted;
}

std::optional<ShortProducts::Grid> ProductScreen::screen_listed(const Packed& packed,
                                                                UpcomingRows next,
                                                                Column<float>* scores,
                                                                Screening<float>& result) const {
  if (bytes_ && byte_credit_.lasts() && ByteProducts::pay(std::ssize(result.listed), n_features_) &&
      byte_credit_.record(screen_bytes(*bytes_, packed, std::exchange(next, {}), scores, result)))
    return {};
  if (shorts_ && short_credit_.lasts() &&
      std::ssize(result.listed) >= ShortProducts::kLeastCentres) {
    const Vec<float> longest = broadcast(frame_.longest());
    frame_.set_bounds(packed.squared_norms, {longest, longest, longest}, {}, result);
    const ShortProducts::Grid grid = shorts_->rank(
        packed.x, packed.squared_norms, frame_.constants(), std::exchange(next, {}), result);
    if (short_credit_.record(count_unsettled(result) <= kMostToSettle)) return grid;
  }
  screen_floats(packed, next, scores, result);
  return {};
}

void ProductScreen::screen_floats(const Packed& packed, UpcomingRows next, Column<float>* scores,
                                  Screening<float>& result) const {
  Ranking<float> ranking(scores);
  dot_products(
      packed.x, n_features_, float_panels_.data(), frame_.constants(), result.listed, next,
      [](Vec<float> sum, Vec<float> a, Vec<float> b) { return mul_add(a, b, sum); },
      [&](Index i, Label k, int v, Vec<float> score)
          __attribute__((always_inline)) { ranking.offer(i, k, v, score); });
  ranking.write(result);
  frame_.set_bounds(packed.squared_norms, frame_.lengths_of(result.leader), {}, result);
}

bool ProductScreen::screen_bytes(const Bytes& bytes, const Packed& packed, UpcomingRows next,
                                 Column<float>* scores, Screening<float>& result) const {
  const auto& [x, squared_norms] = packed;
  const auto grid = bytes.products.rank(x, squared_norms, frame_, next, scores, result);
  if (count_unsettled(result) == 0) return true;
  const auto pairs = Contenders::list(grid, scores, result);
  const Index n_rivals = std::ssize(pairs) - kStripRows<float>;
  // A rival costs as much as bytes save on about this many centres.
  constexpr Index kCentresPerRival = 12;
  if (n_rivals * kCentresPerRival > std::ssize(result.listed) * kStripRows<float>) return false;
  if (n_rivals > kMostToSettle)
    bytes.contenders.rescore(pairs, x, squared_norms, frame_, scores, result);
  return true;
}

}  // namespace gmmfast
