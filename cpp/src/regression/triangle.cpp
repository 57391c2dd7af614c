#include "regression/triangle.hpp"

#include "kernels/tile.hpp"

namespace gmmfast {
namespace {

bool is_zero(const Lanes* panel, Index n_rows) {
  return std::all_of(values_of(panel), values_of(panel + n_rows),
                     [](double value) { return value == 0; });
}

}  // namespace

void pack_panels(const Rows& rows, RowRange range, const double* origin, Lanes* panels) {
  const Index n_panels = panels_for(rows.n_features);
  if (n_panels == 0) return;
  range.in_pieces(kStripRows<double>, [&](RowRange strip) {
    const Lanes* packed = Tile<double>(rows, strip.first, strip.count, origin).rows();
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
  reflections_.reserve(feature_panels());
}

void Triangle::assign(const double* factor, const double* projections) {
  for (Index i = 0; i < n_features_; ++i) {
    std::copy_n(factor + i * n_features_, n_features_, values_of(at(i, 0)));
    std::copy_n(projections + i * n_targets_, n_targets_, values_of(at(i, feature_panels())));
  }
}

void Triangle::absorb(Lanes* slab, Index n_rows, PanelReflections* reflections) {
  const FlushSubnormals flush;
  const auto panel = [&](Index p) { return slab + p * n_rows; };
  Index start = 0;
  for (; start < feature_panels() && is_zero(panel(start), n_rows); ++start) {
    reflections[start] = {};
  }
  const auto reflect = [&](Index by, Index first, Index end) {
    with_constant<kPanelsAtOnce>(end - first, [&](auto width) {
      reflect_panels<width>(reflections[by], panel(by), n_rows, at(by * kPanelColumns, first),
                            stride_, panel(first));
    });
  };
  // A group of panels stays in cache while all the reflections before it stream past.
  RowRange{start, n_panels_ - start}.in_pieces(kPanelsAtOnce, [&](RowRange group) {
    for (Index p = start; p < std::min(group.end(), feature_panels()); ++p) {
      if (p >= group.first) {
        const auto n_columns = std::min<Index>(kPanelColumns, n_features_ - p * kPanelColumns);
        reflections[p] = eliminate_panel(panel(p), n_rows, static_cast<int>(n_columns),
                                         at(p * kPanelColumns, p), stride_);
      }
      reflect(p, std::max(p + 1, group.first), group.end());
    }
  });
  for (Index p = feature_panels(); p < n_panels_; ++p) {
    const Lanes* rest = panel(p);
    add_lanes(sum_terms(n_rows, [&](Index i, Lanes sum) { return mul_add(rest[i], rest[i], sum); }),
              kPanelColumns, &residuals_[(p - feature_panels()) * kPanelColumns]);
  }
}

void Triangle::absorb(const Rows& features, const Rows& targets, const Team& team) {
  const std::vector<double> zeros(n_panels_ * kPanelColumns);
  Buffer<Lanes> buffer;
  Lanes* slab = buffer.reserve(n_panels_ * std::min(kSlabRows, features.n_samples));
  RowRange{0, features.n_samples}.in_pieces(kSlabRows, [&](RowRange range) {
    pack_panels(features, range, zeros.data(), slab);
    pack_panels(targets, range, zeros.data(), slab + feature_panels() * range.count);
    absorb(slab, range.count);
    team.checkpoint();
  });
}

Rotation Triangle::absorb_and_keep(const Rows& features, const Team& team) {
  const std::vector<double> zeros(n_panels_ * kPanelColumns);
  Rotation rotation;
  rotation.n_rows_ = features.n_samples;
  Lanes* tails = rotation.tails_.reserve(features.n_samples * n_panels_);
  PanelReflections* reflections =
      rotation.reflections_.reserve(ceil_div(features.n_samples, kSlabRows) * n_panels_);
  RowRange{0, features.n_samples}.in_pieces(kSlabRows, [&](RowRange range) {
    Lanes* slab = tails + range.first * n_panels_;
    pack_panels(features, range, zeros.data(), slab);
    absorb(slab, range.count, reflections + range.first / kSlabRows * n_panels_);
    team.checkpoint();
  });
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
