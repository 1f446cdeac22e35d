#pragma once

#include "kernels/cpu/unblocked/padded.hpp"

namespace eigentile::kernels::batch {

/// a = z t z^H, with t in the place of `a`: a Schur form with blocks of order one and two. If `z` is empty,
/// only those blocks are right. False if the bound on the sweeps is reached.
template <class T>
bool reduce_to_schur(const CpuContext&, Padded<T> a, Padded<T> z);

}  // namespace eigentile::kernels::batch
