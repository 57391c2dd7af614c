// The complementary error function, for a vector of values.
#pragma once

#include <array>

#include "kernels/simd.hpp"

namespace gmmfast {

/// For any value but NaN. The relative error is under 2e-15 wherever the result is a normal number.
GMMFAST_INLINE Vec<double> lane_erfc(Vec<double> x) {
  // With u = z / (z + 4), a Chebyshev fit of ((1 + 2z) exp(z²) erfc(z) - 1) / u for z in [0, 28],
  // in powers of u - 1/2, highest first.
  constexpr auto kCoefficients = std::to_array<double>(
      {-0.014074947817362309, 0.0035283354328203838, 0.05119784442576362, -0.014282139565257004,
       -0.10113993567435195,  0.07197211995776166,   0.15141485202401156, -0.25988799403075885,
       -0.07000265843303097,  0.6519764602293947,    -0.7340584126981732, -0.4089322342656908,
       2.7808342738897593,    -5.537037002779431,    7.525960507152646,   -8.008123666548823,
       7.003512552894397,     -5.118381333018878,    3.1039671005498426,  -1.4904649418644749,
       0.46599023725110506});
  using Lanes = Vec<double>;
  // Beyond this the tail is zero, and arithmetic that underflows is slow.
  const auto in_reach = lane_abs(x) < (x < 0 ? broadcast(6.0) : broadcast(27.3));
  const Lanes z = in_reach ? lane_abs(x) : Lanes{};
  const Lanes u = z / (z + 4);
  Lanes sum{};
  GMMFAST_UNROLL
  for (const double coefficient : kCoefficients)
    sum = mul_add(sum, u - 0.5, broadcast(coefficient));
  const Lanes scaled = mul_add(sum, u, broadcast(1.0)) / (1 + 2 * z);

  // Rounding z² would cost a far tail three digits. The square of z's head is exact.
  const Lanes head = lane_round(z * 0x1p20) * 0x1p-20;
  const Lanes rest = (head - z) * (head + z);
  const Lanes exp_rest = 1 + rest * (1 + rest * (0.5 + rest * (1.0 / 6)));
  const Lanes tail = in_reach ? scaled * exp_rest * lane_exp(-head * head) : Lanes{};
  return x < 0 ? 2 - tail : tail;
}

}  // namespace gmmfast
