#pragma once

#include <algorithm>

#include "gmmfast/rows.hpp"

namespace gmmfast {

/// For how many rows k-means may keep this many more bytes. Its working memory stays within a
/// quarter of the rows' own size, or 16 bytes a row if that is more.
inline Index rows_within_allowance(const Rows& rows, Index bytes_each) {
  constexpr Index kBytesInUse = 16;
  const Index spare = std::max<Index>(rows.n_features * rows.value_bytes() / 4 - kBytesInUse, 0);
  return std::min(rows.n_samples, rows.n_samples * spare / bytes_each);
}

}  // namespace gmmfast
