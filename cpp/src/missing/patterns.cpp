#include "missing/patterns.hpp"

#include <atomic>
#include <cmath>
#include <string>
#include <unordered_map>
#include <utility>

#include "blocks.hpp"

namespace gmmfast {

bool has_missing_values(const Dataset& rows, const Team& team) {
  std::atomic<bool> found = false;
  Blocks(rows.n_samples, static_cast<double>(rows.n_features), 1)
      .for_each(team, [&](RowRange block) {
        for (Index row = block.first; row < block.end() && !found; ++row) {
          for (Index j = 0; j < rows.n_features; ++j) {
            if (std::isnan(rows.at(row, j))) found = true;
          }
        }
      });
  return found;
}

Patterns group_by_pattern(const Dataset& rows, const Team& team) {
  constexpr Index kBetweenCheckpoints = 4096;
  constexpr Index kLeftOut = -1;
  // A pattern's key has one bit for each column. Patterns are numbered as they first appear.
  std::string key(ceil_div(rows.n_features, 8), 0);
  std::unordered_map<std::string, Index> numbers = {{key, 0}};
  std::vector<Index> counts = {0};
  std::vector<Index> number_of(rows.n_samples, kLeftOut);
  for (Index row = 0; row < rows.n_samples; ++row) {
    if (row % kBetweenCheckpoints == 0) team.checkpoint();
    Index n_missing = 0;
    for (Index first = 0; first < rows.n_features; first += 8) {
      unsigned bits = 0;
      for (Index j = first; j < std::min(first + 8, rows.n_features); ++j) {
        const double value = rows.at(row, j);
        if (std::isinf(value)) rows.reject_non_finite();
        bits = 2 * bits + static_cast<unsigned>(std::isnan(value));
        n_missing += static_cast<Index>(std::isnan(value));
      }
      key[first / 8] = static_cast<char>(bits);
    }
    if (n_missing == rows.n_features) continue;
    const auto [entry, is_new] = numbers.try_emplace(key, std::ssize(counts));
    if (is_new) counts.push_back(0);
    ++counts[number_of[row] = entry->second];
  }

  Patterns patterns{.n_complete = counts[0]};
  Index total = 0;
  for (Index& next : counts) total += std::exchange(next, total);
  patterns.rows.resize(total);
  for (Index row = 0; row < rows.n_samples; ++row) {
    if (number_of[row] != kLeftOut) patterns.rows[counts[number_of[row]]++] = row;
  }
  return patterns;
}

}  // namespace gmmfast
