#include "kmeans/partition.hpp"

#include <algorithm>
#include <mutex>

#include "blocks.hpp"

namespace gmmfast {
namespace {

void keep_farthest(std::vector<FarRow>& rows, Index count) {
  const auto end = rows.begin() + std::min(count, std::ssize(rows));
  std::ranges::partial_sort(rows, end, [](const FarRow& a, const FarRow& b) {
    return a.squared_distance != b.squared_distance ? a.squared_distance > b.squared_distance
                                                    : a.row < b.row;
  });
  rows.erase(end, rows.end());
}

}  // namespace

std::vector<FarRow> farthest_rows(const Dataset& rows, const Label* labels,
                                  std::span<const double> centres, Index count, const Team& team) {
  std::vector<FarRow> overall;
  std::mutex mutex;
  Blocks(rows.n_samples, static_cast<double>(10 + rows.n_features), 1)
      .for_each(team, [&](RowRange block) {
        std::vector<FarRow> found;
        for (Index row = block.first; row < block.end(); ++row) {
          const Index k = labels[row];
          const double distance = row_distance(rows, row, &centres[k * rows.n_features]);
          if (distance > 0 && rows.weight(row) > 0) found.push_back({distance, row, k});
        }
        keep_farthest(found, count);
        const std::scoped_lock lock(mutex);
        overall.insert(overall.end(), found.begin(), found.end());
        keep_farthest(overall, count);
      });
  return overall;
}

}  // namespace gmmfast
