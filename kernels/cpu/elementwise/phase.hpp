#pragma once

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

/// Multiplies a vector by the unit scalar that makes its first largest entry real and positive, and returns
/// it.
template <class T>
T normalize_phase(T* vector, Index size);

}  // namespace eigentile::kernels
