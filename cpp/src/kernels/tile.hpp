#pragma once

#include "kernels/strip.hpp"

namespace gmmfast {

/// From this many features on, work on each feature separately is faster on Tile::rows().
inline constexpr Index kWideRow = kManyRegisters ? 53 : 32;

/// Work on each feature for up to this many components does not repay copying the rows.
inline constexpr Index kFewComponents = 8;

/// How many components share each load of a row.
inline constexpr int kComponentGroup = kManyRegisters ? 4 : 2;

template <class T>
constexpr Index vectors_per_row(Index n_features) {
  return ceil_div(n_features, kLanes<T>);
}

/// Whether, for sums of squares to this many components, adding across the lanes of Tile::rows()
/// costs less than transposing.
template <class T>
constexpr bool prefers_rows(Index n_features, Index n_components) {
  if (n_components <= kFewComponents && n_features >= 40) return true;
  return n_features >= kWideRow && n_components <= 2 * vectors_per_row<T>(n_features);
}

/// Rows with features along the lanes. Each may be read to the end of its last vector, but what
/// follows its features there can be anything.
template <class T>
struct RowView {
  const T* values;
  Index stride;

  static RowView packed(const Vec<T>* rows, Index n_features) {
    return {reinterpret_cast<const T*>(rows), vectors_per_row<T>(n_features) * kLanes<T>};
  }

  const T* operator[](Index row) const { return values + row * stride; }
};

/// What a Tile subtracts from its rows.
template <class T>
struct Origin {
  const T* values;        ///< Zero-padded to whole vectors.
  bool in_place = false;  ///< All are zero, and Tile::view() had better not copy the rows.
};

/// A run of rows, less an origin, in whichever of two layouts a kernel asks for. Each is packed on
/// first use, into memory that this thread's next Tile reuses.
template <class T>
class Tile {
 public:
  /// Listed rows must fit one strip. If `row_storage` is given, rows() goes there.
  Tile(const Rows& source, RowSelection selection, Origin<T> origin, Vec<T>* row_storage = nullptr)
      : source_(&source),
        selection_(selection),
        origin_(origin.values),
        in_place_(origin.in_place && is_viewable()),
        row_storage_(row_storage),
        ahead_(source, selection.first + selection.count,
               selection.listed == nullptr ? selection.count : 0) {
    if (in_place_) ahead_.from_the_start();
  }

  [[nodiscard]] Index n_strips() const { return strips_for<T>(selection_.count); }

  [[nodiscard]] Index n_features() const { return source_->n_features; }
  ReadAhead& ahead() { return ahead_; }

  /// (n_strips, n_features), with rows along the lanes.
  const Column<T>* columns() {
    if (columns_ != nullptr) return columns_;
    thread_local Buffer<Column<T>> buffer;
    columns_ = buffer.reserve(n_strips() * source_->n_features);
    pack_selection(*source_, selection_, origin_, columns_);
    return columns_;
  }

  /// (n_strips * kStripRows, vectors_per_row), with features along the lanes and zeros after them.
  const Vec<T>* rows() {
    if (rows_ != nullptr) return rows_;
    thread_local Buffer<Vec<T>> buffer;
    const Index n_rows = n_strips() * kStripRows<T>;
    const Index n_vectors = vectors_per_row<T>(source_->n_features);
    rows_ = row_storage_ != nullptr ? row_storage_ : buffer.reserve(n_rows * n_vectors);
    if (source_->column_stride == 1) {
      with_storage<T>(*source_, [&](const auto* data) { copy_rows(data, n_rows, n_vectors); });
    } else {
      transpose_columns(n_vectors);
    }
    return rows_;
  }

  /// rows(); or the rows where they are, if the origin asks for that and their layout allows.
  RowView<T> view() {
    if (!in_place_) return RowView<T>::packed(rows(), source_->n_features);
    return {static_cast<const T*>(source_->data) + selection_.first * source_->row_stride,
            source_->row_stride};
  }

 private:
  /// What is read past a row's end must lie within the next row.
  [[nodiscard]] bool is_viewable() const {
    const Rows& source = *source_;
    return selection_.listed == nullptr && source.column_stride == 1 &&
           source.value_bytes() == sizeof(T) && source.row_stride >= source.n_features &&
           selection_.count % kStripRows<T> == 0 &&
           selection_.first + selection_.count < source.n_samples;
  }

  template <class Stored>
  void copy_rows(const Stored* data, Index n_rows, Index n_vectors) {
    const Index stride = source_->row_stride;
    const Index last = (n_vectors - 1) * kLanes<T>;
    const int n_last = static_cast<int>(source_->n_features - last);
    const RowSelection selection = selection_;
    const Index rows_ahead = ceil_div(kPrefetchDistance<Stored>, source_->n_features);
    const T* origin = origin_;
    Vec<T>* out = rows_;
    for (Index i = 0; i < n_rows; ++i) {
      const Stored* values = data + selection[std::min(i, selection.count - 1)] * stride;
      const Index ahead =
          selection.listed == nullptr
              ? rows_ahead * stride
              : data + selection[std::min(i + rows_ahead, selection.count - 1)] * stride - values;
      for (Index j = 0; j < last; j += kLanes<T>) {
        prefetch(values + j, ahead, 1);
        *out++ = load<T>(values + j) - load<T>(origin + j);
      }
      prefetch(values + last, ahead, 1);
      *out++ = load_first<T>(values + last, n_last) - load<T>(origin + last);
    }
  }

  void transpose_columns(Index n_vectors) {
    const Index n_features = source_->n_features;
    const Column<T>* strip = columns();
    for (Index done = 0; done < selection_.count; done += kStripRows<T>, strip += n_features)
      strip_to_rows(strip, n_features, rows_ + done * n_vectors);
  }

  const Rows* source_;
  RowSelection selection_;
  const T* origin_;
  bool in_place_;
  Vec<T>* row_storage_;
  ReadAhead ahead_;
  Column<T>* columns_ = nullptr;
  Vec<T>* rows_ = nullptr;
};

}  // namespace gmmfast
