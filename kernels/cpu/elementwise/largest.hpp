#pragma once

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

/// The `largest_part` of some adjacent entries.
template <class T>
double largest_part_of(const T* entries, Index count);

}  // namespace eigentile::kernels
