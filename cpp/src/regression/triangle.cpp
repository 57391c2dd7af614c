#include "regression/triangle.hpp"

#include "kernels/tile.hpp"

namespace gmmfast {
namespace {

bool is_zero(const Lanes* panel, Index n_rows) {
  return std::all_of(values_of(panel), values_of(panel + n_rows),
                     [](double value) { return value == 0; });
}

Triangle::Pack packer(const Rows& features, const Rows& targets) {
  const Index width = round_up(std::max(features.n_features, targets.n_features), kPanelColumns);
  return [=, zeros = std::vector<double>(width)](RowRange range, Lanes* slab) {
    pack_panels(features, range, zeros.data(), slab);
    pack_panels(targets, range, zeros.data(), slab + panels_for(features.n_features) * range.count);
  };
}

}  // namespace

void pack_panels(const Rows& rows, RowRange range, const double* origin, Lanes* panels) {
  const Index n_panels = panels_for(rows.n_features);
  if (n_panels == 0) return;
  range.in_pieces(kStripRows<double>, [&](RowRange strip) {
    const Lanes* packed = Tile<double>(rows, {strip.first, strip.count}, {origin}).rows();
    for (Index panel = 0; panel < n_panels; ++panel) {
      Lanes* out = panels + panel * range.count + (strip.first - range.first);
      for (Index i = 0; i < strip.count; ++i) out[i] = packed[i * n_panels + panel];
    }
  });
}

void Rotation::apply(std::span<const double> coordinates, double* destination) const {
  // The vector travels in the first lane of a panel.
  const Index n_panels = panels_for(std::ssize(coordinates));
  Buffer<Lanes> buffer;
  Lanes* heads = buffer.reserve(n_panels * kPanelColumns + kSlabRows);
  Lanes* rows = heads + n_panels * kPanelColumns;
  std::fill(heads, rows, Lanes{});
  for (Index i = 0; i < std::ssize(coordinates); ++i) heads[i][0] = coordinates[i];
  for (Index slab = ceil_div(n_rows_, kSlabRows) - 1; slab >= 0; --slab) {
    const Index first = slab * kSlabRows;
    const Index count = std::min(kSlabRows, n_rows_ - first);
    std::fill_n(rows, count, Lanes{});
    for (Index panel = n_panels - 1; panel >= 0; --panel) {
      reflect_panels<1, true>(reflections_.data()[slab * n_panels + panel],
                              tails_.data() + first * n_panels + panel * count, count,
                              heads + panel * kPanelColumns, 1, rows);
    }
    for (Index i = 0; i < count; ++i) destination[first + i] = rows[i][0];
  }
}

Triangle::Triangle(Index n_features, Index n_targets)
    : n_features_(n_features),
      n_targets_(n_targets),
      n_panels_(panels_for(n_features) + panels_for(n_targets)),
      stride_(n_panels_ / 2 * 2 + 1),
      residuals_(round_up(n_targets, kPanelColumns)) {
  const Index size = round_up(n_features, kPanelColumns) * stride_;
  std::fill_n(rows_.reserve(size), size, Lanes{});
}

void Triangle::assign(const double* factor, const double* projections) {
  for (Index i = 0; i < n_features_; ++i) {
    std::copy_n(factor + i * n_features_, n_features_, values_of(at(i, 0)));
    std::copy_n(projections + i * n_targets_, n_targets_, values_of(at(i, feature_panels())));
  }
}

// A group of panels stays in cache while all the reflections before it stream past.
void Triangle::absorb_group(const Slab& slab, RowRange group) {
  const FlushSubnormals flush;
  const Index n_rows = slab.n_rows;
  const auto panel = [&](Index p) { return slab.panels + p * n_rows; };
  for (Index p = slab.start; p < std::min(group.end(), feature_panels()); ++p) {
    if (p >= group.first) {
      const auto n_columns = std::min<Index>(kPanelColumns, n_features_ - p * kPanelColumns);
      slab.reflections[p] = eliminate_panel(panel(p), n_rows, static_cast<int>(n_columns),
                                            at(p * kPanelColumns, p), stride_);
    }
    const Index first = std::max(p + 1, group.first);
    with_constant<kPanelsAtOnce>(group.end() - first, [&](auto width) {
      reflect_panels<width>(slab.reflections[p], panel(p), n_rows, at(p * kPanelColumns, first),
                            stride_, panel(first));
    });
  }
  for (Index p = std::max(group.first, feature_panels()); p < group.end(); ++p) {
    const Lanes* rest = panel(p);
    add_lanes(sum_terms(n_rows, [&](Index i, Lanes sum) { return mul_add(rest[i], rest[i], sum); }),
              kPanelColumns, &residuals_[(p - feature_panels()) * kPanelColumns]);
  }
}

// A group needs only its own slab's earlier groups, and the same group of the slab before. So each
// slab can follow one step behind the last, with the same bits as if they took turns.
void Triangle::absorb(std::span<const Slab> slabs, const Team& team) {
  const Index n_groups = ceil_div(n_panels_, kPanelsAtOnce);
  for (Index step = 0; step < n_groups + std::ssize(slabs) - 1; ++step) {
    const Index leader = std::max<Index>(step - n_groups + 1, 0);
    team.for_each(std::min(step + 1, std::ssize(slabs)) - leader, [&](Index i) {
      const Index first = (step - leader - i) * kPanelsAtOnce;
      absorb_group(slabs[leader + i], {first, std::min<Index>(kPanelsAtOnce, n_panels_ - first)});
    });
  }
  team.checkpoint();
}

Index Triangle::slabs_at_once(const Team& team) const {
  const Index n_threads = useful_threads(n_features_);
  constexpr Index kSlabsPerThread = 2;
  return n_threads > 1 && team.size() > 1
             ? kSlabsPerThread * std::min<Index>(n_threads, team.size())
             : 1;
}

void Triangle::absorb(RowRange rows, const Pack& pack, Rotation& space, bool keep,
                      const Team& team) {
  const Index wave_rows = slabs_at_once(team) * kSlabRows;
  space.n_rows_ = keep ? rows.count : std::min(rows.count, wave_rows);
  Lanes* panels = space.tails_.reserve(space.n_rows_ * n_panels_);
  PanelReflections* reflections =
      space.reflections_.reserve(ceil_div(space.n_rows_, kSlabRows) * n_panels_);
  std::vector<Slab> slabs;
  rows.in_pieces(wave_rows, [&](RowRange wave) {
    slabs.clear();
    wave.in_pieces(kSlabRows, [&](RowRange range) {
      const Index offset = range.first - (keep ? rows : wave).first;
      Slab slab{panels + offset * n_panels_, reflections + offset / kSlabRows * n_panels_,
                range.count, 0};
      pack(range, slab.panels);
      while (slab.start < feature_panels() &&
             is_zero(slab.panels + slab.start * range.count, range.count))
        slab.reflections[slab.start++] = {};
      slabs.push_back(slab);
    });
    absorb(slabs, team);
  });
}

void Triangle::absorb(RowRange rows, const Pack& pack, const Team& team) {
  Rotation space;
  absorb(rows, pack, space, false, team);
}

void Triangle::absorb(const Rows& features, const Rows& targets, const Team& team) {
  absorb({0, features.n_samples}, packer(features, targets), team);
}

Rotation Triangle::absorb_and_keep(const Rows& features, const Team& team) {
  Rotation rotation;
  absorb({0, features.n_samples}, packer(features, {}), rotation, true, team);
  return rotation;
}

std::vector<double> Triangle::columns(Index first_panel, Index count) const {
  std::vector<double> values;
  values.reserve(n_features_ * count);
  for (Index i = 0; i < n_features_; ++i) {
    const double* row = values_of(at(i, first_panel));
    values.insert(values.end(), row, row + count);
  }
  return values;
}

}  // namespace gmmfast
