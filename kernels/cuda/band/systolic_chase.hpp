#pragma once

#include "kernels/band/band.hpp"

namespace eigentile::kernels {

/// chase_bulges with the band on chip. False, with nothing queued, unless the window has whole sweeps and the
/// GPU has room for all their steps at once.
template <class T>
bool try_systolic_chase(const CudaContext& context, ChaseWindow window, Tile<T> band, Tile<T> left,
                        Tile<T> right);

}  // namespace eigentile::kernels
