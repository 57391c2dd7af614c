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
  constexpr double kCyclesToCopy = 4;
  team.for_each(unsorted.n_samples, kCyclesToCopy, [&](Index row) {
    items[row] = {unsorted.at(row, 0), unsorted.weight(row)};
    if (!std::isfinite(items[row].value)) unsorted.reject_non_finite();
  });
  const bool weighted = unsorted.weights != nullptr;
  const auto is_weightless = [](const Item& item) { return item.weight == 0; };
  Index count = unsorted.n_samples;
  if (weighted) count = std::remove_if(items, items + count, is_weightless) - items;
  bucket_sort(std::span(items, count), [](const Item& item) { return item.value; }, team);

  double* values = storage_.reserve(weighted ? 2 * count : count);
  team.for_each(count, kCyclesToCopy, [&](Index i) {
    values[i] = items[i].value;
    if (weighted) values[count + i] = items[i].weight;
  });
  Rows rows = Rows::contiguous(values, count, 1);
  if (weighted) rows.weights = values + count;
  return rows;
}

}  // namespace gmmfast
