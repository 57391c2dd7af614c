// A float32 pass over float64 rows, for steps whose gains dwarf float32's rounding.
#pragma once

#include <vector>

#include "blocks.hpp"
#include "gaussian/moment_pass.hpp"

namespace gmmfast {

/// Moves a pass to a frame in which the mixture is centred and about one unit wide, so that what
/// float32 loses does not depend on the data's origin or units.
class Narrowing {
 public:
  /// The request must be an E-step with full covariances.
  explicit Narrowing(const MomentRequest& original);
  Narrowing(const Narrowing&) = delete;
  Narrowing& operator=(const Narrowing&) = delete;
  ~Narrowing() = default;

  /// The request, in the frame.
  [[nodiscard]] const MomentRequest& request() const { return request_; }

  /// A float32 copy of some rows in the frame, which lasts until this thread's next call.
  [[nodiscard]] const Rows& copy_of(const Rows& rows, RowRange range) const;

  /// Takes the pass's result back out of the frame.
  [[nodiscard]] Statistics restored(Statistics statistics) const;

 private:
  /// The frame is repeated for this many rows, so that short rows too fill whole vectors.
  static constexpr Index kRepeats = 16;

  Index n_features_;
  std::vector<double> centre_;
  std::vector<double> scales_;
  std::vector<double> means_;
  std::vector<double> factors_;
  std::vector<double> anchors_;
  MomentRequest request_;
};

}  // namespace gmmfast
