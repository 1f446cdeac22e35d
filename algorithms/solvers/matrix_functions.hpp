#pragma once

#include "algorithms/graph/source.hpp"
#include "kernels/spectrum/functions.hpp"

namespace eigentile::algorithms {

/// Reads the lower triangle.
template <class T>
void hermitian_function(GraphBuilder& graph, const Source<T>& a, kernels::SpectralFunction function,
                        const Region<T>& result);

}  // namespace eigentile::algorithms
