// A stable sort by a finite floating-point key. Spreading the items over buckets of equal width
// takes a few passes where std::sort takes log n unpredictable comparisons for each item.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>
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
/// Threads share a long run in pieces of this many items.
inline constexpr Index kPieceItems = 65'536;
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
  const Team helpers = n <= kCached || level > 0 ? team.alone() : team;
  const Index n_pieces = ceil_div(n, kPieceItems);
  const auto for_each_piece = [&](const auto& visit) {
    helpers.for_each_by_stretch(n_pieces, [&](Index piece) {
      const Index first = piece * kPieceItems;
      visit(piece, items.subspan(first, std::min(kPieceItems, n - first)));
    });
  };

  std::vector<double> extremes(2 * n_pieces);
  for_each_piece([&](Index piece, std::span<Item> part) {
    std::tie(extremes[2 * piece], extremes[2 * piece + 1]) =
        extremes_of(std::ssize(part), [&](Index i) { return key(part[i]); });
  });
  const double lowest = std::ranges::min(extremes);
  const double highest = std::ranges::max(extremes);
  if (lowest == highest) return;
  const Index n_buckets = n <= kCached ? 2 * n : kStreams;
  const double scale = static_cast<double>(n_buckets - 1) / (highest - lowest);
  if (level == kMostLevels || !std::isnormal(scale)) {
    std::ranges::stable_sort(items, {}, key);
    return;
  }

  // First how many items each piece has for each bucket, then where it puts the next.
  std::vector<Index> places(n_pieces * n_buckets);
  const auto bucket = [=](const Item& item) { return Index((key(item) - lowest) * scale); };
  for_each_piece([&](Index piece, std::span<Item> part) {
    Index* counts = &places[piece * n_buckets];
    for (const Item& item : part) ++counts[bucket(item)];
  });
  std::vector<std::pair<Index, Index>> unsorted;
  for (Index b = 0, end = 0; b < n_buckets; ++b) {
    const Index start = end;
    for (Index i = b; i < std::ssize(places); i += n_buckets) end += std::exchange(places[i], end);
    if (end - start > (n <= kCached ? kShort : 1)) unsorted.emplace_back(start, end - start);
  }
  for_each_piece([&](Index piece, std::span<Item> part) {
    Index* next = &places[piece * n_buckets];
    for (const Item& item : part) spare[next[bucket(item)]++] = item;
  });

  helpers.for_each(std::ssize(unsorted), [&](Index i) {
    const auto [first, count] = unsorted[i];
    sort(std::span(spare + first, count), items.data() + first, key, level + 1, helpers);
  });
  if (n <= kCached) insertion_sort(std::span(spare, n), key);
  for_each_piece([&](Index piece, std::span<Item> part) {
    std::copy_n(spare + piece * kPieceItems, part.size(), part.data());
  });
}

}  // namespace bucket_sort_detail

template <class Item, class Key>
void bucket_sort(std::span<Item> items, const Key& key, const Team& team) {
  Buffer<Item> spare;
  bucket_sort_detail::sort(items, spare.reserve(std::ssize(items)), key, 0, team);
}

}  // namespace gmmfast
