// A stable sort by a finite floating-point key. Spreading the items over buckets of equal width
// takes a few passes where std::sort takes log n unpredictable comparisons for each item.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/sum_of.hpp"
#include "team.hpp"

namespace gmmfast {
namespace bucket_sort_detail {

/// Runs this short are left to insertion sort.
inline constexpr Index kShort = 24;
/// Runs this short get about a bucket for each item; longer ones, as many buckets as the cache
/// can write to at once.
inline constexpr Index kCached = 16'384;
inline constexpr Index kStreams = 1024;
/// Keys so uneven that they need more levels go to a comparison sort.
inline constexpr int kMostLevels = 6;

template <class Item, class Key>
void insertion_sort(std::span<Item> items, const Key& key) {
  for (Index i = 1; i < std::ssize(items); ++i) {
    const Item item = items[i];
    Index j = i;
    for (; j > 0 && key(item) < key(items[j - 1]); --j) items[j] = items[j - 1];
    items[j] = item;
  }
}

template <class Item, class Key>
void sort(std::span<Item> items, Item* spare, const Key& key, int level, const Team& team) {
  const Index n = std::ssize(items);
  if (n <= kShort) {
    insertion_sort(items, key);
    return;
  }
  const auto extremes = extremes_of(n, [&](Index i) { return key(items[i]); });
  const double lowest = extremes.first;
  const double highest = extremes.second;
  if (lowest == highest) return;
  const Index n_buckets = n <= kCached ? 2 * n : kStreams;
  const double scale = static_cast<double>(n_buckets - 1) / (highest - lowest);
  if (level == kMostLevels || !std::isnormal(scale)) {
    std::ranges::stable_sort(items, {}, key);
    return;
  }

  const auto bucket = [&](const Item& item) { return Index((key(item) - lowest) * scale); };
  std::vector<Index> ends(n_buckets);
  for (const Item& item : items) ++ends[bucket(item)];
  std::vector<std::pair<Index, Index>> unsorted;
  Index start = 0;
  for (Index& end : ends) {
    if (end > (n <= kCached ? kShort : 1)) unsorted.emplace_back(start, end);
    start += std::exchange(end, start);
  }
  constexpr Index kBetweenCheckpoints = 1'000'000;
  for (Index i = 0; i < n; ++i) {
    if (i % kBetweenCheckpoints == kBetweenCheckpoints - 1) team.checkpoint();
    spare[ends[bucket(items[i])]++] = items[i];
  }

  const Team helpers = n <= kCached || level > 0 ? team.alone() : team;
  helpers.for_each(std::ssize(unsorted), [&](Index i) {
    const auto [first, count] = unsorted[i];
    sort(std::span(spare + first, count), items.data() + first, key, level + 1, helpers);
  });
  if (n <= kCached) insertion_sort(std::span(spare, n), key);
  std::copy_n(spare, n, items.data());
}

}  // namespace bucket_sort_detail

template <class Item, class Key>
void bucket_sort(std::span<Item> items, const Key& key, const Team& team) {
  Buffer<Item> spare;
  bucket_sort_detail::sort(items, spare.reserve(std::ssize(items)), key, 0, team);
}

}  // namespace gmmfast
