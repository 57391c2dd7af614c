#include "row_reader.hpp"

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "kernels/strip.hpp"

namespace gmmfast {
namespace {

/// Lines of values, each of which becomes a contiguous run.
struct Lines {
  Index count;
  Index length;
  Index line_stride;
  Index value_stride;
};

/// A cast. Before AVX-512, x86 converts 64-bit integers only one at a time, so this builds their
/// halves as the bits of two doubles, whose sum is rounded just as the cast would be.
template <class Out, class Stored>
GMMFAST_INLINE Out converted_to(Stored value) {
  if constexpr (std::is_same_v<Stored, std::int64_t> && !kManyRegisters) {
    const auto bits = static_cast<std::uint64_t>(value);
    const auto high =
        std::bit_cast<double>((bits >> 32U) ^ std::bit_cast<std::uint64_t>(0x1p84 + 0x1p63));
    const auto low =
        std::bit_cast<double>((bits & 0xFFFF'FFFFU) | std::bit_cast<std::uint64_t>(0x1p52));
    return (high - (0x1p84 + 0x1p63 + 0x1p52)) + low;
  } else {
    return static_cast<Out>(value);
  }
}

template <class Stored, class Out>
void convert_lines(const Stored* values, Lines lines, Out* __restrict out) {
  const auto [count, length, line_stride, value_stride] = lines;
  const Index ahead = ceil_div(kPrefetchDistance<Stored> / 2, length) * line_stride;
  for (Index line = 0; line < count; ++line, out += length) {
    const Stored* __restrict in = values + line * line_stride;
    if (value_stride != 1) {
      for (Index i = 0; i < length; ++i) out[i] = static_cast<Out>(in[i * value_stride]);
      continue;
    }
    // The processor's own prefetcher is slow to follow a jump to the next line.
    if (length < kPrefetchDistance<Stored>) prefetch(in, ahead, length);
    for (Index i = 0; i < length; ++i) out[i] = converted_to<Out>(in[i]);
  }
}

/// Writes some rows as a matrix of their own: in Fortran order if they are column-major, or else C.
void convert(const StoredRows& rows, RowRange range, void* out) {
  const Rows& view = rows.view;
  const Index d = view.n_features;
  Lines lines{range.count, d, view.row_stride, view.column_stride};
  if (rows.is_column_major()) {
    lines = {d, range.count, view.column_stride, view.row_stride};
  } else if (view.row_stride == d * view.column_stride) {
    lines = {1, range.count * d, 0, view.column_stride};
  }
  const Index offset = range.first * view.row_stride;
  if (rows.integers) {
    std::visit(
        [&](const auto* data) { convert_lines(data + offset, lines, static_cast<double*>(out)); },
        *rows.integers);
    return;
  }
  with_precision(view.precision, [&]<class T>(T) {
    convert_lines(static_cast<const T*>(view.data) + offset, lines, static_cast<T*>(out));
  });
}

}  // namespace

bool StoredRows::is_column_major() const {
  return view.n_features == 1 ||
         (view.n_samples > 1 && std::abs(view.row_stride) < std::abs(view.column_stride));
}

RowReader::RowReader(const StoredRows& rows, Index piece_values)
    : stored_(rows), shape_(rows.view), piece_values_(piece_values) {
  shape_.from_integers = rows.integers.has_value();
}

Index RowReader::piece_rows() const {
  return round_up(ceil_div(piece_values_, shape_.n_features), kStripRows<float>);
}

Dataset RowReader::converted(RowRange piece) const {
  thread_local Buffer<double> buffer;
  double* values = buffer.reserve(piece.count * shape_.n_features);
  convert(stored_, piece, values);
  Rows view = Rows::contiguous(values, piece.count, shape_.n_features);
  if (stored_.is_column_major() && view.n_features > 1) {
    view.row_stride = 1;
    view.column_stride = piece.count;
  }
  Dataset rows(view);
  rows.from_integers = true;
  return rows;
}

void compact(const StoredRows& rows, void* destination, const Execution& execution) {
  const Dataset shape(rows.view);
  // Each task writes one contiguous stretch: threads that fault in the same page wait for each
  // other. Column-major rows are converted as their transpose for that.
  StoredRows lines = rows;
  if (rows.is_column_major() && shape.n_features > 1) {
    std::swap(lines.view.n_samples, lines.view.n_features);
    std::swap(lines.view.row_stride, lines.view.column_stride);
  }
  const Index count = lines.view.n_samples;
  const Index length = lines.view.n_features;
  constexpr Index kHugePageValues = Index{1} << 18;
  Supervisor supervisor(execution);
  Blocks(count, double(length), 1, std::min(kHugePageValues / length, count / 4))
      .for_each(Team(supervisor), [&](RowRange block) {
        convert(lines, block,
                static_cast<char*>(destination) + block.first * length * shape.value_bytes());
      });
}

}  // namespace gmmfast
