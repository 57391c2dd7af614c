#pragma once

#include <span>
#include <vector>

#include "dataset.hpp"
#include "kernels/buffer.hpp"
#include "team.hpp"

namespace gmmfast {

/// Some columns of some rows, with their weights, in storage of their own.
class RowCopy {
 public:
  enum class Order : std::uint8_t { by_row, by_column };

  RowCopy(const Rows& source, std::span<const Index> listed, std::span<const Index> columns,
          Order order, const Team& team);
  /// With all columns, row by row.
  RowCopy(const Rows& source, std::span<const Index> listed, const Team& team);

  [[nodiscard]] const Rows& view() const { return view_; }
  void set(Index row, Index column, double value);

 private:
  Buffer<std::byte> values_;
  std::vector<double> weights_;
  Rows view_;
};

}  // namespace gmmfast
