#pragma once

#include "kernels/safe_range.hpp"

namespace eigentile::kernels {

/// The divisor is a normal number. Its square need not be.
template <class C>
EIGENTILE_HOST_DEVICE C quotient(C x, C divisor) {
  const Real<C> unit = 1 / size_of(divisor);
  return x * (conjugate(divisor * unit) * (unit / squared_magnitude(divisor * unit)));
}

}  // namespace eigentile::kernels
