#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include "gmmfast/rows.hpp"

namespace gmmfast {

inline constexpr Index kCacheLine = 64;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

/// Uninitialised, cache-line-aligned storage that only grows. Kernels keep theirs `thread_local`,
/// so that after the first block no pass allocates scratch memory.
template <class T>
class Buffer {
 public:
  /// Room for `count` values. What the buffer held before may be lost.
  T* reserve(Index count) {
    if (count > capacity_ || data_ == nullptr) {
      // Aligning by hand keeps small buffers on malloc's fast path, which aligned_alloc leaves.
      std::size_t bytes = count * sizeof(T) + kCacheLine;
      storage_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
      void* start = storage_.get();
      data_ = static_cast<T*>(std::align(kCacheLine, count * sizeof(T), start, bytes));
      capacity_ = count;
    }
    return data_;
  }

  [[nodiscard]] T* data() const { return data_; }

 private:
  std::unique_ptr<std::byte[]> storage_;
  T* data_ = nullptr;
  Index capacity_ = 0;
};

}  // namespace gmmfast
