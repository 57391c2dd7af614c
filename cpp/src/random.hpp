#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace gmmfast {

/// The SplitMix64 generator. Unlike the standard engines it costs nothing to seed, which counts
/// when a fit takes microseconds, and its draws are the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

  /// An independent generator that depends only on this one's state and `stream`.
  [[nodiscard]] Random fork(std::int64_t stream) const {
    return Random(state_ ^ scramble(static_cast<std::uint64_t>(stream) + kIncrement));
  }

  std::uint64_t bits() { return scramble(state_ += kIncrement); }

  /// What the uniform() after `skipped` others would give.
  [[nodiscard]] double uniform_after(std::uint64_t skipped) const {
    Random later = *this;
    later.state_ += skipped * kIncrement;
    return later.uniform();
  }

  /// In [0, 1).
  double uniform() {
    return static_cast<double>(static_cast<std::int64_t>(bits() >> 11U)) * 0x1p-53;
  }

  /// Standard normal.
  double normal() {
    const double radius = std::sqrt(-2 * std::log1p(-uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  static constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15;

  static std::uint64_t scramble(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111eb;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace gmmfast
