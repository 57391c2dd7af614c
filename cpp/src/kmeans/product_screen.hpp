#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "kernels/screening.hpp"
#include "kmeans/byte_products.hpp"
#include "kmeans/contenders.hpp"
#include "kmeans/neighbourhoods.hpp"
#include "kmeans/product_frame.hpp"
#include "kmeans/short_products.hpp"
#include "team.hpp"

namespace gmmfast {

/// Screens by |x|² - 2 x·c + |c|² in float32, whatever the rows' precision; and, where the
/// processor and the shape allow, first with x and c rounded to bytes or to 16 bits.
class ProductScreen {
 public:
  using Real = float;

  ProductScreen(std::span<const double> centres, const Rows& rows, const Team& team);

  /// The length that is 1 in a Screening.
  [[nodiscard]] double unit() const { return frame_.unit(); }

  /// `result.listed` comes with all centres. With hints it may shrink, to a list that lasts until
  /// this thread's next call.
  void screen(const Rows& rows, RowSelection strip, RowSelection next, Hints hints,
              Column<float>* scores, Screening<float>& result) const;

  /// Writes at most the squared distances to centre k to bounds[k * stride], for every listed k.
  /// The bounds are finite.
  void lower_bounds(const Rows& rows, RowSelection strip, std::span<const Label> listed,
                    Column<float>* bounds, Index stride) const;

 private:
  /// A strip in the screen's frame.
  struct Packed {
    const Column<float>* x;  ///< Padded with zeros to whole words of bytes.
    Column<float> squared_norms;
  };

  struct Bytes {
    ByteProducts products;
    Contenders contenders;
  };

  /// A coarse screen is given up once it has mostly failed. Only the speed depends on this.
  class Credit {
   public:
    [[nodiscard]] bool lasts() const { return left_.load(std::memory_order_relaxed) > 0; }
    /// Returns `succeeded`.
    bool record(bool succeeded) {
      const int left = left_.load(std::memory_order_relaxed);
      if (!succeeded || left < kFull)
        left_.store(left + (succeeded ? 1 : -1), std::memory_order_relaxed);
      return succeeded;
    }

   private:
    static constexpr int kFull = 8;
    std::atomic<int> left_ = kFull;
  };

  /// A ProductFrame::Keep that fills the panels.
  float keep_centre(Index k, Vec<float>* vectors, float squared_norm);
  void pack(const Rows& rows, RowSelection strip, Column<float>* x) const;
  [[nodiscard]] Packed pack_and_measure(const Rows& rows, RowSelection strip) const;
  /// Shortens `result.listed`. Returns a lower bound on the squared distance to the other centres.
  Column<float> list_neighbours(const Packed& packed, RowSelection strip, Hints hints,
                                Column<float>* scores, Screening<float>& result) const;
  /// If it returns a ranking, that holds the scores.
  std::optional<ShortProducts::Grid> screen_listed(const Packed& packed, UpcomingRows next,
                                                   Column<float>* scores,
                                                   Screening<float>& result) const;
  void screen_floats(const Packed& packed, UpcomingRows next, Column<float>* scores,
                     Screening<float>& result) const;
  /// Returns false if they leave too many centres in the running.
  bool screen_bytes(const Bytes& bytes, const Packed& packed, UpcomingRows next,
                    Column<float>* scores, Screening<float>& result) const;

  Index n_features_;
  Index n_centres_;
  std::vector<float> float_panels_;  ///< -2 c
  std::optional<Bytes> bytes_;
  ProductFrame frame_;  ///< After what keep_centre fills.
  mutable Credit byte_credit_;
  std::optional<ShortProducts> shorts_;
  mutable Credit short_credit_;
};

}  // namespace gmmfast
