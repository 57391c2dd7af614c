#include "missing/patterns.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "blocks.hpp"
#include "kernels/strided.hpp"
#include "kernels/strip.hpp"

namespace gmmfast {
namespace {

using Word = std::uint64_t;
constexpr Index kWordBits = 64;

/// One bit for each of a row's `count` values from column `first` on, set unless it is finite.
template <class T>
Word non_finite_bits(const T* row, Index stride, Index first, Index count) {
  Word bits = 0;
  for (Index j = 0; j < count; j += kLanes<T>) {
    const Vec<T> values = load_features<T>(row, stride, first + j, lanes_from<T>(j, count));
    const Vec<T> infinity = broadcast(std::numeric_limits<T>::infinity());
    bits |= Word{lanes_not_above(infinity, lane_abs(values))} << static_cast<Word>(j);
  }
  return bits;
}

/// Calls visit(row, word, bits) with the non_finite_bits of each word's worth of columns.
template <class Visit>
void scan(const Dataset& rows, const Team& team, const Visit& visit) {
  const Index d = rows.n_features;
  Blocks(rows.n_samples, 4 + static_cast<double>(d) / 4, 1).for_each(team, [&](RowRange block) {
    with_storage<double>(rows, [&](const auto* data) {
      for (Index row = block.first; row < block.end(); ++row) {
        for (Index j = 0; j < d; j += kWordBits) {
          visit(row, j / kWordBits,
                non_finite_bits(data + row * rows.row_stride, rows.column_stride, j,
                                std::min(kWordBits, d - j)));
        }
      }
    });
  });
}

/// Where each of the values below `limit` would begin if all were sorted, and then their number.
std::vector<Index> starts_of(const std::vector<Index>& values, Index limit) {
  std::vector<Index> starts(limit + 1);
  for (const Index value : values) ++starts[value + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

/// Numbers keys as they first appear. The keys must outlive it.
class KeyNumbers {
 public:
  KeyNumbers(Index n_words, Index most_keys)
      : n_words_(n_words), slots_(std::bit_ceil(2 * static_cast<std::size_t>(most_keys)), kFree) {}

  Index number_of(const Word* key) {
    Word hash = 0;
    for (Index i = 0; i < n_words_; ++i) hash = (std::rotl(hash, 29) ^ key[i]) * 0x9e3779b97f4a7c15;
    const auto is_key = [&](const Word* other) {
      Word difference = 0;
      for (Index i = 0; i < n_words_; ++i) difference |= key[i] ^ other[i];
      return difference == 0;
    };
    const std::size_t last = slots_.size() - 1;
    std::size_t slot = hash >> static_cast<unsigned>(std::countl_zero(last));
    while (slots_[slot] != kFree && !is_key(keys_[slots_[slot]])) slot = (slot + 1) & last;
    if (slots_[slot] == kFree) {
      slots_[slot] = size();
      keys_.push_back(key);
    }
    return slots_[slot];
  }

  [[nodiscard]] Index size() const { return std::ssize(keys_); }

  /// Each key's place among all, by its number of bits and then by its own number.
  [[nodiscard]] std::vector<Index> ranks() const {
    std::vector<Index> n_bits(size());
    for (Index i = 0; i < size() * n_words_; ++i)
      n_bits[i / n_words_] += std::popcount(keys_[i / n_words_][i % n_words_]);
    std::vector<Index> next = starts_of(n_bits, n_words_ * kWordBits + 1);
    for (Index& entry : n_bits) entry = next[entry]++;
    return n_bits;
  }

 private:
  static constexpr Index kFree = -1;

  Index n_words_;
  std::vector<Index> slots_;
  std::vector<const Word*> keys_;
};

}  // namespace

bool has_missing_values(const Dataset& rows, const Team& team) {
  // Infinity passes for a gap here. Whoever then reads the rows refuses it.
  std::atomic<bool> found = false;
  scan(rows, team, [&](Index, Index, Word bits) {
    if (bits != 0 && !found.load(std::memory_order_relaxed)) found = true;
  });
  return found;
}

Patterns::Patterns(const Dataset& rows, const Team& team) {
  const Index d = rows.n_features;
  const Index n_words = ceil_div(d, kWordBits);
  Buffer<Word> buffer;
  Word* keys = buffer.reserve(rows.n_samples * n_words);
  scan(rows, team, [&](Index row, Index word, Word bits) {
    keys[row * n_words + word] = bits;
    for (; bits != 0; bits &= bits - 1) {
      if (std::isinf(rows.at(row, word * kWordBits + std::countr_zero(bits))))
        rows.reject_non_finite();
    }
  });

  // With these two always there, the complete rows rank first and the empty ones last.
  std::vector<Word> every_gap(n_words, ~Word{0});
  every_gap.back() >>= static_cast<Word>(n_words * kWordBits - d);
  const std::vector<Word> no_gap(n_words);
  KeyNumbers numbers(n_words, std::min(rows.n_samples + 2, Index{1} << std::min<Index>(d, 62)));
  numbers.number_of(every_gap.data());
  numbers.number_of(no_gap.data());
  constexpr Index kBetweenCheckpoints = 1 << 16;
  std::vector<Index> number_of(rows.n_samples);
  RowRange{0, rows.n_samples}.in_pieces(kBetweenCheckpoints, [&](RowRange piece) {
    team.checkpoint();
    for (Index row = piece.first; row < piece.end(); ++row)
      number_of[row] = numbers.number_of(keys + row * n_words);
  });

  const std::vector<Index> ranks = numbers.ranks();
  for (Index& number : number_of) number = ranks[number];
  starts_ = starts_of(number_of, numbers.size());
  std::vector<Index> next = starts_;
  rows_.resize(rows.n_samples);
  for (Index row = 0; row < rows.n_samples; ++row) rows_[next[number_of[row]]++] = row;
  starts_.pop_back();
  rows_.resize(starts_.back());
}

}  // namespace gmmfast
