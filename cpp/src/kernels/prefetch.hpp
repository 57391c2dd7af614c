// Hints that overlap reading memory with arithmetic. They change no result, and any address is
// safe. A function that does nothing else must be inlined: GCC drops calls to it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/buffer.hpp"
#include "kernels/simd.hpp"

namespace gmmfast {

/// How many values ahead of a sequential read to prefetch.
template <class Stored>
inline constexpr Index kPrefetchDistance = 8192 / sizeof(Stored);

/// Which cache to fetch into.
inline constexpr int kFirstLevel = 3;
inline constexpr int kSecondLevel = 2;

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses may lie outside any array.

/// Asks for `count` values from start[offset] on. Transposing reads out of order, which defeats the
/// processor's own prefetcher.
template <int Cache = kFirstLevel, class Stored>
GMMFAST_INLINE void prefetch(const Stored* start, Index offset, Index count) {
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(start) + offset * sizeof(Stored);
  for (Index done = 0; done < count * Index{sizeof(Stored)}; done += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(first + done), 0, Cache);
  }
}

/// Fetches the next tile's rows little by little, from inside the loops that work on this
/// one. With few components a pass is otherwise half waiting for memory.
class ReadAhead {
 public:
  /// Fetches nothing of use.
  ReadAhead() : next_(reinterpret_cast<std::uintptr_t>(this)), last_(next_), start_(next_) {}

  /// Fetches `count` rows from `first` on, if they are contiguous.
  ReadAhead(const Rows& rows, Index first, Index count) : ReadAhead() {
    if (rows.column_stride != 1 || rows.row_stride != rows.n_features) return;
    const Index row_bytes = rows.n_features * rows.value_bytes();
    start_ = next_ = reinterpret_cast<std::uintptr_t>(rows.data) + first * row_bytes;
    last_ = next_ + count * row_bytes;
    next_ = std::min(next_ + kPrefetchDistance<char>, last_);  // Packing has asked for those.
  }

  /// For rows that are not packed.
  void from_the_start() { next_ = start_; }

  /// Fetches what the steps so far have left.
  void finish() {
    for (; next_ < last_; next_ += kCacheLine) fetch();
  }

  /// Call about once in eight cycles, which is as fast as memory delivers. Narrower vectors take
  /// more steps over the same rows, so a step advances by one vector.
  GMMFAST_INLINE void step() {
    fetch();
    next_ = std::min(next_ + sizeof(Vec<float>), last_);
  }

  /// For steps that come more rarely: the bytes that each of this many must fetch.
  [[nodiscard]] Index pace_for(Index n_steps) const {
    return ceil_div(static_cast<Index>(last_ - next_), n_steps);
  }

  GMMFAST_INLINE void step(Index pace) {
    prefetch<kSecondLevel>(reinterpret_cast<const char*>(next_), 0, pace);
    next_ += pace;
  }

 private:
  GMMFAST_INLINE void fetch() const {
    __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, kSecondLevel);
  }

  std::uintptr_t next_;
  std::uintptr_t last_;
  std::uintptr_t start_;
};

// NOLINTEND(performance-no-int-to-ptr)

}  // namespace gmmfast
