#pragma once

#include "blocks.hpp"
#include "dataset.hpp"
#include "gmmfast/stored_rows.hpp"

namespace gmmfast {

/// Shows StoredRows to kernels, which read only floats. Integers are converted a piece at a time,
/// in cache: writing a whole copy to fresh pages takes longer than most predictions.
class RowReader {
 public:
  static constexpr Index kLargePiece = 16'384;
  /// Stays in the first-level cache. For work so light that reading the piece again would show.
  static constexpr Index kSmallPiece = 2048;

  explicit RowReader(const StoredRows& rows, Index piece_values = kLargePiece);
  explicit RowReader(const Dataset& rows) : stored_(rows), shape_(rows) {}

  /// For all but reading values.
  [[nodiscard]] const Dataset& shape() const { return shape_; }

  /// Calls visit(source, part, first) on consecutive pieces of `range`. The rows from `first` on
  /// are at `part` in `source`, which lasts only for that call.
  template <class Visit>
  void read(RowRange range, const Visit& visit) const {
    if (!stored_.integers) {
      visit(shape_, range, range.first);
      return;
    }
    range.in_pieces(piece_rows(), [&](RowRange piece) {
      visit(converted(piece), RowRange{0, piece.count}, piece.first);
    });
  }

 private:
  [[nodiscard]] Index piece_rows() const;
  [[nodiscard]] Dataset converted(RowRange piece) const;

  StoredRows stored_;
  Dataset shape_;
  Index piece_values_ = kLargePiece;
};

}  // namespace gmmfast
