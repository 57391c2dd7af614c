#pragma once

#include "dataset.hpp"
#include "kernels/buffer.hpp"
#include "team.hpp"

namespace gmmfast {

/// A float64 copy of one-column data in ascending order, without its rows of weight zero.
class SortedRows {
 public:
  SortedRows(const Dataset& unsorted, const Team& team) : rows_(sort(unsorted, team)) {}

  [[nodiscard]] const Dataset& rows() const { return rows_; }

 private:
  Rows sort(const Dataset& unsorted, const Team& team);

  Buffer<double> storage_;
  Dataset rows_;
};

}  // namespace gmmfast
