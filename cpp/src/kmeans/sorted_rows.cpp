#include "kmeans/sorted_rows.hpp"

#include <algorithm>
#include <cmath>

#include "bucket_sort.hpp"

namespace gmmfast {

Rows SortedRows::sort(const Dataset& unsorted, const Team& team) {
  struct Item {
    double value;
    double weight;
  };
  Buffer<Item> buffer;
  Item* items = buffer.reserve(unsorted.n_samples);
  Index count = 0;
  bool finite = true;
  for (Index row = 0; row < unsorted.n_samples; ++row) {
    items[count] = {unsorted.at(row, 0), unsorted.weight(row)};
    finite &= std::isfinite(items[count].value);
    count += static_cast<Index>(items[count].weight > 0);
  }
  if (!finite) unsorted.reject_non_finite();
  team.checkpoint();
  bucket_sort(std::span(items, count), [](const Item& item) { return item.value; }, team);

  team.checkpoint();
  const bool weighted = unsorted.weights != nullptr;
  double* values = storage_.reserve(weighted ? 2 * count : count);
  Rows rows = Rows::contiguous(values, count, 1);
  for (Index i = 0; i < count; ++i) values[i] = items[i].value;
  if (weighted) {
    for (Index i = 0; i < count; ++i) values[count + i] = items[i].weight;
    rows.weights = values + count;
  }
  return rows;
}

}  // namespace gmmfast
