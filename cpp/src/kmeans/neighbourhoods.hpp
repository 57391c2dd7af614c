// Which centres lie near which. A row at distance r from one centre cannot be nearer to any centre
// more than 2 r from that one. Real data is mostly thin, and then this rules out most centres; in
// a cloud of many dimensions it rules out none.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "kernels/strip.hpp"
#include "team.hpp"

namespace gmmfast {

class ProductScreen;

class Neighbourhoods {
 public:
  /// The centres within some distance of one. Lengths are in the screen's unit.
  struct Ball {
    Label centre;
    float squared_radius;
  };

  /// What screening by neighbourhoods took.
  struct Work {
    Index n_strips = 0;
    Index n_listed = 0;  ///< Centres, over all strips.
  };

  Neighbourhoods(const Rows& rows, Index n_centres);

  /// Call it before each pass. Returns whether to use the neighbourhoods in it, which depends on
  /// the work recorded in earlier ones. No result depends on that. `labels` lists all centres.
  bool prepare(const ProductScreen& screen, std::span<const double> centres,
               std::span<const Label> labels, const Team& team);
  void record(Work work);
  /// False once the pass so far shows that they cost more than they save.
  [[nodiscard]] bool are_paying() const { return repays(0); }

  /// Lists, in order, every centre that may lie in one of the balls. Returns how many.
  /// `listed` needs room for all, and a vector more.
  Index list_within(std::span<const Ball> balls, Label* listed) const;

  /// Writes the positions 0 ... rows.size() - 1 so that rows of nearby clusters are together.
  void group(std::span<const Index> rows, const Label* labels, std::int32_t* positions) const;

 private:
  /// Whether this pass has saved the screening of `set_up` centres for one strip.
  [[nodiscard]] bool repays(Index set_up) const;
  void plan_tour();
  [[nodiscard]] const float* gaps_from(Index k) const {
    return gaps_.data()[k * n_strips_].values();
  }

  Index n_centres_;
  Index n_features_;
  Index n_strips_;              ///< Of centres.
  Buffer<Column<float>> gaps_;  ///< (n_centres, n_strips) at most the squared distances.
  std::vector<Label> places_;   ///< Each centre's place in a short tour of them all.

  Index n_prepared_ = 0;
  Index n_to_skip_ = 0;  ///< Passes, before the next try.
  Index pause_ = 1;
  std::atomic<Index> strips_done_ = 0;
  std::atomic<Index> centres_listed_ = 0;
};

/// For each row a centre that is probably near. Wrong hints cost only time.
struct Hints {
  const Neighbourhoods* neighbourhoods = nullptr;
  const Label* labels = nullptr;  ///< For all rows.
  Neighbourhoods::Work* work = nullptr;
};

}  // namespace gmmfast
