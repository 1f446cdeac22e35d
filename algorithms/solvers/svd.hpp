#pragma once

#include "algorithms/graph/source.hpp"

namespace eigentile::algorithms {

/// a = u diag(s) vh, with thin or square factors by their shapes. With both empty, only `s` is computed.
template <class T>
void svd(GraphBuilder& graph, const Source<T>& a, const Region<T>& u, const Region<Real<T>>& s,
         const Region<T>& vh);

}  // namespace eigentile::algorithms
