#pragma once

#include "regression/bidiagonal.hpp"

namespace gmmfast {

/// Rotates a bidiagonal matrix until only its diagonal is left: the singular values, in any order
/// and with any sign. The projections follow, onto the left singular vectors, which are never
/// formed; so this takes n² steps, not n³.
Bidiagonal diagonalised(Bidiagonal matrix, const Team& team);

}  // namespace gmmfast
