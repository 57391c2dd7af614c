#include "kmeans/byte_products.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace gmmfast {
namespace {

constexpr float kLargestByte = 127;
constexpr std::uint32_t kByteOffset = 128;
constexpr float kLeastNormal = std::numeric_limits<float>::min();

/// The product of two vectors this long fits a narrow sum.
constexpr float kNarrowLength = 181;
/// Longer runs need coarser steps, and each run must be added to the others.
constexpr Index kMostNarrowWords = 40;

/// How far rounding typically moves a vector, as a share of its length. Any value gives valid
/// bounds; this one gives tight ones.
float typical_error(Index run_words) {
  constexpr float kByLargestByte = 0.007F;
  if (!kNarrowByteSums) return kByLargestByte;
  // A narrow sum has two features of each word, and each is off by a twelfth of a squared step.
  const float by_narrow_sums = 1.07F * std::sqrt(static_cast<float>(run_words) / 6) / kNarrowLength;
  return std::max(kByLargestByte, by_narrow_sums);
}

}  // namespace

bool ByteProducts::pay(Index n_centres, Index n_features) {
  constexpr Index kMostFeatures = 60'000;  // More could overflow the 32-bit totals.
  if (!has_integer_products() || n_features > kMostFeatures) return false;
  // Narrow sums leave each row a few contenders, which cost as much as bytes save on 64 centres.
  if (kNarrowByteSums) return n_features > 32 && (n_centres - 64) * (n_features - 32) >= 5'500;
  return std::min(n_centres, n_features) >= 32 && n_centres * n_features >= 16'000;
}

ByteProducts::ByteProducts(Index n_centres, Index n_features)
    : n_features_(n_features),
      n_places_(round_up(n_centres, kPanelWidth)),
      n_words_(ceil_div(n_features, kBytesPerWord)),
      n_runs_(kNarrowByteSums ? ceil_div(n_words_, kMostNarrowWords) : 1),
      run_words_(ceil_div(n_words_, n_runs_)),
      typical_error_(typical_error(run_words_)),
      panels_(n_places_ * n_words_),
      scales_(n_centres) {}

Index ByteProducts::words_in_run(Index run) const {
  return std::min(run_words_, n_words_ - run * run_words_);
}

/// The finest step at which nothing overflows. read(j) is feature j, or zero after the last.
template <bool Signed, class Read>
GMMFAST_INLINE Vec<float> ByteProducts::least_step(const Read& read) const {
  // Two signed bytes that together fit one can be multiplied by any two unsigned bytes.
  constexpr bool kFitInPairs = Signed && kNarrowByteSums;
  Vec<float> largest[2] = {};
  Vec<float> longest{};
  for (Index run = 0, j = 0; run < n_runs_; ++run) {
    Vec<float> squares[2][2] = {};
    for (const Index end = j + words_in_run(run) * kBytesPerWord; j < end;) {
      GMMFAST_UNROLL
      for (int half = 0; half < 2; ++half, j += 2) {
        const Vec<float> a = lane_abs(read(j));
        const Vec<float> b = lane_abs(read(j + 1));
        squares[half][0] = mul_add(a, a, squares[half][0]);
        squares[half][1] = mul_add(b, b, squares[half][1]);
        largest[half] = lane_max(largest[half], kFitInPairs ? a + b : lane_max(a, b));
      }
    }
    for (const auto& half : squares) longest = lane_max(longest, half[0] + half[1]);
  }
  const Vec<float> step =
      lane_max(lane_max(largest[0], largest[1]) / kLargestByte, broadcast(kLeastNormal));
  if (!kNarrowByteSums) return step;
  // Rounding may add half a step to each term of a narrow sum, and their squares may underflow.
  const auto n_terms = static_cast<float>(2 * run_words_);
  const float room = kNarrowLength / ProductFrame::kSafety - std::sqrt(n_terms) / 2;
  return lane_max(step, lane_sqrt(longest + n_terms * kLeastNormal) / room);
}

float ByteProducts::keep_centre(Index k, Vec<float>* vectors) {
  const auto* values = reinterpret_cast<const float*>(vectors);
  const float step = least_step<false>([=](Index j) { return broadcast(values[j]); })[0];
  Vec<float> errors{};
  for (Index i = 0; i < ceil_div(n_features_, kLanes<float>); ++i) {
    const Vec<float> rounded = lane_round(vectors[i] * (1 / step));
    const Vec<float> error = mul_subtract_from(rounded, broadcast(step), vectors[i]);
    errors = mul_add(error, error, errors);
    vectors[i] = rounded + static_cast<float>(kByteOffset);
  }
  for (Index run = 0; run < n_runs_; ++run) {
    const Index count = words_in_run(run);
    float* words = &panels_[run * run_words_ * n_places_ + panel_position(k, 0, count)];
    for (Index word = 0; word < count; ++word, values += kBytesPerWord) {
      std::uint8_t bytes[kBytesPerWord];
      std::copy_n(values, kBytesPerWord, bytes);
      std::memcpy(words + word * kPanelWidth, bytes, sizeof(bytes));
    }
  }
  scales_[k] = -2 * step;
  return std::sqrt(sum_lanes(errors)) * ProductFrame::kSafety / typical_error_;
}

ByteProducts::Rounded ByteProducts::round(const Column<float>* x) const {
  thread_local Buffer<Column<float>> buffer;
  Column<float>* words = buffer.reserve(n_words_ + n_runs_);
  Rounded rounded{words, words + n_words_};
  const auto offsets = std::bit_cast<Vec<float>>(Words{} + kByteOffset * 0x01010101U);
  for (int v = 0; v < kStripVectors; ++v) {
    const Vec<float> step = least_step<true>([=](Index j) { return x[j][v]; });
    const Vec<float> per_step = 1.0F / step;
    Vec<float> squared_errors[kBytesPerWord] = {};
    for (Index run = 0, word = 0; run < n_runs_; ++run) {
      Vec<float> surplus{};
      for (const Index end = word + words_in_run(run); word < end; ++word) {
        Words bytes{};
        GMMFAST_UNROLL
        for (int byte = 0; byte < kBytesPerWord; ++byte) {
          const Vec<float> value = x[word * kBytesPerWord + byte][v];
          const Vec<float> shifted = mul_add(value, per_step, broadcast(kIntegerShifter));
          const Vec<float> error = mul_subtract_from(shifted - kIntegerShifter, step, value);
          squared_errors[byte] = mul_add(error, error, squared_errors[byte]);
          bytes |= (std::bit_cast<Words>(shifted) & 0xFFU) << (8 * byte);
        }
        words[word][v] = std::bit_cast<Vec<float>>(bytes);
        surplus = add_byte_products(surplus, offsets, words[word][v]);
      }
      rounded.starts[run][v] = negated_byte_sums(surplus);
    }
    rounded.steps[v] = step;
    rounded.moved[v] =
        lane_sqrt(squared_errors[0] + squared_errors[1] + squared_errors[2] + squared_errors[3]);
  }
  return rounded;
}

ByteProducts::Grid ByteProducts::rank(const Column<float>* x, const Column<float>& squared_norms,
                                      const ProductFrame& frame, UpcomingRows next,
                                      Column<float>* scores, Screening<float>& result) const {
  const Rounded rows = round(x);
  Column<float> errors;
  for (int v = 0; v < kStripVectors; ++v)
    errors[v] = ProductFrame::errors_of_rounding(rows.moved[v], squared_norms[v], typical_error_);

  const std::span<const Label> listed = result.listed;
  const Grid grid(std::ssize(listed), 1);
  const float* scales = scales_.data();
  const float* constants = frame.constants();
  const float* lengths = frame.lengths();
  for (Index run = 0; run < n_runs_; ++run) {
    const bool is_first = !kNarrowByteSums || run == 0;
    const bool is_last = !kNarrowByteSums || run == n_runs_ - 1;
    // Until the last run, the scores hold integer totals.
    const auto sink =
        [&]<int Width>(Index first, const Vec<float>(&sums)[Width][kStripVectors])
            __attribute__((always_inline)) {
              Vec<float> panel[Width][kStripVectors];
              GMMFAST_UNROLL
              for (int i = 0; i < Width; ++i) {
                const Label k = listed[first + i];
                const float scale = scales[k];
                const Vec<float> constant = broadcast(constants[k]);
                const Vec<float> length = broadcast(lengths[k]);
                GMMFAST_UNROLL
                for (int v = 0; v < kStripVectors; ++v) {
                  Words total = total_of_byte_sums(sums[i][v]);
                  if (!is_first) total += std::bit_cast<Words>(scores[first + i][v]);
                  auto score = std::bit_cast<Vec<float>>(total);
                  if (is_last) {
                    score = mul_add(from_integer_sums(score) * scale, rows.steps[v], constant);
                    score = mul_subtract_from(errors[v], length, score);
                  }
                  panel[i][v] = scores[first + i][v] = score;
                }
              }
              if (is_last) grid.offer(first, panel);
            };
    const Index first_word = run * run_words_;
    panel_products(
        rows.words + first_word, words_in_run(run), &panels_[first_word * n_places_], listed,
        next.share(run, n_runs_), [start = rows.starts + run](Label, int v) { return (*start)[v]; },
        [](Vec<float> sum, Vec<float> row, Vec<float> centre) {
          return add_byte_products(sum, centre, row);
        },
        sink);
  }

  grid.write(result);
  Column<float> leading = frame.lengths_of(result.leader);
  // After a tie, the leader could be any centre.
  for (int v = 0; v < kStripVectors; ++v)
    leading[v] = result.second[v] > result.best[v] ? leading[v] : broadcast(frame.longest());
  frame.set_bounds(squared_norms, leading, errors, result);
  return grid;
}

}  // namespace gmmfast
