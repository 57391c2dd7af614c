// Rows that may hold integers, for the calls that read each value only once.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "gmmfast/execution.hpp"
#include "gmmfast/rows.hpp"

namespace gmmfast {

using IntegerData = std::variant<const std::int8_t*, const std::uint8_t*, const std::int16_t*,
                                 const std::uint16_t*, const std::int32_t*, const std::uint32_t*,
                                 const std::int64_t*, const std::uint64_t*>;

/// Integers give the results of the same values in float64, without a copy of them all.
struct StoredRows {
  // NOLINTNEXTLINE(google-explicit-constructor): any Rows will do where these are wanted.
  StoredRows(const Rows& rows) : view(rows) {}

  /// Integers with the shape, strides and weights of `layout`.
  StoredRows(const Rows& layout, IntegerData data) : view(layout), integers(data) {
    view.data = nullptr;
    view.precision = Precision::float64;
  }

  /// Whether the values of a column lie closer together than those of a row.
  [[nodiscard]] bool is_column_major() const;

  Rows view;
  std::optional<IntegerData> integers;
};

/// Writes a contiguous copy in the view's precision: Fortran-ordered if the rows are column-major.
void compact(const StoredRows& rows, void* destination, const Execution& execution = {});

}  // namespace gmmfast
