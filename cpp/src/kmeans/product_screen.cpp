#include "kmeans/product_screen.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "kernels/dot_products.hpp"

namespace gmmfast {
namespace {

constexpr int kBytesPerWord = 4;
constexpr float kLargestByte = 127;
constexpr int kByteOffset = 128;
/// How far rounding to bytes typically moves a vector, as a share of its length. Any value gives
/// valid bounds; this one gives tight ones.
constexpr float kTypicalByteError = 0.007F;

/// Centres and features.
constexpr Index kLeastForBytes = 32;

bool bytes_pay(const Rows& rows, Index n_centres) {
  constexpr Index kMostFeatures = 60'000;  // More could overflow the 32-bit sums.
  return has_byte_products() && rows.n_samples >= 256 &&
         std::min(n_centres, rows.n_features) >= kLeastForBytes &&
         n_centres * rows.n_features >= 16'000 && rows.n_features <= kMostFeatures;
}

}  // namespace

ProductScreen::ProductScreen(std::span<const double> centres, const Rows& rows, const Team& team)
    : n_features_(rows.n_features),
      n_centres_(std::ssize(centres) / n_features_),
      n_words_(bytes_pay(rows, n_centres_) ? ceil_div(n_features_, kBytesPerWord) : 0),
      float_panels_(round_up(n_centres_, kPanelWidth) * n_features_),
      byte_panels_(round_up(n_centres_, kPanelWidth) * n_words_),
      byte_starts_(n_centres_),
      byte_scales_(n_centres_),
      frame_(centres, rows, n_features_, team, std::bind_front(&ProductScreen::keep_centre, this)) {
  // Where bytes apply they seldom fail, and a second set of panels would go unused.
  if (n_words_ == 0 && ShortProducts::pay(rows, n_centres_, frame_.longest()))
    shorts_.emplace(float_panels_, n_features_, frame_.longest());
}

float ProductScreen::keep_centre(Index k, Vec<float>* vectors, float squared_norm) {
  const auto* values = reinterpret_cast<const float*>(vectors);
  float* floats = &float_panels_[panel_position(k, 0, n_features_)];
  for (Index j = 0; j < n_features_; ++j) floats[j * kPanelWidth] = -2 * values[j];
  if (n_words_ == 0 || !std::isfinite(squared_norm)) return 0;

  const Index n_vectors = ceil_div(n_features_, kLanes<float>);
  Vec<float> magnitudes{};
  for (Index i = 0; i < n_vectors; ++i) magnitudes = lane_max(magnitudes, lane_abs(vectors[i]));
  const float step =
      std::max(max_of_lanes(magnitudes) / kLargestByte, std::numeric_limits<float>::min());
  Vec<float> errors{};
  Vec<float> totals{};
  for (Index i = 0; i < n_vectors; ++i) {
    const Vec<float> rounded = lane_round(vectors[i] * (1 / step));
    const Vec<float> error = mul_subtract_from(rounded, broadcast(step), vectors[i]);
    errors = mul_add(error, error, errors);
    totals += vectors[i] = rounded;
  }
  for (Index word = 0; word < n_words_; ++word) {
    std::int8_t bytes[kBytesPerWord];
    std::copy_n(values + word * kBytesPerWord, kBytesPerWord, bytes);
    std::memcpy(&byte_panels_[panel_position(k, word, n_words_)], bytes, sizeof(bytes));
  }
  byte_starts_[k] =
      std::bit_cast<float>(-kByteOffset * static_cast<std::int32_t>(sum_lanes(totals)));
  byte_scales_[k] = -2 * step;
  return std::sqrt(sum_lanes(errors)) * ProductFrame::kSafety / kTypicalByteError;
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
  Column<float>* x = buffer.reserve(n_features_);
  pack(rows, strip, x);
  Vec<float> squares[kStripVectors] = {};
  Vec<float> magnitudes[kStripVectors] = {};
  for (Index j = 0; j < n_features_; ++j) {
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      squares[v] = mul_add(x[j][v], x[j][v], squares[v]);
      magnitudes[v] = lane_max(magnitudes[v], lane_abs(x[j][v]));
    }
  }
  return {x, {squares[0], squares[1], squares[2]}, {magnitudes[0], magnitudes[1], magnitudes[2]}};
}

void ProductScreen::screen(const Rows& rows, RowSelection strip, RowSelection next, Hints hints,
                           Column<float>* scores, Screening<float>& result) const {
  const Packed packed = pack_and_measure(rows, strip);
  std::optional<Column<float>> unlisted;
  if (hints.labels != nullptr) unlisted = list_neighbours(packed, strip, hints, scores, result);
  const std::optional<GridRanking> grid = screen_listed(packed, {rows, next}, scores, result);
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

std::optional<GridRanking> ProductScreen::screen_listed(const Packed& packed, UpcomingRows next,
                                                        Column<float>* scores,
                                                        Screening<float>& result) const {
  if (n_words_ > 0 && byte_credit_.lasts() && std::ssize(result.listed) >= kLeastForBytes) {
    screen_bytes(packed, std::exchange(next, {}), scores, result);
    if (byte_credit_.record(!leaves_too_many(scores, result))) return {};
  }
  if (shorts_ && short_credit_.lasts() &&
      std::ssize(result.listed) >= ShortProducts::kLeastCentres) {
    const Vec<float> longest = broadcast(frame_.longest());
    frame_.set_bounds(packed.squared_norms, {longest, longest, longest}, {}, result);
    const GridRanking grid = shorts_->rank(packed.x, packed.squared_norms, frame_.constants(),
                                           std::exchange(next, {}), result);
    Index n_unsettled = 0;
    for (int v = 0; v < kStripVectors; ++v) n_unsettled += std::popcount(result.unsettled(v));
    if (short_credit_.record(4 * n_unsettled <= kStripRows<float>)) return grid;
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

void ProductScreen::screen_bytes(const Packed& packed, UpcomingRows next, Column<float>* scores,
                                 Screening<float>& result) const {
  const auto& [x, squared_norms, largest] = packed;
  constexpr float kShifter = kIntegerShifter + kByteOffset;
  thread_local Buffer<Column<float>> buffer;
  Column<float>* words = buffer.reserve(n_words_);
  Column<float> steps;
  Column<float> errors;
  for (int v = 0; v < kStripVectors; ++v) {
    const Vec<float> step =
        lane_max(largest[v] / kLargestByte, broadcast(std::numeric_limits<float>::min()));
    const Vec<float> per_step = 1.0F / step;
    Vec<float> squared_errors[kBytesPerWord] = {};
    for (Index word = 0; word < n_words_; ++word) {
      Words bytes{};
      GMMFAST_UNROLL
      for (int byte = 0; byte < kBytesPerWord; ++byte) {
        // Past the last feature the centres' bytes are zero, so any value will do.
        const Vec<float> value = x[std::min(word * kBytesPerWord + byte, n_features_ - 1)][v];
        const Vec<float> shifted = mul_add(value, per_step, broadcast(kShifter));
        const Vec<float> error = mul_subtract_from(shifted - kShifter, step, value);
        squared_errors[byte] = mul_add(error, error, squared_errors[byte]);
        bytes |= (std::bit_cast<Words>(shifted) & 0xFFU) << (8 * byte);
      }
      words[word][v] = std::bit_cast<Vec<float>>(bytes);
    }
    const Vec<float> error =
        lane_sqrt(squared_errors[0] + squared_errors[1] + squared_errors[2] + squared_errors[3]);
    errors[v] = ProductFrame::errors_of_rounding(error, squared_norms[v], kTypicalByteError);
    steps[v] = step;
  }

  Ranking<float> ranking(scores);
  const float* scales = byte_scales_.data();
  const float* constants = frame_.constants();
  const float* lengths = frame_.lengths();
  dot_products(
      words, n_words_, byte_panels_.data(), byte_starts_.data(), result.listed, next,
      [](Vec<float> sum, Vec<float> a, Vec<float> b) { return add_byte_products(sum, a, b); },
      [&](Index i, Label k, int v, Vec<float> sum) __attribute__((always_inline)) {
        const Vec<float> score =
            mul_add(from_integer_sums(sum) * scales[k], steps[v], broadcast(constants[k]));
        ranking.offer(i, k, v, mul_subtract_from(errors[v], broadcast(lengths[k]), score));
      });
  ranking.write(result);
  frame_.set_bounds(squared_norms, frame_.lengths_of(result.leader), errors, result);
}

// Settling a candidate in float64 costs as much as screening about ten centres in float32. The
// strip's first vector is sample enough.
bool ProductScreen::leaves_too_many(const Column<float>* scores,
                                    const Screening<float>& result) const {
  constexpr Index kCentresPerCandidate = 12;
  const Vec<float> limit = result.best[0] + result.margin[0];
  Index n_rivals = -kLanes<float>;
  for (Index i = 0; i < std::ssize(result.listed); ++i)
    n_rivals += std::popcount(lanes_not_above(scores[i][0], limit));
  return n_rivals * kCentresPerCandidate > std::ssize(result.listed) * kLanes<float>;
}

}  // namespace gmmfast
