// The view through which the core reads data. It owns nothing and never writes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gmmfast {

using Index = std::ptrdiff_t;
using Label = std::int32_t;

enum class Precision : std::uint8_t { float32, float64 };

/// What a NaN among the rows means.
enum class Missing : std::uint8_t {
  unsupported,  ///< An error.
  raise,        ///< An error, whose message suggests `marginalize`.
  marginalize,  ///< A value that was not observed. A row with no other values has weight 0.
};

/// An (n_samples, n_features) matrix with any strides, and optional row weights.
struct Rows {
  const void* data = nullptr;
  Precision precision = Precision::float64;
  Index n_samples = 0;
  Index n_features = 0;
  Index row_stride = 0;             ///< In elements.
  Index column_stride = 1;          ///< In elements.
  const double* weights = nullptr;  ///< (n_samples,) counts; null gives every row weight 1.

  /// A view of C-ordered `float` or `double` data.
  template <class T>
  static Rows contiguous(const T* data, Index n_samples, Index n_features) {
    const auto precision = sizeof(T) == sizeof(float) ? Precision::float32 : Precision::float64;
    return {data, precision, n_samples, n_features, n_features, 1};
  }

  [[nodiscard]] Index value_bytes() const { return precision == Precision::float32 ? 4 : 8; }

  [[nodiscard]] double at(Index row, Index column) const {
    const Index offset = row * row_stride + column * column_stride;
    return precision == Precision::float32 ? static_cast<const float*>(data)[offset]
                                           : static_cast<const double*>(data)[offset];
  }

  [[nodiscard]] double weight(Index row) const { return weights != nullptr ? weights[row] : 1.0; }
};

}  // namespace gmmfast
